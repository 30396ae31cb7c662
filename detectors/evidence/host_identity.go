package evidence

import (
	"net/netip"
	"time"
)

// HostIdentity says which machine a host is.
var HostIdentity = newFact[System]("identity")

// System is a machine's own account of itself.
type System struct {
	Hostname string        `json:"hostname"`
	OS       string        `json:"os,omitempty"`
	Kernel   string        `json:"kernel,omitempty"`
	Uptime   time.Duration `json:"uptime,omitempty"`
	// Operator is the address that the host saw falter's SSH connection come from.
	Operator netip.Addr `json:"operator,omitzero"`
	// Installed lists the Kubernetes programs on the host's PATH.
	Installed []string `json:"installed,omitempty"`
}
