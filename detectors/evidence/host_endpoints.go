package evidence

import (
	"net"
	"net/netip"
	"path"
	"strconv"
)

// HostEndpoints is the API servers and supervisors that a host is set up to dial.
var HostEndpoints = newFact[[]Endpoint]("endpoints")

// Endpoint is the server of a node's kubeconfig or agent configuration.
type Endpoint struct {
	File string `json:"file"`
	Host string `json:"host"`
	Port uint16 `json:"port"`
	// Address is what Host resolves to on the node; it is zero when it does not resolve.
	Address netip.Addr `json:"address,omitzero"`
	// Listed is set when /etc/hosts names Host.
	Listed bool `json:"listed,omitempty"`
	// TokenID is the public part of the bootstrap token that the file holds.
	TokenID string `json:"tokenID,omitempty"`
}

// HostPort is the endpoint as a URL has it.
func (e Endpoint) HostPort() string { return net.JoinHostPort(e.Host, strconv.Itoa(int(e.Port))) }

// ForPeople reports whether it is that of a kubeconfig which no program of the node uses.
func (e Endpoint) ForPeople() bool { return path.Base(e.File) == "admin.conf" }
