package evidence

import (
	"net/netip"
	"slices"
)

// HostNetwork is a host's interfaces, addresses and main routing table.
var HostNetwork = newFact[Network]("network")

// Network is how a host is attached to others.
type Network struct {
	Links     []Link    `json:"links,omitempty"`
	Addresses []Address `json:"addresses,omitempty"`
	Routes    []Route   `json:"routes,omitempty"`
}

// Link is a network interface.
type Link struct {
	Name string `json:"name"`
	Up   bool   `json:"up"`
	MTU  int    `json:"mtu"`
	MAC  string `json:"mac,omitempty"`
	// TunnelPort is the UDP port of a VXLAN or Geneve interface.
	TunnelPort uint16 `json:"tunnelPort,omitempty"`
}

// Address is an address of an interface, with the length of its subnet.
type Address struct {
	Link   string       `json:"link"`
	Prefix netip.Prefix `json:"prefix"`
}

// Route is an entry of the main routing table.
type Route struct {
	To netip.Prefix `json:"to"`
	// Type is empty for a route that delivers, or else blackhole, unreachable, prohibit or throw.
	Type    string     `json:"type,omitempty"`
	Gateway netip.Addr `json:"gateway,omitzero"`
	Link    string     `json:"link,omitempty"`
	Source  netip.Addr `json:"source,omitzero"`
	Metric  int        `json:"metric,omitempty"`
}

// Holds reports whether the address is the host's own.
func (n Network) Holds(addr netip.Addr) bool {
	return addr.IsLoopback() || slices.ContainsFunc(n.Addresses, func(a Address) bool { return a.Prefix.Addr() == addr })
}

// RouteTo returns the route that packets to the address take, with its Source filled in.
// It reports false when no route delivers them.
func (n Network) RouteTo(addr netip.Addr) (Route, bool) {
	if n.Holds(addr) {
		return Route{Link: "lo", Source: addr}, true
	}
	var best Route
	for _, r := range n.Routes {
		longer := r.To.Bits() - best.To.Bits()
		if r.To.Contains(addr) && (longer > 0 || longer == 0 && r.Metric < best.Metric) {
			best = r
		}
	}
	for _, a := range n.Addresses {
		if own := a.Prefix.Addr(); !best.Source.IsValid() && a.Link == best.Link && own.Is4() == addr.Is4() && own.IsGlobalUnicast() {
			best.Source = own
		}
	}
	return best, best.To.IsValid() && best.Type == ""
}
