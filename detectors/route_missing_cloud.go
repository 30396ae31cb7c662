package detectors

import (
	"fmt"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
)

// routeMissingCloud finds the machines whose subnet has no way to an address that they need.
// A cloud has paths that it does not list, so only a group whose nodes fail to register is judged.
func routeMissingCloud(b *evidence.Bundle) Verdict {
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
