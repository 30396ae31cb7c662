package cluster

import (
	"cmp"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
)

// needs gathers the flows of one client.
type needs struct {
	*Cluster
	client          *Node
	flows, unrouted []Flow
}

func (c *Cluster) neededBy(client *Node) *needs {
	n := &needs{Cluster: c, client: client}
	if client.Planned {
		n.planned()
		return n
	}
	n.api()
	n.etcd()
	for _, server := range c.Nodes {
		if client.ControlPlane && server.Kubelet {
			flags, _ := server.Flags("kubelet")
			n.addAt(Kubelet, "tcp", server, server.nodeIP(), portOr(flags["port"], KubeletPort))
		}
		for _, port := range client.tunnelPorts() {
			if server != client && slices.Contains(server.tunnelPorts(), port) {
				n.addAt(Overlay, "udp", server, server.nodeIP(), port)
			}
		}
	}
	return n
}

// planned adds the ports of the profile, between every two machines that have their roles.
func (n *needs) planned() {
	plan := evidence.HostPlan.Get(n.client.Host)
	for _, port := range plan.Profile.Ports {
		for _, server := range n.Nodes {
			if server != n.client && plan.Has(port.From...) && evidence.HostPlan.Get(server.Host).Has(port.To...) {
				n.addAt(Service(port.For), port.Protocol, server, "", port.Port)
			}
		}
	}
}

// api adds the servers that the node is set up to dial or, where it has not got that far, every control plane.
func (n *needs) api() {
	if !n.client.NeedsAPI {
		return
	}
	configured := map[Service]bool{}
	for _, endpoint := range evidence.HostEndpoints.Get(n.client.Host) {
		if endpoint.ForPeople() {
			continue
		}
		service := API
		if endpoint.Port == SupervisorPort {
			service = Supervisor
		}
		// A worker's loopback endpoint is a balancer over every control plane.
		if !endpoint.Address.IsLoopback() || n.client.ControlPlane {
			configured[service] = true
			n.add(service, netip.AddrPortFrom(endpoint.Address, endpoint.Port))
		}
	}
	for _, server := range n.Nodes {
		flags, serves := server.Flags("kube-apiserver", "k3s-server", "rke2-server")
		advertised := cmp.Or(flags["advertise-address"], server.nodeIP())
		if serves && !configured[API] {
			n.addAt(API, "tcp", server, advertised, portOr(cmp.Or(flags["secure-port"], flags["https-listen-port"]), APIPort))
		}
		if server.Runs("rke2-server") && !configured[Supervisor] && server != n.client {
			n.addAt(Supervisor, "tcp", server, advertised, SupervisorPort)
		}
	}
}

func (n *needs) etcd() {
	flags, _ := n.client.Flags("kube-apiserver")
	for _, to := range n.addresses(flags["etcd-servers"]) {
		n.add(EtcdClient, to)
	}
	if own := evidence.HostEtcd.Get(n.client.Host); !n.client.Etcd || own.Isolated {
		return
	}
	for _, peer := range n.Nodes {
		member := evidence.HostEtcd.Get(peer.Host)
		for _, to := range n.addresses(member.Settings["initial-advertise-peer-urls"]) {
			if peer != n.client && !member.Isolated && !to.Addr().IsLoopback() {
				n.add(EtcdPeer, to)
			}
		}
	}
}

// addresses reads a list of URLs. A name counts only if it is an examined host's.
func (n *needs) addresses(urls string) []netip.AddrPort {
	var found []netip.AddrPort
	for text := range strings.SplitSeq(urls, ",") {
		u, err := url.Parse(text)
		if err != nil || portOr(u.Port(), 0) == 0 {
			continue
		}
		addr, _ := netip.ParseAddr(strings.Replace(u.Hostname(), "localhost", "127.0.0.1", 1))
		for _, node := range n.Nodes {
			if own := node.Addresses(); !addr.IsValid() && len(own) == 1 && evidence.HostIdentity.Get(node.Host).Hostname == u.Hostname() {
				addr = own[0]
			}
		}
		if addr.IsValid() {
			found = append(found, netip.AddrPortFrom(addr, portOr(u.Port(), 0)))
		}
	}
	return found
}

// add adds a TCP flow to an address that is set in the configuration.
func (n *needs) add(service Service, to netip.AddrPort) {
	if flow, ok := n.flow(service, "tcp", to); ok {
		n.keep(flow)
	} else if to.Addr().IsValid() {
		n.unrouted = append(n.unrouted, Flow{Service: service, Protocol: "tcp", Client: n.client, Server: n.Holder(n.client, to.Addr()), To: to})
	}
}

// addAt adds a flow to a server. Where its configuration names no address, any of its addresses
// that the rules let through will do: a firewall may rightly close a public interface.
func (n *needs) addAt(service Service, protocol string, server *Node, configured string, port uint16) {
	addresses := server.Addresses()
	first, _, _ := strings.Cut(configured, ",")
	if addr, err := netip.ParseAddr(first); err == nil && !addr.IsUnspecified() {
		addresses = []netip.Addr{addr}
	}
	var options []Flow
	for _, addr := range addresses {
		if flow, ok := n.flow(service, protocol, netip.AddrPortFrom(addr, port)); ok && (flow.Server != n.client || server == n.client) {
			options = append(options, flow)
		}
	}
	if len(options) > 0 {
		n.keep(slices.MinFunc(options, func(a, b Flow) int { return cmp.Compare(a.unlikeliness(), b.unlikeliness()) }))
	} else if len(addresses) > 0 && !n.client.Network.Holds(addresses[0]) {
		n.unrouted = append(n.unrouted, Flow{Service: service, Protocol: protocol, Client: n.client, Server: server, To: netip.AddrPortFrom(addresses[0], port)})
	}
}

// unlikeliness ranks the ways to one server: open before blocked, and on the client's own subnet before routed.
func (f Flow) unlikeliness() (rank int) {
	if route, _ := f.Client.Network.RouteTo(f.To.Addr()); route.Gateway.IsValid() {
		rank++
	}
	if f.Blocked() {
		rank += 2
	}
	return rank
}

func (n *needs) flow(service Service, protocol string, to netip.AddrPort) (Flow, bool) {
	route, ok := n.client.Network.RouteTo(to.Addr())
	if !ok {
		return Flow{}, false
	}
	flow := Flow{Service: service, Protocol: protocol, Client: n.client, Server: n.Holder(n.client, to.Addr()), From: route.Source, To: to}
	return flow.traced(), true
}

func (n *needs) keep(flow Flow) {
	if !slices.ContainsFunc(n.flows, func(f Flow) bool { return f.To == flow.To && f.Protocol == flow.Protocol }) {
		n.flows = append(n.flows, flow)
	}
}

func (n *Node) nodeIP() string {
	flags, _ := n.Flags("kubelet", "k3s-server", "k3s-agent")
	return flags["node-ip"]
}

// tunnelPorts returns the UDP ports of the overlays that are up on the node.
func (n *Node) tunnelPorts() []uint16 {
	var ports []uint16
	for _, link := range n.Network.Links {
		if link.Up && link.TunnelPort != 0 && !slices.Contains(ports, link.TunnelPort) {
			ports = append(ports, link.TunnelPort)
		}
	}
	return ports
}
