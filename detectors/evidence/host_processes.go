package evidence

var (
	// HostProcesses is the cluster's programs, and those that hold its ports, by process id.
	HostProcesses = newFact[map[int]Process]("processes")
	// HostUsage is how much root's processes use of the kernel's tables.
	HostUsage = newFact[Usage]("usage")
)

// Process is the state of one running program.
type Process struct {
	// Unit is the systemd service that it belongs to, if any.
	Unit string `json:"unit,omitempty"`
	// Frozen is set when a signal has stopped it.
	Frozen    bool `json:"frozen,omitempty"`
	OpenFiles int  `json:"openFiles,omitempty"`
	MaxFiles  int  `json:"maxFiles,omitempty"`
}

// Usage is what counts against the kernel's limits.
type Usage struct {
	InotifyInstances int64 `json:"inotifyInstances"`
	InotifyWatches   int64 `json:"inotifyWatches"`
	Threads          int64 `json:"threads"`
}
