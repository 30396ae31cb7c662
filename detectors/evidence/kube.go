package evidence

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Kube is what one API server says about its cluster.
type Kube struct {
	// Source is the kubeconfig's file, or the host that was asked.
	Source string     `json:"source"`
	Nodes  []KubeNode `json:"nodes,omitempty"`
	// Pending is the pods that do not run yet. Pods keep only what decides where they fit and why they wait.
	Pending []corev1.Pod `json:"pending,omitempty"`
	// Daemons is the pods that DaemonSets put on new nodes, trimmed likewise.
	Daemons []corev1.Pod `json:"daemons,omitempty"`
	// Tokens is nil when the bootstrap tokens were not listed.
	Tokens *[]BootstrapToken `json:"bootstrapIDs,omitempty"`
	// Managed is the other clusters that Rancher or Cluster API provisions from this one, and that are not ready.
	Managed []ManagedCluster `json:"managed,omitempty"`
}

// KubeNode is a registered node.
type KubeNode struct {
	Name      string            `json:"name"`
	Addresses []string          `json:"addresses,omitempty"`
	Labels    map[string]string `json:"labels,omitempty"`
	Taints    []Taint           `json:"taints,omitempty"`
	// Allocatable is as in MachineShape.
	Allocatable map[string]int64 `json:"allocatable,omitempty"`
	Version     string           `json:"version,omitempty"`
	Ready       bool             `json:"ready"`
	// Since is when Ready last changed, and Message what the kubelet or the node controller said of it.
	Since   time.Time `json:"since,omitzero"`
	Message string    `json:"message,omitempty"`
	// Pressures names the other conditions that hold, such as DiskPressure.
	Pressures []string `json:"pressures,omitempty"`
}

// BootstrapToken is the public part of a token with which nodes join.
type BootstrapToken struct {
	ID string `json:"id"`
	// Expires is zero for one that does not.
	Expires time.Time `json:"expires,omitzero"`
}

// ManagedCluster is a cluster that a management cluster is still working on.
type ManagedCluster struct {
	// Name holds its namespace too.
	Name      string    `json:"name"`
	CreatedAt time.Time `json:"createdAt,omitzero"`
	// Custom is set when people register its machines by hand, so that no others are on their way.
	Custom   bool             `json:"custom,omitempty"`
	Problems []string         `json:"problems,omitempty"`
	Machines []ManagedMachine `json:"machines,omitempty"`
	// PoolRoles are those of the machines that it is set to create.
	PoolRoles []string `json:"poolRoles,omitempty"`
}

// ManagedMachine is one machine of a ManagedCluster.
type ManagedMachine struct {
	Name string `json:"name"`
	// Roles are etcd, controlplane and worker.
	Roles     []string `json:"roles,omitempty"`
	Addresses []string `json:"addresses,omitempty"`
	// Node is empty until it has registered.
	Node     string   `json:"node,omitempty"`
	Problems []string `json:"problems,omitempty"`
}

// Amount is a quantity in the unit of MachineShape.Allocatable.
func Amount(name corev1.ResourceName, quantity resource.Quantity) int64 {
	if name == corev1.ResourceCPU {
		return quantity.MilliValue()
	}
	return quantity.Value()
}
