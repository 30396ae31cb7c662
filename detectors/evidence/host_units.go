package evidence

import (
	"strings"
	"time"
)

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
	// Queued is set while systemd has a job for it, as at boot.
	Queued bool `json:"queued,omitempty"`
	// Changed is the machine's uptime when its state last changed.
	Changed time.Duration `json:"changed,omitempty"`
	// MaxTasks and MaxFiles are its limits, or 0 for none.
	Tasks    int `json:"tasks,omitempty"`
	MaxTasks int `json:"maxTasks,omitempty"`
	MaxFiles int `json:"maxFiles,omitempty"`
	// Flags are those of its ExecStart, as in Program.
	Flags map[string]string `json:"flags,omitempty"`
}

// Wanted reports whether the unit runs, tries to, or would at the next boot.
func (u Unit) Wanted() bool {
	return u.FileState == "enabled" || u.Active != "" && u.Active != "inactive"
}

// Failing reports whether the unit's last run ended badly.
func (u Unit) Failing() bool { return u.Active == "failed" || strings.HasPrefix(u.Sub, "auto-restart") }

// Starting reports whether the unit is on its way up for the first time.
func (u Unit) Starting() bool {
	return (u.Queued || u.Active == "activating") && !u.Failing() && u.Restarts == 0
}

// Stopped reports whether the unit was told to end, however it took that.
func (u Unit) Stopped() bool {
	return u.Load == "masked" || u.Active == "inactive" || u.Active == "failed" && (u.Result == "timeout" || u.Result == "signal")
}

// ComesBack reports whether the unit runs, or will be started again.
func (u Unit) ComesBack() bool {
	return u.Wanted() && (u.FileState == "enabled" || u.Active != "failed")
}
