package evidence

var (
	// HostRefusals is the logins from the operator's address that sshd has refused of late, and not accepted since.
	HostRefusals = newFact[[]RefusedLogin]("refusedLogins")
	// HostCloudInit is what cloud-init did at this boot.
	HostCloudInit = newFact[CloudInit]("cloudInit")
)

// RefusedLogin is the last refusal of one user.
type RefusedLogin struct {
	User string `json:"user"`
	// Unknown is set when the host has no such user.
	Unknown bool   `json:"unknown,omitempty"`
	Line    string `json:"line"`
}

// CloudInit is the state of a guest's cloud-init.
type CloudInit struct {
	Installed bool `json:"installed"`
	// Seed is where NoCloud data waits for it: a folder, or a volume labelled cidata.
	Seed string `json:"seed,omitempty"`
	// DisabledBy is the file or the kernel argument that turns it off.
	DisabledBy string `json:"disabledBy,omitempty"`
	// Sources is its last datasource_list, with the file that sets it.
	Sources string `json:"sources,omitempty"`
	// Running is set while it has started and not finished; Used names the data source of a run that has.
	Running bool   `json:"running,omitempty"`
	Used    string `json:"used,omitempty"`
}
