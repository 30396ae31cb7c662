package evidence

import (
	"net/netip"
	"time"
)

var (
	// HostDials is the TCP connections tried from a host.
	HostDials = newFact[Dials]("dials")
	// OperatorDials is the TCP connections tried from the operator's machine to a host that could not be entered.
	OperatorDials = newFact[Dials]("operatorDials")
	// HostAPIAnswers is what the API servers that a host needs said to an anonymous request from it.
	HostAPIAnswers = newFact[[]APIAnswer]("apiAnswers")
)

// Dials is the connections tried from one machine.
type Dials []Dial

// Dial is one attempt at a TCP connection.
type Dial struct {
	To     netip.AddrPort `json:"to"`
	Result DialResult     `json:"result"`
	// Waited is how long a silence lasted.
	Waited time.Duration `json:"waited,omitempty"`
}

// DialResult is how a connection attempt ended.
type DialResult string

// The ends of a connection attempt. A TCP reset and an ICMP port-unreachable both read as
// "connection refused"; DialRefused stands where the two were not told apart.
const (
	DialOpen        DialResult = "open"
	DialReset       DialResult = "reset"
	DialRejected    DialResult = "rejected" // by ICMP port-unreachable
	DialRefused     DialResult = "refused"
	DialUnreachable DialResult = "unreachable" // by other ICMP, or for want of a neighbour or route
	DialSilent      DialResult = "silent"
)

// To returns the attempt at the address. Its Result is empty if there was none.
func (ds Dials) To(addr netip.AddrPort) Dial {
	for _, d := range ds {
		if d.To == addr {
			return d
		}
	}
	return Dial{To: addr}
}

// APIAnswer is the outcome of one HTTPS request for /version.
type APIAnswer struct {
	To netip.AddrPort `json:"to"`
	// Status is the HTTP status, or 0 if none came.
	Status int `json:"status"`
	// Version and Certificate are the server's, where it shows them.
	Version     string      `json:"version,omitempty"`
	Certificate Certificate `json:"certificate,omitzero"`
}
