package gcp

import (
	"fmt"
	"strconv"

	"github.com/falterlab/falter/harness/cloud"
)

const (
	podCIDR      = "10.244.0.0/16"
	podAddresses = 1 << 16
	podsPerNode  = 1 << 8
)

func networkProject(s cloud.State) string {
	if s.SharedNetwork {
		return hostProject
	}
	return Project
}

func networkPath(s cloud.State) string {
	return "projects/" + networkProject(s) + "/global/networks/" + networkName
}

func subnetPath(s cloud.State) string {
	return "projects/" + networkProject(s) + "/regions/" + region + "/subnetworks/" + subnetName
}

func (s *server) routeNetwork() {
	const getNetwork = getProject + "/global/networks/" + networkName
	s.route(getNetwork, "compute.networks.get", inNetworkProject(func(request) object {
		return object{"name": networkName, "networkFirewallPolicyEnforcementOrder": "AFTER_CLASSIC_FIREWALL"}
	}))
	s.route(getNetwork+"/getEffectiveFirewalls", "compute.networks.getEffectiveFirewalls", inNetworkProject(firewalls))
	s.route(getRegion+"/subnetworks/"+subnetName, "compute.subnetworks.get", inNetworkProject(subnet))
	s.route(getProject+"/aggregated/routers", "compute.routers.list", func(request) (object, *failure) { return object{}, nil })
	s.route(getProject+"/global/routes", "compute.routes.list", listInNetworkProject(routes))
	s.route(getRegion+"/addresses", "compute.addresses.list", listInNetworkProject(addresses))
}

// inNetworkProject hides a resource from the cluster's project when the network is shared.
func inNetworkProject(answer func(request) object) func(request) (object, *failure) {
	return func(r request) (object, *failure) {
		if r.PathValue("project") != networkProject(r.State) {
			return nil, notFound(r)
		}
		return answer(r), nil
	}
}

func listInNetworkProject(list func(cloud.State) []object) func(request) (object, *failure) {
	return func(r request) (object, *failure) {
		if r.PathValue("project") != networkProject(r.State) {
			return r.page(nil)
		}
		return r.page(list(r.State))
	}
}

func firewalls(r request) object {
	var all []object
	for _, rule := range r.Rules() {
		f := object{"name": rule.Name, "network": computeURL + networkPath(r.State), "direction": "EGRESS", "priority": rule.Priority,
			"disabled": rule.Disabled, "destinationRanges": []string{"0.0.0.0/0"}}
		f[map[bool]string{true: "denied", false: "allowed"}[rule.Deny]] = []object{{"IPProtocol": "tcp"}}
		if rule.Tag == cloud.NodeTag {
			f["targetTags"] = []string{nodeTag}
		} else if rule.Tag != "" {
			f["targetTags"] = []string{rule.Tag}
		}
		all = append(all, f)
	}
	return object{"firewalls": all}
}

func subnet(r request) object {
	body := object{"name": subnetName, "network": computeURL + networkPath(r.State), "ipCidrRange": r.Subnet, "privateIpGoogleAccess": true,
		"secondaryIpRanges": []object{{"rangeName": podRange, "ipCidrRange": podCIDR}}}
	if r.FormValue("views") == "WITH_UTILIZATION" {
		use := func(size, free int) object {
			return object{"totalAllocatedIp": strconv.Itoa(size - free), "totalFreeIp": strconv.Itoa(free)}
		}
		pods := use(podAddresses, podAddresses-podsPerNode*len(r.Machines))
		pods["rangeName"] = podRange
		body["utilizationDetails"] = object{"ipv4Utilizations": []object{use(r.UsableAddresses(), r.FreeAddresses()), pods}}
	}
	return body
}

func routes(s cloud.State) []object {
	network := computeURL + networkPath(s)
	all := []object{
		{"name": "default-route-r-1c9e", "network": network, "destRange": s.Subnet, "priority": 0, "nextHopNetwork": network},
		{"name": "default-route-r-40b7", "network": network, "destRange": podCIDR, "priority": 0, "nextHopNetwork": network},
	}
	if s.HasDefaultRoute() {
		all = append(all, object{"name": "default-route-88f2", "network": network, "destRange": "0.0.0.0/0", "priority": 1000,
			"nextHopGateway": computeURL + "projects/" + networkProject(s) + "/global/gateways/default-internet-gateway"})
	}
	return all
}

func addresses(s cloud.State) []object {
	var all []object
	for i, address := range s.StaticAddresses() {
		all = append(all, object{"name": fmt.Sprintf("reserved-%d", i+1), "address": address, "addressType": "INTERNAL", "status": "RESERVED",
			"subnetwork": computeURL + subnetPath(s)})
	}
	return all
}
