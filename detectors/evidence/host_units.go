package evidence

// HostUnits is the state of the systemd units that matter to a cluster, where they are installed.
var HostUnits = newFact[Units]("units")

// Units are keyed by their full names, such as kubelet.service.
type Units map[string]Unit

// Unit is a systemd unit's state, in systemd's words.
type Unit struct {
	Load      string `json:"load"`                // loaded, masked
	Active    string `json:"active"`              // active, inactive, activating, failed
	Sub       string `json:"sub,omitempty"`       // running, dead, auto-restart
	FileState string `json:"fileState,omitempty"` // enabled, disabled, masked, static
	Result    string `json:"result,omitempty"`    // success, exit-code, start-limit-hit
	Restarts  int    `json:"restarts,omitempty"`
	// Flags are those of its ExecStart, as in Program.
	Flags map[string]string `json:"flags,omitempty"`
}

// Wanted reports whether the unit runs, tries to, or would at the next boot.
func (u Unit) Wanted() bool {
	return u.FileState == "enabled" || u.Active != "" && u.Active != "inactive"
}
