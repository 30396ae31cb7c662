package evidence

import (
	"net/netip"
	"time"
)

// NodeGroup is a set of like machines that the cloud keeps at a size: a node pool,
// an Auto Scaling group, or the clones of one template.
type NodeGroup struct {
	Name  string       `json:"name"`
	Zones []string     `json:"zones,omitempty"`
	Shape MachineShape `json:"shape"`
	Spot  bool         `json:"spot,omitempty"`
	// Labels and Taints are those of a new node, the ones that the cloud adds included.
	Labels map[string]string `json:"labels,omitempty"`
	Taints []Taint           `json:"taints,omitempty"`

	// Size is nil when the machines could not be listed; then Machines says nothing.
	Size *GroupSize `json:"size,omitempty"`
	// Autoscaling is nil for a group of fixed size.
	Autoscaling *SizeRange `json:"autoscaling,omitempty"`
	// Machines are those that exist, whether or not they have become nodes.
	Machines     []Machine     `json:"machines,omitempty"`
	LaunchErrors []LaunchError `json:"launchErrors,omitempty"`
	// JoinFailure is the cloud's own statement that nodes have failed to register.
	JoinFailure string `json:"joinFailure,omitempty"`

	// Identity is the name of the Identity that the machines run as.
	Identity string `json:"identity,omitempty"`
	// QuotaUse is how much one machine takes of each Quota, by ID.
	QuotaUse map[string]float64 `json:"quotaUse,omitempty"`
	// Needs are the connections without which a machine cannot become a node.
	Needs []Flow `json:"needs,omitempty"`
}

// GroupSize is how many machines a group should have now, over all its zones.
type GroupSize struct {
	Target int `json:"target"`
}

// SizeRange bounds an autoscaled group, over all its zones.
type SizeRange struct {
	Min int `json:"min"`
	Max int `json:"max"`
}

// Missing is how many machines the group should have and has not; 0 when that is unknown.
func (g NodeGroup) Missing() int {
	if g.Size == nil {
		return 0
	}
	return max(0, g.Size.Target-len(g.Machines))
}

// MachineShape is what each machine of a group is made of. A zero figure is unknown.
type MachineShape struct {
	Type        string `json:"type"`
	CPUs        int64  `json:"cpus,omitempty"`
	MemoryBytes int64  `json:"memoryBytes,omitempty"`
	// Allocatable is the most that a new node offers to pods, by Kubernetes resource name:
	// "cpu" in thousandths, "memory" in bytes, "pods" and devices as counts.
	Allocatable map[string]int64 `json:"allocatable,omitempty"`
}

// Taint is a node's taint, with the effect spelled as Kubernetes spells it.
type Taint struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Effect string `json:"effect"`
}

// Machine is one virtual machine.
type Machine struct {
	Name      string    `json:"name"`
	Zone      string    `json:"zone,omitempty"`
	CreatedAt time.Time `json:"createdAt,omitzero"`
	Running   bool      `json:"running"`
	// Subnet is the ID of the Subnet that Address belongs to.
	Subnet  string     `json:"subnet,omitempty"`
	Address netip.Addr `json:"address,omitzero"`
	// Public is set when it also has an address on the internet.
	Public bool `json:"public,omitempty"`
	// Tags are what firewall rules and routes select it by: network tags, security groups, its identity.
	Tags []string `json:"tags,omitempty"`
}
