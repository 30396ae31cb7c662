package detectors

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

var _ = register(Detector{
	Cause: IPConflict,
	Page: Page{
		Title:      "Two machines hold one address, or two ranges overlap",
		What:       "Packets for the address reach now one holder and now the other. Where the pod or service range overlaps a real network, traffic for that network stays inside the cluster.",
		LookAlikes: "A `cni0` bridge that `already has an IP address` is `stale-state`. Clones that share a machine id get one DHCP lease. Nodes that all advertise 10.0.2.15 are VirtualBox guests on the wrong interface.",
		Fix:        "Give one holder another address, or choose pod and service ranges that no network in reach uses. A cluster's ranges cannot be changed in place.",
	},
	Explains:  brokenNetwork,
	Hides:     []Cause{WrongAddress, DuplicateHostname, CNIMissing, GuestNoIP},
	Check:     onNode(failingNode, Inspects, "Any reply is a second holder of this node's address. No two routes should overlap.", "arping -D -c 3 -I INTERFACE ADDRESS; ip route"),
	ClearedBy: cloudProvisioned,
	Messages: []Message{
		{Name: "calico", Phrases: []string{"is already using the IPv4 address", "is already using the IPv6 address"}, Regexp: mayHold(`node '(?P<holder>[\w.-]+)'`, `address (?P<address>[\da-f.:]+\w)`),
			Says: "The node {holder|of another machine} already uses {address|this address}"},
		{Name: "duplicate", Phrases: []string{"duplicate address", "address conflict", "is using my IP address", "already uses address", "already in use in the network", "duplicate IP", "duplicate use of"},
			Regexp: `(?i)(?:duplicate (?:address|IP(?: address)?|use of)|address conflict|using my IP address|uses address|address)\b\D{0,50}(?P<address>` + ipv4 + `)`, Unless: `(?i)\bno (?:duplicate|address)|ignoring|checking|probing`, Says: "Another machine holds {address}"},
		{Name: "cloud-address", Phrases: []string{"is already being used by another resource", "InvalidIPAddress.InUse", "PrivateIPAddressInUse", "PrivateIPAddressIsAllocated", "IpAddressAlreadyAllocated", "IpAddressInUse", "IP_IN_USE_BY_ANOTHER_RESOURCE", "already allocated in subnet"},
			Regexp: `IP '(?P<address>[\d.]+)'|(?i:IP_?(?:Address|IN_USE))|allocated in subnet`, Says: "The address {address|asked for} belongs to another resource"},
		{Name: "cloud-range", Phrases: []string{"ServiceCidrOverlap", "PodCidrOverlap", "InvalidSubnet.Conflict", "NetcfgSubnetRangesOverlap", "VnetAddressSpacesOverlap", "conflicts with existing subnetwork", "conflicts with an existing subnet", "conflicts with another subnet", "conflicts with reserved IP range", "is conflicted with an existing subnet"},
			Regexp: mayHold(`(?P<range>` + cidr + `)`), Says: "The range {range|asked for} overlaps one that is in use"},
		statement("An address or a range that is asked for is already in use",
			`(?:\d/\d+|cidr|subnet|range|network|pool|route)\b`+gap+`(?:overlaps?|overlapping|conflicts|conflicting|collides|intersects) with|overlap(?:s|ping) `+gap+`\d/\d+|`+
				`(?:ip|address|arp) conflict|(?:\d\.\d+\.\d+(?:/\d+)?[>")\]]?|ip address) is already (?:in use|used|assigned|taken)`,
			"overlap", "conflicts with", "conflicting with", "collides with", "intersects with", "IP conflict", "address conflict", "ARP conflict", "is already in use", "is already used", "is already assigned", "is already taken").unless(`(?i)\b(?:not|no|non|cannot)[ -](?:overlap|conflict|address|ip\b)|skipping subnet|will retry|conflict detection`),
	},
	Fix:    steps(onNode(thisNode, Manual, "See which addresses and ranges are in use. Give one of the two holders another address, or choose a range that appears nowhere here or in the cloud's subnets.", "ip -brief address; ip route; ip neighbour")),
	OnNode: addressHasTwoHolders,
})

func addressHasTwoHolders(b *scene, node *cluster.Node) *Finding {
	if rivals := evidence.HostRivals.Get(node.Host); len(rivals) > 0 {
		rival := rivals[0]
		quotes := measured(node, "arping", "%s also answers for %s", rival.MAC, rival.Address)
		for _, other := range b.known.Nodes {
			if other.Network.Holds(rival.Address) && slices.ContainsFunc(other.Network.Links, func(l evidence.Link) bool { return l.MAC == rival.MAC }) {
				return heldTwice(node, other, rival.Address, quotes)
			}
		}
		return &Finding{
			Summary: fmt.Sprintf("Another machine, with the MAC address %s, also has %s, the address of %s.", rival.MAC, rival.Address, node.Name), Evidence: quotes,
			Fix: []Step{at(node, Manual, "Find that machine by its MAC address in the switch or the hypervisor. Give one of the two another address, and keep fixed addresses out of DHCP's range.", "ip neighbour | grep -iF %s", rival.MAC)},
		}
	}
	for _, flow := range b.known.FlowsFrom(node) {
		if route, _ := node.Network.RouteTo(flow.To.Addr()); flow.Server != nil && flow.Server != node && cluster.ContainerLink(route.Link) && !route.Gateway.IsValid() &&
			slices.Contains(flow.Server.Addresses(), flow.To.Addr()) && !reaches(node, flow.To.Addr()) {
			return &Finding{
				Summary:  fmt.Sprintf("On %s the range %s of %s covers %s, the address of %s.", node.Name, route.To, route.Link, flow.To.Addr(), flow.Server.Name),
				Evidence: measured(node, "ip route", "%s dev %s", route.To, route.Link),
				Fix:      []Step{at(node, Manual, "Give that bridge a range that no machine uses: bip and default-address-pools in /etc/docker/daemon.json, or the cluster's pod range. Then delete it, so that it is made again.", "ip link delete %s", route.Link)},
			}
		}
	}
	for _, other := range b.known.Nodes {
		// Machines that are alike in every address are one, or are behind a NAT each.
		for _, address := range node.Addresses() {
			if other != node && other.Access.Address == address && other.Network.Holds(address) && node.Access.Address.IsValid() && !other.Network.Holds(node.Access.Address) {
				return heldTwice(node, other, address, measured(node, "ip address", "has %s too", address))
			}
		}
	}
	return nil
}

// heldTwice blames the machine that has another address to go by.
func heldTwice(node, other *cluster.Node, address netip.Addr, quotes []Quote) *Finding {
	if cmp.Or(len(other.Addresses())-len(node.Addresses()), strings.Compare(other.Name, node.Name)) > 0 {
		node, other = other, node
	}
	fix := at(node, Manual, "Give this machine an address of its own, in netplan or NetworkManager.", "ip -brief address")
	for _, a := range node.Network.Addresses {
		if a.Prefix.Addr() == address && node.Access.Address != address && len(node.Addresses()) > 1 {
			fix = at(node, Repairs, "Take the address off this machine, and out of whatever sets it at boot.", "ip address delete %s dev %s", a.Prefix, a.Link)
		}
	}
	return &Finding{Node: node.Name, Summary: fmt.Sprintf("%s and %s both have the address %s.", other.Name, node.Name, address), Evidence: quotes, Fix: []Step{fix}}
}
