package evidence

import "net/netip"

// Subnet is a range of addresses, with the firewalls and routes that act on its machines.
type Subnet struct {
	// ID is unique in the cloud; Name is what its command line takes.
	ID      string `json:"id"`
	Name    string `json:"name"`
	Network string `json:"network"`
	Region  string `json:"region,omitempty"`
	// Account owns the network. In a shared network it is not the cluster's.
	Account string `json:"account"`
	// Ranges holds the machines' range first, then any that pods draw from.
	Ranges []AddressRange `json:"ranges,omitempty"`
	// Firewalls must each let a connection pass.
	Firewalls []Firewall `json:"firewalls,omitempty"`
	// Routing is nil unless every route is known, those learnt from other networks included.
	Routing *Routing `json:"routing,omitempty"`
}

// AddressRange is one range of a subnet, and how full it is.
type AddressRange struct {
	// Name is empty for the machines' own range.
	Name   string       `json:"name,omitempty"`
	Prefix netip.Prefix `json:"prefix"`
	Free   int64        `json:"free"`
	// PerMachine is how many addresses a new machine takes.
	PerMachine int64 `json:"perMachine"`
	// Idle counts the static addresses that are reserved and attached to nothing.
	Idle int `json:"idle,omitempty"`
}

// Flow is a connection that a machine opens.
type Flow struct {
	// To names the other end, as in "the control plane".
	To string `json:"to"`
	// Addresses are alternatives: reaching one is enough.
	Addresses []netip.Addr `json:"addresses"`
	Protocol  string       `json:"protocol"`
	Port      uint16       `json:"port"`
	// Presumed is set when the other end may also have addresses that the cloud does not show.
	Presumed bool `json:"presumed,omitempty"`
}

// Firewall is a list of rules for outgoing connections, in the order in which the cloud
// tries them, its implied rules included. The first that matches decides.
type Firewall struct {
	Rules []CloudRule `json:"rules"`
}

// CloudRule is one enabled rule of a cloud's firewall. An empty list matches everything.
type CloudRule struct {
	Name string `json:"name"`
	// Policy names the set of rules that holds it; it is empty for the network's own rules.
	Policy   string     `json:"policy,omitempty"`
	Priority int64      `json:"priority"`
	Action   RuleAction `json:"action"`
	// Tags select the machines that have any of them.
	Tags         []string       `json:"tags,omitempty"`
	Sources      []netip.Prefix `json:"sources,omitempty"`
	Destinations []netip.Prefix `json:"destinations,omitempty"`
	Ports        []CloudPorts   `json:"ports,omitempty"`
	// Implied is set for the denial of whatever no rule of Policy allows. It has no name or priority.
	Implied bool `json:"implied,omitempty"`
	// Inbound is set when the rule guards the other end of the connection.
	Inbound bool `json:"inbound,omitempty"`
	// Opaque is set when the rule also depends on something that is not recorded here,
	// such as a domain name, so that it may or may not match.
	Opaque bool `json:"opaque,omitempty"`
}

// RuleAction is what a rule does with a connection that it matches.
type RuleAction string

// The actions of a rule.
const (
	RuleAllows RuleAction = "allow"
	RuleDenies RuleAction = "deny"
	// RuleDelegates skips the remaining rules of the same policy.
	RuleDelegates RuleAction = "delegate"
)

// CloudPorts is a range of ports, ends included. An empty Protocol stands for all of them.
type CloudPorts struct {
	Protocol string `json:"protocol,omitempty"`
	First    uint16 `json:"first"`
	Last     uint16 `json:"last"`
}

// Routing is how packets leave a subnet.
type Routing struct {
	Routes []CloudRoute `json:"routes"`
	// NeedsPublicAddress is set when the internet gateway carries nothing for a machine without
	// a public address: there is neither NAT nor private access to the cloud's own services.
	NeedsPublicAddress bool `json:"needsPublicAddress,omitempty"`
}

// CloudRoute is one working route. The longest Destination wins, then the lowest Priority.
type CloudRoute struct {
	Name        string       `json:"name"`
	Destination netip.Prefix `json:"destination"`
	Priority    int64        `json:"priority,omitempty"`
	// Tags, if any, limit it to the machines that have one of them.
	Tags []string `json:"tags,omitempty"`
	// Internet is set when the next hop is the cloud's internet gateway.
	Internet bool `json:"internet,omitempty"`
}
