// Package cluster works out from the hosts' facts what each is for, and which connections they
// need. The collector probes those connections, and the detectors judge them.
package cluster

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/firewall"
)

// Cluster is the examined hosts, taken as one cluster. It is safe for concurrent use.
type Cluster struct {
	// Nodes are in the order of the hosts.
	Nodes []*Node
}

// Node is a host with its roles. One that was not entered has none.
type Node struct {
	evidence.Host
	Network evidence.Network
	// ControlPlane and Etcd are set where those run, or are set up to.
	ControlPlane, Etcd bool
	// Kubelet is set where one runs, or where a node that has yet to join has it installed.
	Kubelet bool
	// NeedsAPI is set on every node but a lone etcd member and a machine with no sign of Kubernetes or containers.
	NeedsAPI bool
	// Planned is set on a machine that has yet to be installed. Its roles are those that it is to have.
	Planned bool
	// Rules is the host's packet filter, which is empty if it was not collected.
	Rules func() *firewall.Rules

	needs func() *needs
}

// New derives the roles. Flows and rules are worked out when first asked for.
func New(hosts []evidence.Host) *Cluster {
	c := &Cluster{}
	for _, h := range hosts {
		n := &Node{Host: h, Network: evidence.HostNetwork.Get(h)}
		n.Rules = sync.OnceValue(func() *firewall.Rules { return firewall.Parse(evidence.HostFirewall.Get(h)) })
		n.needs = sync.OnceValue(func() *needs { return c.neededBy(n) })
		installed := evidence.HostIdentity.Get(h).Installed
		_, n.Etcd = evidence.HostEtcd.Of(h)
		n.ControlPlane = n.Runs("kube-apiserver", "k3s-server", "rke2-server")
		n.Kubelet = n.Runs("kubelet", "k3s-server", "k3s-agent", "rke2-server", "rke2-agent") || !n.ControlPlane && !n.Etcd &&
			slices.ContainsFunc(installed, func(name string) bool { return name == "kubelet" || name == "k3s" || name == "rke2" })
		// The operator's own machine may have Docker without being a node.
		n.NeedsAPI = n.ControlPlane || n.Kubelet || !n.Etcd && slices.ContainsFunc(installed, func(name string) bool { return name != "etcdctl" }) && h.Access.Transport != evidence.TransportLocal
		if plan, planned := evidence.HostPlan.Of(h); planned && h.Access.Entered {
			n.Planned, n.Etcd, n.ControlPlane, n.Kubelet, n.NeedsAPI = true, plan.Has(evidence.EtcdRole), plan.Has(evidence.ControlPlaneRole), true, true
		}
		c.Nodes = append(c.Nodes, n)
	}
	return c
}

// Runs reports whether one of the programs runs on the node, or is set up to.
func (n *Node) Runs(programs ...string) bool {
	_, found := n.Flags(programs...)
	return found
}

// Flags returns those of the first of the programs that runs on the node, or is set up to.
func (n *Node) Flags(programs ...string) (map[string]string, bool) {
	if program, ok := evidence.HostPrograms.Get(n.Host).Find(programs...); ok {
		return program.Flags, true
	}
	for _, name := range programs {
		if name == "k3s-server" {
			name = "k3s"
		}
		if unit := evidence.HostUnits.Get(n.Host)[name+".service"]; unit.Wanted() {
			return unit.Flags, true
		}
	}
	return nil, false
}

// Has reports whether a program is on the node's PATH.
func (n *Node) Has(program string) bool {
	return slices.Contains(evidence.HostIdentity.Get(n.Host).Installed, program)
}

// Distro is k3s, rke2 or rke, or else empty.
func (n *Node) Distro() string {
	switch {
	case n.Runs("k3s-server", "k3s-agent"):
		return "k3s"
	case n.Runs("rke2-server", "rke2-agent"):
		return "rke2"
	case evidence.HostInstall.Get(n.Host).Containers != nil:
		return "rke"
	}
	return ""
}

// Standalone reports whether the node has a kubelet of its own, as kubeadm sets up, which depends
// on the host's runtime and settings. The other distributions bring theirs.
func (n *Node) Standalone() bool {
	if n.Planned {
		return evidence.HostPlan.Get(n.Host).Profile.Base == "kubeadm"
	}
	return n.Has("kubelet") && n.Distro() == ""
}

// EtcdFolder is where the node's etcd has its data, or is to, if that is known.
func (n *Node) EtcdFolder() string {
	return cmp.Or(evidence.HostEtcd.Get(n.Host).Settings["data-dir"], evidence.HostPlan.Get(n.Host).Profile.EtcdFolder)
}

// KubeletFlag returns a flag of the kubelet, whether or not that runs.
func (n *Node) KubeletFlag(name string) string {
	flags, _ := n.Flags("kubelet")
	return cmp.Or(flags[name], evidence.HostKubelet.Get(n.Host).Flags[name])
}

// NodeName is the name under which the node registers.
func (n *Node) NodeName() string {
	flags, _ := n.Flags("k3s-server", "k3s-agent", "rke2-server", "rke2-agent")
	return strings.ToLower(cmp.Or(n.KubeletFlag("hostname-override"), flags["node-name"], evidence.HostIdentity.Get(n.Host).Hostname))
}

// AllEntered reports whether falter got into every host.
func (c *Cluster) AllEntered() bool {
	return !slices.ContainsFunc(c.Nodes, func(n *Node) bool { return !n.Access.Entered })
}

// Holder returns the node that the client reaches at the address, or nil.
func (c *Cluster) Holder(client *Node, addr netip.Addr) *Node {
	if client.Network.Holds(addr) {
		return client
	}
	for _, n := range c.Nodes {
		if n.Network.Holds(addr) || !n.Access.Entered && n.Access.Address == addr {
			return n
		}
	}
	return nil
}

// containerLinks are the prefixes of interfaces that carry pods' and containers' traffic, not nodes'.
var containerLinks = []string{"docker", "br-", "cni", "flannel", "cali", "cilium", "kube-", "vxlan", "tunl", "virbr", "nodelocal", "weave", "podman"}

// ContainerLink reports whether an interface is one of those.
func ContainerLink(name string) bool {
	return slices.ContainsFunc(containerLinks, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// Addresses returns those at which other machines may reach the node: IPv4, or IPv6 where it has none.
func (n *Node) Addresses() []netip.Addr {
	var four, six []netip.Addr
	for _, a := range n.Network.Addresses {
		switch addr := a.Prefix.Addr(); {
		case !addr.IsGlobalUnicast(), ContainerLink(a.Link):
		case addr.Is4():
			four = append(four, addr)
		default:
			six = append(six, addr)
		}
	}
	if four == nil {
		return six
	}
	return four
}

// portOr reads a port, and falls back on the usual one.
func portOr(text string, usual uint16) uint16 {
	if port, err := strconv.ParseUint(text, 10, 16); err == nil && port != 0 {
		return uint16(port)
	}
	return usual
}
