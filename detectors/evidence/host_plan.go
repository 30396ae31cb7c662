package evidence

import "slices"

var (
	// HostPlan is set on a machine that is examined before an install.
	HostPlan = newFact[Plan]("plan")
	// HostEchoes is the UDP packets sent from such a machine. One that came back is DialOpen.
	HostEchoes = newFact[Dials]("echoes")
)

// Role is a job of a node.
type Role string

// The roles.
const (
	EtcdRole         Role = "etcd"
	ControlPlaneRole Role = "controlplane"
	WorkerRole       Role = "worker"
)

// Roles lists them all.
func Roles() []Role { return []Role{EtcdRole, ControlPlaneRole, WorkerRole} }

// Plan is what a machine is to become.
type Plan struct {
	Profile Profile `json:"profile"`
	Roles   []Role  `json:"roles"`
	// Endpoint is the host and port by which nodes are to reach the API server, if that is known.
	Endpoint string `json:"endpoint,omitempty"`
}

// Has reports whether the machine is to have one of the roles. No role stands for any.
func (p Plan) Has(roles ...Role) bool {
	return len(p.Roles) > 0 && len(roles) == 0 || slices.ContainsFunc(roles, func(r Role) bool { return slices.Contains(p.Roles, r) })
}

// Profile is what an installer needs of its machines.
type Profile struct {
	// Base is kubeadm, rke, rke2 or k3s.
	Base  string       `json:"base"`
	Ports []NeededPort `json:"ports,omitempty"`
	// EtcdFolder is where etcd will keep its data, and SyncMillis how long a sync may take there.
	EtcdFolder string `json:"etcdFolder,omitempty"`
	SyncMillis int    `json:"syncMillis,omitempty"`
	// Minimum holds each role's least size.
	Minimum map[Role]Size `json:"minimum,omitempty"`
}

// NeededPort is a port on the machines of some roles that those of others must reach. No role stands for all.
type NeededPort struct {
	Port uint16 `json:"port"`
	// Protocol is tcp or udp.
	Protocol string `json:"protocol,omitempty"`
	From     []Role `json:"from,omitempty"`
	To       []Role `json:"to,omitempty"`
	// For says what it serves, in words that fit a sentence.
	For string `json:"for,omitempty"`
}

// Size is that of a machine.
type Size struct {
	CPUs      int   `json:"cpus,omitempty"`
	MemoryMiB int64 `json:"memoryMiB,omitempty"`
	// DiskMiB is the free space in /var/lib.
	DiskMiB int64 `json:"diskMiB,omitempty"`
}

// Least is the size that the machine needs for all its roles.
func (p Plan) Least() (least Size) {
	for _, role := range p.Roles {
		size := p.Profile.Minimum[role]
		least = Size{max(least.CPUs, size.CPUs), max(least.MemoryMiB, size.MemoryMiB), max(least.DiskMiB, size.DiskMiB)}
	}
	return least
}
