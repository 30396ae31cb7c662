package cluster

import (
	"net/netip"
	"slices"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/firewall"
)

// Service is what a flow is for, in words that fit a sentence.
type Service string

// The services that a cluster needs.
const (
	API        Service = "the API server"
	Supervisor Service = "the RKE2 supervisor"
	EtcdClient Service = "etcd"
	EtcdPeer   Service = "etcd's peer port"
	Kubelet    Service = "the kubelet"
	Overlay    Service = "the pod network's tunnel"
	SSH        Service = "SSH"
)

// The usual ports.
const (
	APIPort        = 6443
	SupervisorPort = 9345
	KubeletPort    = 10250
	SSHPort        = 22
)

// PortOwners names the programs that may hold each of a cluster's TCP ports, as the kernel shortens their names.
var PortOwners = map[uint16][]string{
	2379: {"etcd"}, 2380: {"etcd"}, 2381: {"etcd"}, APIPort: {"kube-apiserver"}, SupervisorPort: {"rke2"},
	10248: {"kubelet"}, KubeletPort: {"kubelet"}, 10257: {"kube-controller"}, 10259: {"kube-scheduler"},
}

// clientPort stands for a connection's source port. It is ephemeral on every system.
const clientPort = 51234

// Flow is a connection that the cluster needs.
type Flow struct {
	Service  Service
	Protocol string
	// Client or Server is nil for a machine that was not examined.
	Client, Server *Node
	// From is zero where the client may be any machine.
	From netip.Addr
	To   netip.AddrPort
	// Stops are the rules in its way, on both machines and in both directions.
	Stops []Stop
}

// Stop is a block, and the node that has it.
type Stop struct {
	Node *Node
	firewall.Block
}

// Blocked reports whether the rules leave no doubt that the flow is stopped.
func (f Flow) Blocked() bool {
	return slices.ContainsFunc(f.Stops, func(s Stop) bool { return s.Certain })
}

// FlowsFrom returns the connections that the node must be able to open. Those for which it has no route are left out.
func (c *Cluster) FlowsFrom(client *Node) []Flow { return client.needs().flows }

// Unrouted returns the connections that the node needs, and has no route for.
func (n *Node) Unrouted() []Flow { return n.needs().unrouted }

// APIServerNames returns the hosts and ports under which the node knows the API server or, where it
// has not got that far, those of the control planes.
func (c *Cluster) APIServerNames(client *Node) []string {
	var names []string
	for _, endpoint := range evidence.HostEndpoints.Get(client.Host) {
		if !endpoint.ForPeople() {
			names = append(names, endpoint.HostPort())
		}
	}
	for _, flow := range c.FlowsFrom(client) {
		if flow.Service == API && names == nil {
			names = append(names, flow.To.String())
		}
	}
	return slices.Compact(names)
}

// FromOutside returns the TCP flow to a node from a machine that was not examined.
func FromOutside(service Service, from netip.Addr, server *Node, port uint16) (Flow, bool) {
	addresses := server.Addresses()
	if route, ok := server.Network.RouteTo(from); ok {
		addresses = []netip.Addr{route.Source}
	}
	if len(addresses) == 0 {
		return Flow{}, false
	}
	return Flow{Service: service, Protocol: "tcp", Server: server, From: from, To: netip.AddrPortFrom(addresses[0], port)}.traced(), true
}

// traced takes the first packet and its reply through both machines' rules.
func (f Flow) traced() Flow {
	from := netip.AddrPortFrom(f.From, clientPort)
	pass := func(n *Node, peer netip.Addr, p firewall.Packet) {
		if n == nil || p.Reply && f.Protocol != "tcp" {
			return
		}
		p.Protocol, p.Link = f.Protocol, n.linkTo(peer, f.To.Addr())
		for _, block := range n.Rules().Blocks(p) {
			f.Stops = append(f.Stops, Stop{n, block})
		}
	}
	pass(f.Client, f.To.Addr(), firewall.Packet{From: from, To: f.To, Outbound: true})
	pass(f.Server, f.From, firewall.Packet{From: from, To: f.To})
	pass(f.Server, f.From, firewall.Packet{From: f.To, To: from, Reply: true, Outbound: true})
	pass(f.Client, f.To.Addr(), firewall.Packet{From: f.To, To: from, Reply: true})
	return f
}

// linkTo returns the interface that leads to the peer or, with no route to it, the one that has the node's own address.
func (n *Node) linkTo(peer, own netip.Addr) string {
	if route, ok := n.Network.RouteTo(peer); ok {
		return route.Link
	}
	for _, a := range n.Network.Addresses {
		if a.Prefix.Addr() == own {
			return a.Link
		}
	}
	return ""
}
