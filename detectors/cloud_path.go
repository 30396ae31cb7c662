package detectors

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"github.com/falterlab/falter/detectors/evidence"
)

// cloudPath is a connection that one machine needs, and the subnet that it starts in.
type cloudPath struct {
	group   cloudGroup
	machine evidence.Machine
	subnet  *evidence.Subnet
	flow    evidence.Flow
}

// pathFindings judges the connections that machines need, and keeps one finding for each
// obstacle that judge names. A presumed address counts only where nodes have failed to register.
func pathFindings(b *scene, judge func(cloudPath) (obstacle string, f Finding)) []Finding {
	var findings []Finding
	index := map[string]int{}
	for g := range cloudGroups(b) {
		for _, flow := range g.Needs {
			if len(flow.Addresses) == 0 || flow.Presumed && g.JoinFailure == "" {
				continue
			}
			for _, machine := range g.Machines {
				i := slices.IndexFunc(g.cloud.Subnets, func(s evidence.Subnet) bool { return s.ID == machine.Subnet })
				if i < 0 || !machine.Address.IsValid() {
					continue
				}
				obstacle, f := judge(cloudPath{g, machine, &g.cloud.Subnets[i], flow})
				key := g.cloud.Name() + " " + obstacle
				if earlier, seen := index[key]; seen {
					findings[earlier].Fix = appendNew(findings[earlier].Fix, f.Fix...)
				} else if obstacle != "" {
					index[key], f.Evidence = len(findings), append(f.Evidence, g.trouble()...)
					findings = append(findings, f)
				}
			}
		}
	}
	return findings
}

// destination names the other end, with its address where that is certain.
func (p cloudPath) destination() string {
	if p.flow.Presumed {
		return p.flow.To
	}
	return fmt.Sprintf("%s at %s", p.flow.To, p.flow.Addresses[0])
}

func (p cloudPath) network() string {
	return fmt.Sprintf("network %s of %s", p.subnet.Network, p.subnet.Account)
}

func (p cloudPath) selectedBy(tags []string) bool {
	return len(tags) == 0 || slices.ContainsFunc(tags, func(tag string) bool { return slices.Contains(p.machine.Tags, tag) })
}

// denial returns the rule that stops the path, if every one of its addresses is surely denied.
func (p cloudPath) denial() (rule evidence.CloudRule, denied bool) {
	for _, address := range slices.Backward(p.flow.Addresses) {
		if !slices.ContainsFunc(p.subnet.Firewalls, func(f evidence.Firewall) bool {
			rule, denied = p.deniedBy(f, address)
			return denied
		}) {
			return rule, false
		}
	}
	return rule, denied
}

func (p cloudPath) deniedBy(firewall evidence.Firewall, to netip.Addr) (evidence.CloudRule, bool) {
	var delegated []string
	for _, rule := range firewall.Rules {
		switch {
		case slices.Contains(delegated, rule.Policy) || !p.matches(rule, to):
		case rule.Action == evidence.RuleDelegates:
			delegated = append(delegated, rule.Policy)
			if rule.Opaque {
				return rule, false
			}
		case rule.Action == evidence.RuleAllows:
			return rule, false
		case !rule.Opaque: // an opaque denial may miss, which leaves the answer to the rules below
			return rule, true
		}
	}
	return evidence.CloudRule{}, false
}

func (p cloudPath) matches(rule evidence.CloudRule, to netip.Addr) bool {
	within := func(ranges []netip.Prefix, address netip.Addr) bool {
		return len(ranges) == 0 || slices.ContainsFunc(ranges, func(r netip.Prefix) bool { return r.Contains(address) })
	}
	onPort := len(rule.Ports) == 0 || slices.ContainsFunc(rule.Ports, func(r evidence.CloudPorts) bool {
		return (r.Protocol == "" || r.Protocol == p.flow.Protocol) && r.First <= p.flow.Port && p.flow.Port <= r.Last
	})
	return onPort && p.selectedBy(rule.Tags) && within(rule.Sources, p.machine.Address) && within(rule.Destinations, to)
}

// routes returns the winning route to each of the path's addresses that has one.
func (p cloudPath) routes() []evidence.CloudRoute {
	var winners []evidence.CloudRoute
	for _, address := range p.flow.Addresses {
		fitting := slices.DeleteFunc(slices.Clone(p.subnet.Routing.Routes), func(r evidence.CloudRoute) bool {
			return !r.Destination.Contains(address) || !p.selectedBy(r.Tags)
		})
		if len(fitting) > 0 {
			winners = append(winners, slices.MinFunc(fitting, func(a, b evidence.CloudRoute) int {
				return cmp.Or(b.Destination.Bits()-a.Destination.Bits(), cmp.Compare(a.Priority, b.Priority))
			}))
		}
	}
	return winners
}
