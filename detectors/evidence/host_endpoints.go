package evidence

import "net/netip"

// HostEndpoints is the API servers and supervisors that a host is set up to dial.
var HostEndpoints = newFact[[]Endpoint]("endpoints")

// Endpoint is the server of a node's kubeconfig or agent configuration.
type Endpoint struct {
	File string `json:"file"`
	Host string `json:"host"`
	Port uint16 `json:"port"`
	// Address is what Host resolves to on the node; it is zero when it does not resolve.
	Address netip.Addr `json:"address,omitzero"`
}
