package evidence

import "time"

var (
	// HostMachine is a host's size, and what its kernel offers.
	HostMachine = newFact[Machinery]("machine")
	// HostClock is a host's time against that of the operator's machine.
	HostClock = newFact[Clock]("clock")
	// HostDisks is the file systems that hold a node's data.
	HostDisks = newFact[[]Disk]("disks")
)

// Machinery is what a kubelet asks of a machine.
type Machinery struct {
	CPUs        int   `json:"cpus"`
	MemoryBytes int64 `json:"memoryBytes"`
	// Swap names the swap areas in use.
	Swap []string `json:"swap,omitempty"`
	// Sysctls holds those that a cluster depends on and this kernel has, by their dotted names.
	Sysctls  map[string]int64 `json:"sysctls,omitempty"`
	CgroupV2 bool             `json:"cgroupV2,omitempty"`
	// Controllers are the cgroup controllers that are on.
	Controllers []string `json:"controllers,omitempty"`
	// Lacks names the kernel modules and the programs that a node needs, and this one cannot get.
	Lacks            []string `json:"lacks,omitempty"`
	SELinuxEnforcing bool     `json:"selinuxEnforcing,omitempty"`
}

// Clock bounds how far a host's clock is ahead; one that is behind has negative bounds.
type Clock struct {
	AtLeast time.Duration `json:"atLeast"`
	AtMost  time.Duration `json:"atMost"`
}

// Disk is the file system of one folder.
type Disk struct {
	Folder    string `json:"folder"`
	Mount     string `json:"mount"`
	Bytes     int64  `json:"bytes"`
	FreeBytes int64  `json:"freeBytes"`
	// Inodes is 0 where the file system has no fixed number.
	Inodes     int64 `json:"inodes,omitempty"`
	FreeInodes int64 `json:"freeInodes,omitempty"`
}
