package aws

import (
	"cmp"
	"context"
	"math"
	"net/netip"
	"slices"
	"strconv"

	"github.com/falterlab/falter/detectors/evidence"
)

// securityGroups gives two firewalls: what the machines' groups let out, and what the control plane's let in.
// It gives none unless it can read every group, since any of them may allow a connection.
func (r *reader) securityGroups(ctx context.Context, machineGroups []string, plane controlPlane) []evidence.Firewall {
	ids := distinct(slices.Concat(machineGroups, plane.groups))
	var groups []securityGroup
	for some := range slices.Chunk(ids, mostFilterValues) {
		found, ok := describe[securityGroupPage](ctx, r, "DescribeSecurityGroups", filters{"group-id": some}.query())
		if !ok {
			return nil
		}
		groups = append(groups, found...)
	}
	if len(groups) < len(ids) {
		r.skip("ec2:DescribeSecurityGroups", "some of the cluster's security groups belong to another account")
		return nil
	}
	slices.SortFunc(groups, func(a, b securityGroup) int { return cmp.Compare(a.ID, b.ID) })

	var outbound, inbound, denials, planeDenials []evidence.CloudRule
	for _, g := range groups {
		if slices.Contains(machineGroups, g.ID) {
			outbound = append(outbound, g.outboundRules(plane)...)
			denials = append(denials, evidence.CloudRule{Policy: g.ID, Action: evidence.RuleDenies, Implied: true, Tags: []string{g.ID}})
		}
		if slices.Contains(plane.groups, g.ID) {
			inbound = append(inbound, g.inboundRules()...)
			planeDenials = append(planeDenials, evidence.CloudRule{Policy: g.ID, Action: evidence.RuleDenies, Implied: true, Inbound: true, Destinations: plane.prefixes()})
		}
	}
	return []evidence.Firewall{{Rules: append(outbound, denials...)}, {Rules: append(inbound, planeDenials...)}}
}

func (c controlPlane) prefixes() []netip.Prefix {
	var all []netip.Prefix
	for _, address := range c.addresses {
		all = append(all, netip.PrefixFrom(address, address.BitLen()))
	}
	return all
}

func (g securityGroup) outboundRules(plane controlPlane) []evidence.CloudRule {
	var rules []evidence.CloudRule
	for _, p := range g.Outbound {
		rule := evidence.CloudRule{Policy: g.ID, Action: evidence.RuleAllows, Tags: []string{g.ID}, Ports: ports(p.Protocol, p.From, p.To), Opaque: len(p.PrefixLists) > 0}
		if !rule.Opaque {
			rule.Destinations = widened(p.Ranges)
			if slices.ContainsFunc(p.Groups, func(id string) bool { return slices.Contains(plane.groups, id) }) {
				rule.Destinations = append(rule.Destinations, plane.prefixes()...)
			}
		}
		if rule.Opaque || len(rule.Destinations) > 0 {
			rules = append(rules, rule)
		}
	}
	return rules
}

func (g securityGroup) inboundRules() []evidence.CloudRule {
	var rules []evidence.CloudRule
	for _, p := range g.Inbound {
		add := func(rule evidence.CloudRule) {
			rule.Policy, rule.Action, rule.Inbound, rule.Ports = g.ID, evidence.RuleAllows, true, ports(p.Protocol, p.From, p.To)
			rules = append(rules, rule)
		}
		if len(p.Ranges) > 0 {
			add(evidence.CloudRule{Sources: p.Ranges})
		}
		if len(p.Groups) > 0 {
			add(evidence.CloudRule{Tags: p.Groups})
		}
		if len(p.PrefixLists) > 0 {
			add(evidence.CloudRule{Opaque: true})
		}
	}
	return rules
}

// widened adds anywhere to the ranges of an allowing rule that may hold the address it stands for.
func widened(ranges []netip.Prefix) []netip.Prefix {
	if slices.ContainsFunc(ranges, mayHoldAnywhere) {
		return append(slices.Clone(ranges), netip.PrefixFrom(anywhere(), 32))
	}
	return slices.Clone(ranges)
}

// aclFirewall gives the outbound rules of a subnet's network ACL, if it has one.
func aclFirewall(acls []networkACL, subnet evidence.Subnet) []evidence.Firewall {
	i := slices.IndexFunc(acls, func(a networkACL) bool { return slices.Contains(a.Subnets, subnet.ID) })
	if i < 0 {
		return nil
	}
	acl := acls[i]
	rules := []evidence.CloudRule{{Name: "within the subnet", Action: evidence.RuleAllows, Destinations: []netip.Prefix{subnet.Ranges[0].Prefix}}}
	const lastNumber = 32766 // the rule beyond it is the one that denies the rest
	for _, e := range slices.SortedFunc(slices.Values(acl.Entries), func(a, b aclEntry) int { return cmp.Compare(a.Number, b.Number) }) {
		if !e.Outbound || !e.Range.IsValid() || e.Number > lastNumber {
			continue
		}
		rule := evidence.CloudRule{Name: strconv.FormatInt(e.Number, 10), Policy: acl.ID, Priority: e.Number, Action: evidence.RuleDenies,
			Destinations: []netip.Prefix{e.Range}, Ports: ports(e.Protocol, e.From, e.To)}
		if e.Action == "allow" {
			rule.Action, rule.Destinations = evidence.RuleAllows, widened(rule.Destinations)
		}
		rules = append(rules, rule)
	}
	return []evidence.Firewall{{Rules: append(rules, evidence.CloudRule{Policy: acl.ID, Action: evidence.RuleDenies, Implied: true})}}
}

// ports takes a protocol by name or by number. Only TCP and UDP have ports.
func ports(protocol string, from, to int) []evidence.CloudPorts {
	switch protocol {
	case "-1":
		return nil
	case "6", "tcp":
		return []evidence.CloudPorts{{Protocol: "tcp", First: uint16(max(from, 0)), Last: uint16(to)}}
	case "17", "udp":
		return []evidence.CloudPorts{{Protocol: "udp", First: uint16(max(from, 0)), Last: uint16(to)}}
	}
	return []evidence.CloudPorts{{Protocol: protocol, Last: math.MaxUint16}}
}
