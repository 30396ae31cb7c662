package aws

import (
	"net/netip"

	"github.com/falterlab/falter/harness/cloud"
)

const (
	vpcID          = "vpc-0b7e41c95d2a3f860"
	subnetID       = "subnet-04d8a6f1c3e97b205"
	clusterGroupID = "sg-0e25c7a9184fb6d30"
	everywhere     = "0.0.0.0/0"
)

func (s *server) routeNetwork() {
	// The network has one of each thing, which a list holds if it passes the filters.
	list := func(name, set string, properties map[string]string, item func(cloud.State) object) {
		properties["vpc-id"] = vpcID
		s.actions["ec2:"+name] = func(r request) (object, *failure) {
			if !r.selects(properties) {
				return object{set: []object{}}, nil
			}
			return page(r, set, "nextToken", []object{item(r.State)})
		}
	}
	list("DescribeSubnets", "subnetSet", map[string]string{"subnet-id": subnetID}, func(s cloud.State) object {
		return object{"subnetId": subnetID, "vpcId": vpcID, "ownerId": Account, "availabilityZone": Zone, "cidrBlock": s.Subnet, "availableIpAddressCount": s.FreeAddresses()}
	})
	list("DescribeNetworkInterfaces", "networkInterfaceSet", map[string]string{"description": "Amazon EKS " + Cluster}, func(s cloud.State) object {
		return object{"description": "Amazon EKS " + Cluster, "privateIpAddress": s.ControlPlane, "groupSet": []object{{"groupId": clusterGroupID}}}
	})
	list("DescribeSecurityGroups", "securityGroupInfo", map[string]string{"group-id": clusterGroupID}, securityGroup)
	list("DescribeNetworkAcls", "networkAclSet", map[string]string{}, networkACL)
	list("DescribeRouteTables", "routeTableSet", map[string]string{}, routeTable)
	list("DescribeVpcEndpoints", "vpcEndpointSet", map[string]string{}, func(cloud.State) object {
		return object{"vpcEndpointType": "Gateway", "serviceName": "com.amazonaws." + Region + ".s3", "state": "available"}
	})
}

// securityGroup has no rules that deny: it stops machines by losing the rule that lets them out.
func securityGroup(s cloud.State) object {
	outbound := []object{{"ipProtocol": "udp", "fromPort": 0, "toPort": 65535, "ipRanges": []object{{"cidrIp": everywhere}}}}
	if !s.Has(cloud.EgressDenied) {
		outbound = append(outbound, object{"ipProtocol": "-1", "ipRanges": []object{{"cidrIp": everywhere}}})
	}
	return object{"groupId": clusterGroupID, "groupName": "eks-cluster-sg-" + Cluster, "vpcId": vpcID, "ipPermissionsEgress": outbound,
		"ipPermissions": []object{{"ipProtocol": "-1", "groups": []object{{"groupId": clusterGroupID}}}}}
}

func networkACL(cloud.State) object {
	var entries []object
	for _, outbound := range []bool{true, false} {
		entries = append(entries,
			object{"ruleNumber": 100, "egress": outbound, "ruleAction": "allow", "protocol": "-1", "cidrBlock": everywhere},
			object{"ruleNumber": 32767, "egress": outbound, "ruleAction": "deny", "protocol": "-1", "cidrBlock": everywhere})
	}
	return object{"networkAclId": "acl-09f3b5d27c8e1a644", "vpcId": vpcID, "entrySet": entries, "associationSet": []object{{"subnetId": subnetID}}}
}

func routeTable(s cloud.State) object {
	routes := []object{
		{"destinationCidrBlock": netip.PrefixFrom(s.Subnet.Addr(), 16).Masked(), "gatewayId": "local", "state": "active"},
		{"destinationPrefixListId": "pl-6da54004", "gatewayId": "vpce-05a1e8c3d7b29f640", "state": "active"},
	}
	if s.HasDefaultRoute() {
		routes = append(routes, object{"destinationCidrBlock": everywhere, "natGatewayId": "nat-0c6d2f84a19e7b531", "state": "active"})
	}
	return object{"routeTableId": "rtb-07a4c1e6b93d5f028", "vpcId": vpcID, "routeSet": routes, "associationSet": []object{{"subnetId": subnetID, "main": false}}}
}
