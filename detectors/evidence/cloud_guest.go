package evidence

import (
	"net/netip"
	"time"
)

// VSphere is the provider of a Cloud that has only Guests.
const VSphere Provider = "vsphere"

// Guest is a virtual machine as its hypervisor sees it.
type Guest struct {
	Name     string    `json:"name"`
	On       bool      `json:"on"`
	BootedAt time.Time `json:"bootedAt,omitzero"`
	// HostName and Addresses are known only while the hypervisor's tools run in it.
	ToolsRunning      bool         `json:"toolsRunning"`
	HostName          string       `json:"hostName,omitempty"`
	Addresses         []netip.Addr `json:"addresses,omitempty"`
	Adapters          int          `json:"adapters"`
	ConnectedAdapters int          `json:"connectedAdapters"`
	// Seed is the ISO or the setting that holds data for cloud-init.
	Seed string `json:"seed,omitempty"`
}
