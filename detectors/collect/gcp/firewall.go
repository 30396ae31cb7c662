package gcp

import (
	"cmp"
	"context"
	"math"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/api/compute/v1"

	"github.com/falterlab/falter/detectors/evidence"
)

func (r *reader) firewalls(ctx context.Context, project string, network *compute.Network) []evidence.Firewall {
	effective, ok := read(ctx, r, call{"compute.networks.getEffectiveFirewalls", project},
		r.compute.Networks.GetEffectiveFirewalls(project, network.Name).Context(ctx).Do)
	if !ok {
		return nil
	}
	return []evidence.Firewall{firewall(network, effective)}
}

// firewall puts the egress rules in Google's order: the organization's and the folders' policies,
// the network's own rules and its policies, then the implied rule.
func firewall(network *compute.Network, effective *compute.NetworksGetEffectiveFirewallsResponse) evidence.Firewall {
	var above, beside []evidence.CloudRule
	for _, policy := range effective.FirewallPolicys {
		if rules := policyRules(network.Name, policy); policy.Type == "NETWORK" {
			beside = append(beside, rules...)
		} else {
			above = append(above, rules...)
		}
	}
	own := networkRules(effective.Firewalls)
	if network.NetworkFirewallPolicyEnforcementOrder == "BEFORE_CLASSIC_FIREWALL" {
		own, beside = beside, own
	}
	implied := []evidence.CloudRule{{Name: "implied allow egress", Priority: math.MaxUint16, Action: evidence.RuleAllows}}
	return evidence.Firewall{Rules: slices.Concat(above, own, beside, implied)}
}

func networkRules(firewalls []*compute.Firewall) []evidence.CloudRule {
	var denying, allowing []evidence.CloudRule
	for _, f := range firewalls {
		if f.Disabled || f.Direction != "EGRESS" {
			continue
		}
		rule := evidence.CloudRule{Name: f.Name, Priority: f.Priority, Tags: slices.Concat(f.TargetTags, f.TargetServiceAccounts)}
		setRanges(&rule, f.SourceRanges, f.DestinationRanges)
		for _, allowed := range f.Allowed {
			addPorts(&rule, allowed.IPProtocol, allowed.Ports)
		}
		for _, denied := range f.Denied {
			addPorts(&rule, denied.IPProtocol, denied.Ports)
		}
		if len(f.Denied) > 0 {
			rule.Action = evidence.RuleDenies
			denying = append(denying, rule)
		} else {
			rule.Action = evidence.RuleAllows
			allowing = append(allowing, rule)
		}
	}
	return byPriority(append(denying, allowing...)) // of two rules with one priority, the denial wins
}

func policyRules(network string, policy *compute.NetworksGetEffectiveFirewallsResponseEffectiveFirewallPolicy) []evidence.CloudRule {
	actions := map[string]evidence.RuleAction{"deny": evidence.RuleDenies, "goto_next": evidence.RuleDelegates}
	var rules []evidence.CloudRule
	for _, p := range policy.Rules {
		elsewhere := len(p.TargetResources) > 0 &&
			!slices.ContainsFunc(p.TargetResources, func(url string) bool { return segment(url, "networks") == network })
		if p.Disabled || p.Direction != "EGRESS" || p.Match == nil || elsewhere {
			continue
		}
		m := p.Match
		rule := evidence.CloudRule{
			Name:     cmp.Or(p.RuleName, strconv.FormatInt(p.Priority, 10)),
			Policy:   cmp.Or(policy.ShortName, policy.Name),
			Priority: p.Priority,
			Action:   cmp.Or(actions[p.Action], evidence.RuleAllows),
			Tags:     p.TargetServiceAccounts,
			Opaque:   len(p.TargetSecureTags) > 0 || !isUnspecified(m.DestNetworkType) || !isUnspecified(m.DestNetworkContext),
		}
		setRanges(&rule, m.SrcIpRanges, m.DestIpRanges)
		if len(m.DestFqdns)+len(m.DestAddressGroups)+len(m.DestRegionCodes)+len(m.DestThreatIntelligences) > 0 {
			rule.Opaque, rule.Destinations = true, nil // these widen the destinations by unknown addresses
		}
		for _, layer4 := range m.Layer4Configs {
			addPorts(&rule, layer4.IpProtocol, layer4.Ports)
		}
		rules = append(rules, rule)
	}
	return byPriority(rules)
}

func isUnspecified(enum string) bool { return enum == "" || enum == "UNSPECIFIED" }

func byPriority(rules []evidence.CloudRule) []evidence.CloudRule {
	slices.SortStableFunc(rules, func(a, b evidence.CloudRule) int { return cmp.Compare(a.Priority, b.Priority) })
	return rules
}

func setRanges(rule *evidence.CloudRule, sources, destinations []string) {
	parse := func(ranges []string) (prefixes []netip.Prefix) {
		for _, text := range ranges {
			prefix, err := netip.ParsePrefix(text)
			if address, bare := netip.ParseAddr(text); bare == nil {
				prefix, err = address.Prefix(address.BitLen())
			}
			if err != nil {
				rule.Opaque = true
				return nil
			}
			prefixes = append(prefixes, prefix)
		}
		return prefixes
	}
	rule.Sources, rule.Destinations = parse(sources), parse(destinations)
}

func addPorts(rule *evidence.CloudRule, protocol string, ports []string) {
	protocol = strings.ToLower(protocol)
	if name, known := map[string]string{"all": "", "6": "tcp", "17": "udp"}[protocol]; known {
		protocol = name
	}
	if len(ports) == 0 {
		ports = []string{"0-65535"}
	}
	for _, text := range ports {
		from, to, _ := strings.Cut(text, "-")
		first, errFirst := strconv.ParseUint(from, 10, 16)
		last, errLast := strconv.ParseUint(cmp.Or(to, from), 10, 16)
		if errFirst != nil || errLast != nil {
			rule.Opaque, first, last = true, 0, math.MaxUint16
		}
		rule.Ports = append(rule.Ports, evidence.CloudPorts{Protocol: protocol, First: uint16(first), Last: uint16(last)})
	}
}
