package aws

import (
	"context"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/falterlab/falter/detectors/evidence"
)

// anywhere stands for a public address that AWS does not show. Default routes and rules for all
// destinations hold it; a narrower one that may hold the real address is taken to hold it too.
func anywhere() netip.Addr { return netip.IPv4Unspecified() }

// mayHoldAnywhere reports whether a range, short of all addresses, is a public one.
func mayHoldAnywhere(p netip.Prefix) bool { return p.Bits() > 0 && !p.Addr().IsPrivate() }

// controlPlane is the API server's private endpoint.
type controlPlane struct {
	addresses []netip.Addr
	groups    []string
}

// network reads the groups' subnets, and what their machines must reach in order to register.
// The latter is known only for EKS, and only over IPv4.
func (r *reader) network(ctx context.Context, cluster *ekstypes.Cluster, pools []*pool) ([]evidence.Subnet, []evidence.Flow) {
	var ids, machineGroups []string
	for _, p := range pools {
		ids = append(ids, p.subnets...)
		for _, m := range p.Machines {
			ids, machineGroups = append(ids, m.Subnet), append(machineGroups, m.Tags...)
		}
	}
	var subnets []evidence.Subnet
	for some := range slices.Chunk(distinct(ids), mostFilterValues) {
		found, _ := describe[subnetPage](ctx, r, "DescribeSubnets", filters{"subnet-id": some}.query())
		for _, s := range found {
			subnets = append(subnets, evidence.Subnet{ID: s.ID, Name: s.ID, Network: s.VPC, Region: r.config.Region, Account: s.Owner,
				Ranges: []evidence.AddressRange{{Prefix: s.Range, Free: s.Free, PerMachine: 1}}})
		}
	}
	if len(subnets) == 0 || cluster == nil || cluster.ResourcesVpcConfig == nil ||
		cluster.KubernetesNetworkConfig != nil && cluster.KubernetesNetworkConfig.IpFamily == ekstypes.IpFamilyIpv6 {
		return subnets, nil
	}

	var (
		reading sync.WaitGroup
		plane   controlPlane
		guards  []evidence.Firewall
		acls    []networkACL
		tables  []routeTable
		apis    []evidence.Flow
	)
	vpc := aws.ToString(cluster.ResourcesVpcConfig.VpcId)
	inVPC := filters{"vpc-id": {vpc}}.query()
	reading.Go(func() {
		if cluster.ResourcesVpcConfig.EndpointPrivateAccess {
			plane = r.controlPlane(ctx, aws.ToString(cluster.Name), vpc)
		}
		guards = r.securityGroups(ctx, distinct(machineGroups), plane)
	})
	reading.Go(func() { acls, _ = describe[networkACLPage](ctx, r, "DescribeNetworkAcls", inVPC) })
	reading.Go(func() { tables, _ = describe[routeTablePage](ctx, r, "DescribeRouteTables", inVPC) })
	reading.Go(func() {
		services, ok := describe[endpointServicePage](ctx, r, "DescribeVpcEndpoints", inVPC)
		if ok && !slices.ContainsFunc(services, func(name string) bool { return strings.HasSuffix(name, ".ec2") }) {
			apis = []evidence.Flow{publicFlow("the EC2 API")}
		}
	})
	reading.Wait()

	for i := range subnets {
		s := &subnets[i]
		s.Firewalls, s.Routing = slices.Concat(guards, aclFirewall(acls, *s)), routing(tables, s.ID)
	}
	if !cluster.ResourcesVpcConfig.EndpointPrivateAccess {
		return subnets, append([]evidence.Flow{publicFlow("the control plane's public endpoint")}, apis...)
	}
	return subnets, append([]evidence.Flow{{To: "the control plane", Addresses: plane.addresses, Protocol: "tcp", Port: 443}}, apis...)
}

// publicFlow is presumed: the machines may go through a proxy instead.
func publicFlow(to string) evidence.Flow {
	return evidence.Flow{To: to, Addresses: []netip.Addr{anywhere()}, Protocol: "tcp", Port: 443, Presumed: true}
}

// controlPlane finds the interfaces that EKS puts into the cluster's VPC.
func (r *reader) controlPlane(ctx context.Context, cluster, vpc string) controlPlane {
	interfaces, _ := describe[networkInterfacePage](ctx, r, "DescribeNetworkInterfaces", filters{"vpc-id": {vpc}, "description": {"Amazon EKS " + cluster}}.query())
	var plane controlPlane
	for _, i := range interfaces {
		plane.addresses, plane.groups = append(plane.addresses, i.Address), distinct(append(plane.groups, i.Groups...))
	}
	slices.SortFunc(plane.addresses, netip.Addr.Compare)
	return plane
}

// routing gives a subnet's routes, unless one of them may lead to AWS's services in a way that is not shown:
// through a prefix list, a public range, or endpoints in another network.
func routing(tables []routeTable, subnet string) *evidence.Routing {
	i := slices.IndexFunc(tables, func(t routeTable) bool { return slices.Contains(t.Subnets, subnet) })
	if i < 0 {
		i = slices.IndexFunc(tables, func(t routeTable) bool { return slices.Contains(t.Main, true) })
	}
	if i < 0 {
		return nil
	}
	known := &evidence.Routing{NeedsPublicAddress: true}
	for _, route := range tables[i].Routes {
		forStorage := route.PrefixList != "" && strings.HasPrefix(route.Gateway, "vpce-")
		switch {
		case route.State == "blackhole" || forStorage || route.PrefixList == "" && !route.Destination.IsValid():
		case route.Gateway != "local" && route.Destination.Bits() != 0:
			return nil
		default:
			known.Routes = append(known.Routes, evidence.CloudRoute{Name: tables[i].ID, Destination: route.Destination, Internet: strings.HasPrefix(route.Gateway, "igw-")})
		}
	}
	return known
}
