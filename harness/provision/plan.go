// Package provision brings a cluster up over SSH, step by step, as real installers do.
// It runs on the lab's operator node, and what it prints is the provisioner's log.
package provision

import (
	"net/netip"
	"slices"
	"time"

	"github.com/falterlab/falter/harness/cloud"
)

// Files on the operator node.
const (
	LogPath        = "/var/log/provision.log"
	KubeconfigPath = "/root/.kube/config"
	IdentityPath   = "/root/.ssh/id_ed25519"
	KnownHostsPath = "/root/.ssh/known_hosts"
)

// Role is a job of a node.
type Role string

// The roles.
const (
	Etcd         Role = "etcd"
	ControlPlane Role = "controlplane"
	Worker       Role = "worker"
)

// Layout is how etcd and the control plane run.
type Layout string

// The layouts.
const (
	Units      Layout = "units"       // systemd units, made from kubeadm's manifests; the default
	StaticPods Layout = "static-pods" // as a whole `kubeadm init` leaves them
)

// Plan is the cluster to build.
type Plan struct {
	Kubernetes string
	Layout     Layout
	Nodes      []Node
	// Cloud is the emulated cloud, if the lab has one. Managed names its machines that have started their kubelets.
	Cloud   *cloud.Spec
	Managed []string
	// Token is the bootstrap token with which workers join.
	Token string
	// Started is when the lab was built. A node that has not reported since is not Ready.
	Started time.Time
	// Restored is set when the server has booted from saved state.
	Restored bool
	// Eager lets workers join while a restored server is still starting. No fault may be due then.
	Eager bool
	// Impatient is set while faults are expected to fail the provisioning.
	Impatient bool
	// Stalls are the waits that they make endless, where that is known.
	Stalls []Wait
}

// Node is one machine of a Plan.
type Node struct {
	Name    string
	Address netip.Addr
	Roles   []Role
	// User is whom the provisioner logs in as, and then uses sudo. Default: root.
	User string
}

// Has reports whether the node has a role.
func (n Node) Has(role Role) bool { return slices.Contains(n.Roles, role) }

// isServer reports whether the node is set up by `kubeadm init`'s phases rather than by a join.
func (n Node) isServer() bool { return n.Has(Etcd) || n.Has(ControlPlane) }

func (p Plan) where(keep func(Node) bool) []Node {
	return slices.DeleteFunc(slices.Clone(p.Nodes), func(n Node) bool { return !keep(n) })
}

func (p Plan) with(role Role) []Node { return p.where(func(n Node) bool { return n.Has(role) }) }

// endpoint is the name and port at which nodes reach the API server.
func (p Plan) endpoint() string { return p.with(ControlPlane)[0].Name + ":6443" }
