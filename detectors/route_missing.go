package detectors

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

var _ = register(Detector{
	Cause: RouteMissing,
	Page: Page{
		Title:      "There is no route to an address that the cluster needs",
		What:       "The node, or its subnet, has no route, gateway or NAT for the address. Kubernetes also picks a node's own address from its default route, so it does not start without one, even with no internet.",
		LookAlikes: "`network is unreachable` comes from the node's own routing table. `no route to host`, despite its words, is usually a firewall that rejects or a host that is down. An unreachable IPv6 address on an IPv4 network is routine.",
		Fix:        "Add the route, and make it last in the network's configuration. A private subnet needs a NAT gateway or private endpoints; an air-gapped node needs a default route, even to a dummy interface.",
	},
	Explains:  brokenNetwork,
	Hides:     []Cause{RegistryUnreachable, DNSFailure, EtcdQuorumLost, CNIMissing},
	Check:     onNode(failingNode, Inspects, "There must be a default route, or one that holds the control plane's address.", "ip route; ip -6 route"),
	Local:     true,
	ClearedBy: nodeStarted,
	Messages: []Message{
		{Name: "no-default", Phrases: []string{"no default routes found", "unable to select an IP from default routes", "Unable to find default route", "could not find default route", "no default route found"}, Unless: `WARNING|level=(?:warn|info|debug)|\b[WI]\d{4} `,
			Says: "The node has no default route, from which Kubernetes picks its address"},
		{Name: "unreachable", Phrases: []string{"network is unreachable"}, Regexp: `(?i)(?:dial (?:tcp4?|udp4?) |connect to (?:host )?)(?P<host>` + ipv4 + `)\b[^"]{0,40}network is unreachable`, Unless: `169\.254\.|\bW\d{4} .*(?:version|stable)|` + imagePull,
			Says: "The node has no route to {host}"},
		{Name: "tools", Phrases: []string{"connect: Network is unreachable", "RTNETLINK answers: Network is unreachable"}, Regexp: `^(?:ping: )?connect: Network|RTNETLINK`, Yields: true, Says: "The node has no route to the address that was tried"},
		{Name: "cloud", Phrases: []string{"does not have a route to an internet gateway", "RouteTableMissingDefaultRoute", "Default route 0.0.0.0/0 missing", "ExistingRouteTableNotAssociatedWithSubnet", "Ec2SubnetInvalidConfiguration", "does not automatically assign public IP"},
			Regexp: mayHold(`(?P<subnet>subnet-[0-9a-f]{8,})`), Says: "The subnet {subnet|of the nodes} gives them no way out",
			Fix: steps(viaCloud(Manual, "Give the subnet a default route through NAT or a firewall, or let it assign public addresses.", `aws ec2 describe-route-tables --filters Name=association.subnet-id,Values={subnet|SUBNET}  # AKS: az network route-table route list -g GROUP --route-table-name TABLE`))},
		{Name: "no-way", Phrases: []string{"network is unreachable"}, Unless: `\[[\da-f]*:[\da-f:]+\]`, Hint: true},
		statement("The nodes' network has no way out",
			`(?:has|have|with) no (?:default )?(?:route|gateway) to`+gap+`(?:gateway|internet|\bnat\b)|(?:does not|doesn.t|do not) have (?:a|any) (?:default route|route to)|(?:missing|no) default (?:route|gateway)\b|default (?:route|gateway)`+gap+`(?:is missing|not found)`,
			"no route to the", "no route to a", "have a route to", "default route", "default gateway").unless(`(?i)ipv6|\[DEBUG|level=debug`),
	},
	Fix:    steps(onNode(thisNode, Manual, "Add a default route through this network's gateway, then make it last in netplan or NetworkManager.", "ip route add default via GATEWAY")),
	Live:   routeMissingCloud,
	OnNode: noWayThere,
})

// routeMissingCloud finds the machines whose subnet has no way to an address that they need.
// A cloud has paths that it does not list, so only a group whose nodes fail to register is judged.
func routeMissingCloud(b *scene) Verdict {
	return Verdict{Findings: pathFindings(b, func(p cloudPath) (string, Finding) {
		if p.subnet.Routing == nil || p.group.JoinFailure == "" {
			return "", Finding{}
		}
		routes := p.routes()
		switch {
		case len(routes) == 0:
			return p.network(), Finding{
				Summary: fmt.Sprintf("Node group %s has no route to %s in %s.", p.group.Name, p.destination(), p.network()),
				Evidence: []Quote{cloudQuote(p.group.cloud, p.network(), "no route for %s holds %s; its routes lead to %s",
					p.machine.Name, p.flow.Addresses[0], p.reachable())},
				Fix: cloudFix(p.group.cloud, func(r cloudRemedies) []Step { return r.addRoute(p) }),
			}
		case !p.machine.Public && p.subnet.Routing.NeedsPublicAddress && !slices.ContainsFunc(routes, func(r evidence.CloudRoute) bool { return !r.Internet }):
			return p.subnet.ID, Finding{
				Summary: fmt.Sprintf("Node group %s cannot reach %s: its machines have no public address, and subnet %s has neither NAT nor private access.",
					p.group.Name, p.destination(), p.subnet.Name),
				Evidence: []Quote{cloudQuote(p.group.cloud, p.network(), "route %s sends %s to the internet gateway, and %s has only %s",
					routes[0].Name, routes[0].Destination, p.machine.Name, p.machine.Address)},
				Fix: cloudFix(p.group.cloud, func(r cloudRemedies) []Step { return r.addNAT(p) }),
			}
		}
		return "", Finding{}
	})}
}

// reachable lists the first few destinations that the machine has a route to.
func (p cloudPath) reachable() string {
	const most = 8
	var ranges []string
	for _, route := range p.subnet.Routing.Routes {
		if p.selectedBy(route.Tags) && len(ranges) <= most {
			ranges = appendNew(ranges, route.Destination.String())
		}
	}
	switch {
	case len(ranges) == 0:
		return "nothing"
	case len(ranges) > most:
		ranges[most] = "and others"
	}
	return strings.Join(ranges, ", ")
}

func noWayThere(_ *scene, node *cluster.Node) *Finding {
	for _, path := range evidence.HostPaths.Get(node.Host) {
		route, delivers := node.Network.RouteTo(path.To)
		f := &Finding{Summary: fmt.Sprintf("%s has no route to %s, which it needs.", node.Name, path.To), Evidence: measured(node, "ip route get "+path.To.String(), "%s", path.Refusal)}
		const last = " Then remove it from whatever sets it at boot."
		switch {
		case path.DeadGateway.IsValid() && !reaches(node, path.To):
			f.Summary = fmt.Sprintf("%s sends its packets for %s to the gateway %s, which does not answer.", node.Name, path.To, path.DeadGateway)
			f.Evidence = measured(node, "ip neighbour", "nothing on %s answers for %s", route.Link, path.DeadGateway)
			f.Fix = []Step{at(node, Manual, "Route it through a gateway that is there, and make that last in netplan or NetworkManager.", "ip route replace %s via GATEWAY", route.To)}
			if route.To.Bits() > 0 && route.Gateway == path.DeadGateway {
				f.Fix = []Step{at(node, Repairs, "Delete that route, so that a wider one applies."+last, "ip route delete %s via %s", route.To, route.Gateway)}
			}
		case path.Refusal == "":
			continue
		case route.Type != "":
			f.Summary = fmt.Sprintf("%s has a route of type %s for %s, so it cannot reach %s.", node.Name, route.Type, route.To, path.To)
			f.Fix = []Step{at(node, Repairs, "Delete that route."+last, "ip route delete %s %s", route.Type, route.To)}
		case delivers:
			f.Fix = []Step{at(node, Manual, "The main table has a route, so a routing rule turns it down. Find the rule, and delete it.", "ip rule; ip route show table all")}
		default:
			f.Fix = []Step{at(node, Manual, "Add a route through this network's gateway, then make it last in netplan or NetworkManager.", "ip route add default via GATEWAY")}
			for _, own := range node.Network.Addresses {
				if own.Prefix.Contains(path.To) {
					f.Fix = []Step{at(node, Repairs, "Put the route of the node's own subnet back.", "ip route add %s dev %s", own.Prefix.Masked(), own.Link)}
				}
			}
		}
		return f
	}
	return nil
}

// reaches reports whether any connection from the node got to an address.
func reaches(node *cluster.Node, address netip.Addr) bool {
	return slices.ContainsFunc(evidence.HostDials.Get(node.Host), func(d evidence.Dial) bool {
		return d.To.Addr() == address && (d.Result == evidence.DialOpen || d.Result == evidence.DialRefused)
	})
}
