package evidence

import (
	"net/netip"
	"slices"
)

// HostListeners is the sockets that wait for traffic on a host.
var HostListeners = newFact[Listeners]("listeners")

// Listeners is a host's listening sockets.
type Listeners []Listener

// Listener is one listening socket.
type Listener struct {
	Protocol string         `json:"protocol"`
	Address  netip.AddrPort `json:"address"`
	// Queued counts the connections that the program has not accepted yet.
	Queued int `json:"queued,omitempty"`
	// Process and PID are empty when the socket is the kernel's, or another user's and falter is not root.
	Process string `json:"process,omitempty"`
	PID     int    `json:"pid,omitempty"`
}

// Accepting returns the TCP listener that a connection to the address reaches.
func (ls Listeners) Accepting(to netip.AddrPort) (Listener, bool) {
	for _, l := range ls {
		if bound := l.Address.Addr(); l.Protocol == "tcp" && l.Address.Port() == to.Port() && (bound.IsUnspecified() || bound == to.Addr()) {
			return l, true
		}
	}
	return Listener{}, false
}

// OnPort reports whether anything listens on the TCP port, at any address.
func (ls Listeners) OnPort(port uint16) bool {
	return slices.ContainsFunc(ls, func(l Listener) bool { return l.Protocol == "tcp" && l.Address.Port() == port })
}
