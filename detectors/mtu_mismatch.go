package detectors

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

var _ = register(Detector{
	Cause: MTUMismatch,
	Page: Page{
		Title:      "Large packets are dropped on the way",
		What:       "A link on the path, often a VPN, a tunnel or an overlay, carries smaller packets than the node sends, and nothing tells the node so. Connections open, and then hang at the first large packet, which is usually the TLS certificate.",
		LookAlikes: "`TLS handshake timeout` also comes from an overloaded server or a proxy. It is the MTU when a small ping passes and a large one that may not be fragmented does not.",
		Fix:        "Lower the interface's MTU to what the path carries, and the network plugin's by its overhead again: 50 bytes for VXLAN, 80 for WireGuard.",
	},
	Explains:  brokenNetwork,
	Hides:     []Cause{RegistryUnreachable, EtcdSlowNetwork, EtcdQuorumLost, CNIMissing},
	Check:     onNode(failingNode, Inspects, "If the small ping passes and the large one does not, the path carries less than 1500 bytes.", "ping -c 2 -W 2 CONTROL_PLANE; ping -c 2 -W 2 -M do -s 1472 CONTROL_PLANE"),
	Local:     true,
	ClearedBy: provisioned,
	Messages: []Message{
		{Name: "kernel", Phrases: []string{"dropped over-mtu packet"}, Regexp: `(?P<link>[\w.-]+): dropped over-mtu packet: (?P<size>\d+) > (?P<mtu>\d+)`, Says: "{link} drops packets of {size} bytes, since its MTU is {mtu}"},
		{Name: "path", Phrases: []string{"Frag needed and DF set", "need to frag (mtu", "Packet too big: mtu"}, Regexp: `mtu ?=? ?(?P<mtu>\d+)`, Yields: true, Says: "A router on the path carries no more than {mtu} bytes"},
		{Name: "weave", Phrases: []string{"Dropping too big"}, Regexp: mayHold(`PMTU: (?P<mtu>\d+)`), Says: "Weave drops frames that are larger than the path's {mtu|MTU in} bytes"},
		{Name: "too-long", Phrases: []string{"message too long, mtu", "Fragmentation needed"}, Hint: true},
		statement("Packets, or an interface's MTU, are larger than the link allows",
			`mtu mismatch|mismatch`+gap+`\bmtu\b|invalid mtu|mtu`+gap+`(?:is too (?:small|large|big|high)|(?:greater|larger|bigger|higher) than|exceeds)|`+
				`(?:packet|frame)s?`+gap+`(?:exceeds?|(?:larger|bigger|greater) than|too (?:big|large|long))`+gap+`mtu`,
			"MTU").unless(`local error|EMSGSIZE|DEBU`),
	},
	Fix: steps(
		onNode(thisNode, Inspects, "Find the largest packet that the path carries.", "tracepath -n CONTROL_PLANE"),
		onNode(thisNode, Manual, "Lower the interface to it, and make that last. Set the network plugin's MTU lower by its overhead, and recreate the pods.", "ip link set dev INTERFACE mtu {mtu|1400}")),
	Live: largePacketsVanish,
})

// largePacketsVanish gives one finding, at the machine that the lossy paths have in common.
func largePacketsVanish(b *scene) Verdict {
	var pairs [][2]*cluster.Node
	var quotes []Quote
	carries, peerAddress := 0, map[*cluster.Node]netip.Addr{}
	for _, node := range b.known.Nodes {
		for _, path := range evidence.HostPaths.Get(node.Host) {
			if path.Lost == 0 {
				continue
			}
			peer := b.known.Holder(node, path.To)
			pairs, peerAddress[node] = append(pairs, [2]*cluster.Node{node, peer}), path.To
			carries = min(cmp.Or(carries, path.Carries), path.Carries)
			quotes = append(quotes, measured(node, "ping", "%s: packets of %d bytes vanish, with no ICMP error; those of %d come back", path.To, path.Lost, path.Carries)...)
			if route, ok := node.Network.RouteTo(path.To); ok && peer != nil && !peerAddress[peer].IsValid() {
				peerAddress[peer] = route.Source
				if own := node.Addresses(); !route.Source.IsValid() && len(own) > 0 {
					peerAddress[peer] = own[0]
				}
			}
		}
	}
	if pairs == nil {
		return Verdict{}
	}
	node := commonEnd(b, pairs)
	f := Finding{Node: node.Name, Evidence: quotes[:min(len(quotes), maxNamed)]}
	if !node.Access.Entered {
		f.Summary = fmt.Sprintf("The network drops packets of more than %d bytes to or from %s, so SSH connects and then hangs.", carries, node.Name)
		f.Fix = []Step{at(node, Repairs, "Lower the interface to what the path carries, and make that last.",
			`ip link set dev "$(ip route get %s | sed -n 's/.* dev \([^ ]*\).*/\1/p')" mtu %s`, peerAddress[node], carries)}
		return Verdict{Findings: []Finding{f}}
	}
	link, usual := linkTowards(node, peerAddress[node]), 0
	for _, pair := range pairs {
		for _, other := range pair {
			if other != nil && other != node {
				usual = linkTowards(other, peerAddress[other]).MTU
			}
		}
	}
	f.Summary = fmt.Sprintf("The network drops large packets to or from %s: it carries %d bytes, and %s has an MTU of %d.", node.Name, carries, link.Name, link.MTU)
	f.Fix = []Step{at(node, Repairs, "Lower the interface to what the path carries, and make that last. Set the network plugin's MTU lower by its overhead, and recreate the pods.", "ip link set dev %s mtu %s", link.Name, carries)}
	if usual > link.MTU && link.MTU >= carries {
		// Either it is the odd one out, or it has been lowered to fit the path and its peers' TCP follows.
		if mssFits(b, node) {
			return Verdict{}
		}
		f.Summary = fmt.Sprintf("%s on %s has an MTU of %d, and drops the packets of %d bytes that the other machines send.", link.Name, node.Name, link.MTU, usual)
		f.Fix = []Step{at(node, Repairs, "Give it the MTU of the others, and make that last. If the network cannot carry that, lower theirs.", "ip link set dev %s mtu %s", link.Name, usual)}
	}
	return Verdict{Findings: []Finding{f}}
}

func linkTowards(node *cluster.Node, peer netip.Addr) evidence.Link {
	route, _ := node.Network.RouteTo(peer)
	if i := slices.IndexFunc(node.Network.Links, func(l evidence.Link) bool { return l.Name == route.Link }); i >= 0 {
		return node.Network.Links[i]
	}
	return evidence.Link{Name: "its interface"}
}

// mssFits reports whether a node with a small MTU gets by: its own full packets come back, TCP
// tells its peers their size, and no tunnel sends it larger ones.
func mssFits(b *scene, node *cluster.Node) bool {
	loses := slices.ContainsFunc(evidence.HostPaths.Get(node.Host), func(p evidence.Path) bool { return p.Lost > 0 })
	tunnels := slices.ContainsFunc(node.Network.Links, func(l evidence.Link) bool { return l.Up && l.TunnelPort != 0 })
	return !loses && !tunnels && b.well(node)
}
