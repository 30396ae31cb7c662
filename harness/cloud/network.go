package cloud

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// ServicesAddress is where machines find the cloud's own services. It lies outside their subnet,
// so that it takes a route, and in a range reserved for documentation, so that it is nobody's.
const ServicesAddress = "192.0.2.1"

// NodeTag is the tag that every machine has.
const NodeTag = "node"

// Rule is a firewall rule for the machines' outgoing TCP connections, to any address.
type Rule struct {
	Name string
	// Priority orders the rules, lowest first. What no rule matches is allowed.
	Priority int
	Deny     bool
	Disabled bool
	// Tag, if set, limits the rule to the machines that have it.
	Tag string
}

// Rules lists the firewall. A sound one has rules that deny too, none of which takes effect.
func (s State) Rules() []Rule {
	rules := []Rule{
		{Name: "allow-nodes-egress", Priority: 1000, Tag: NodeTag},
		{Name: "default-deny-egress", Priority: 65000, Deny: true},
		{Name: "isolate-databases", Priority: 100, Deny: true, Tag: "database"},
		{Name: "incident-lockdown", Priority: 10, Deny: true, Disabled: true},
	}
	if s.Has(EgressDenied) {
		rules = append(rules, Rule{Name: "restrict-egress", Priority: 900, Deny: true})
	}
	return rules
}

// HasDefaultRoute reports whether packets can leave the subnet.
func (s State) HasDefaultRoute() bool { return !s.Has(RouteDeleted) }

// reservedAddresses is how many of a subnet's addresses the cloud keeps for itself.
const reservedAddresses = 4

// UsableAddresses is how many addresses of the subnet can be given out.
func (s State) UsableAddresses() int { return 1<<(32-s.Subnet.Bits()) - reservedAddresses }

// StaticAddresses lists the addresses that are reserved and attached to nothing.
func (s State) StaticAddresses() []netip.Addr {
	if !s.Has(AddressesTaken) {
		return nil
	}
	var taken []netip.Addr
	for a := s.Subnet.Addr().Next().Next(); s.Subnet.Contains(a) && len(taken) < s.UsableAddresses()-s.Faults[AddressesTaken].Room; a = a.Next() {
		if !slices.ContainsFunc(s.Machines, func(m Machine) bool { return m.Address == a }) {
			taken = append(taken, a)
		}
	}
	return taken
}

// FreeAddresses is how many more machines the subnet can hold.
func (s State) FreeAddresses() int {
	return max(0, s.UsableAddresses()-len(s.StaticAddresses())-len(s.Machines))
}

// NetworkScript makes a machine's real packets obey the firewall and the routes. The gateway
// also stands for the metadata service, which no firewall rule affects.
func (s State) NetworkScript(gateway netip.Addr) string {
	var script strings.Builder
	fmt.Fprintf(&script, `nft -f - <<EOF
table inet vpc
flush table inet vpc
table inet vpc {
chain egress {
type filter hook output priority 0
oif lo accept
ct state established accept
ip daddr %s accept
`, gateway)
	rules := s.Rules()
	slices.SortFunc(rules, func(a, b Rule) int { return cmp.Compare(a.Priority, b.Priority) })
	for _, rule := range rules {
		if !rule.Disabled && (rule.Tag == "" || rule.Tag == NodeTag) {
			fmt.Fprintf(&script, "ip protocol tcp %s\n", map[bool]string{true: "drop", false: "accept"}[rule.Deny])
		}
	}
	script.WriteString("}\n}\nEOF\n")
	if s.HasDefaultRoute() {
		fmt.Fprintf(&script, "ip route replace default via %s\n", gateway)
	} else {
		script.WriteString("ip route flush exact 0.0.0.0/0\n")
	}
	return script.String()
}
