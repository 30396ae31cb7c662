// Package firewall works out what a Linux packet filter does to a packet, from the rule sets
// that iptables-save and nft print.
//
// A match that cannot be worked out, such as a rate limit, is followed both ways. A packet is
// blocked for certain only if it is on every path.
package firewall

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"

	"github.com/falterlab/falter/detectors/evidence"
)

// Packet is the first packet of a connection, or the first reply to it, as one host sees it.
type Packet struct {
	Protocol string // tcp or udp
	// The address of the other machine may be zero, which stands for any.
	From, To netip.AddrPort
	// Link is the interface that it enters or leaves by, or "" if that is not known.
	Link     string
	Outbound bool
	Reply    bool

	mark        uint32
	markUnknown bool
}

// Port is the server's port.
func (p Packet) Port() uint16 {
	if p.Reply {
		return p.From.Port()
	}
	return p.To.Port()
}

// Peer is the other machine's address.
func (p Packet) Peer() netip.Addr {
	if p.Outbound {
		return p.To.Addr()
	}
	return p.From.Addr()
}

func (p Packet) withPort(port uint16) *Packet {
	if p.Reply {
		p.From = netip.AddrPortFrom(p.From.Addr(), port)
	} else {
		p.To = netip.AddrPortFrom(p.To.Addr(), port)
	}
	return &p
}

func (p Packet) is6() bool { return p.From.Addr().Is6() || p.To.Addr().Is6() }

// Rules is all the packet filters of one host.
type Rules struct {
	chains []*chain // those on a hook first, in the order that a packet meets them
}

type chain struct {
	tool                string // nft, or such as iptables-legacy
	family, table, name string
	rules               []*rule
	// The rest is for a chain on a hook.
	hook        string
	priority    int
	devices     []string // of an ingress or egress hook
	nat         bool
	policyDrops bool
}

type rule struct {
	chain   *chain
	text    string
	matches []match
	action  action
	target  *chain
	setMark func(*Packet)
	// remove is the command that deletes it, or nil if it holds other verdicts too.
	remove []string
}

type match func(*Packet) truth

type action int

const (
	carryOn action = iota
	accept
	drop
	reject
	leave // RETURN
	jump
	goTo
)

// truth is ordered, so that min is "and" and max is "or".
type truth int

const (
	no truth = iota
	maybe
	yes
)

func truthOf(b bool) truth {
	if b {
		return yes
	}
	return no
}

func (t truth) not() truth { return yes - t }

func unknown(*Packet) truth { return maybe }

func (r *rule) applies(p *Packet) truth {
	result := yes
	for _, m := range r.matches {
		if result = min(result, m(p)); result == no {
			break
		}
	}
	return result
}

var (
	inboundHooks  = []string{"ingress", "prerouting", "input"}
	outboundHooks = []string{"output", "postrouting", "egress"}
)

// Parse reads a host's rule sets. What it cannot read blocks nothing for certain.
func Parse(saved evidence.PacketFilter) *Rules {
	var chains []*chain
	sets := parseIPSets(saved.IPSets)
	for _, tool := range slices.Sorted(maps.Keys(saved.IPTables)) {
		chains = append(chains, parseIPTables(tool, saved.IPTables[tool], sets)...)
	}
	// nft also lists the chains of iptables-nft, with less detail.
	type id struct{ family, table, name string }
	listed := map[id]bool{}
	for _, c := range chains {
		listed[id{c.family, c.table, c.name}] = listed[id{c.family, c.table, c.name}] || c.tool == "iptables-nft" || c.tool == "ip6tables-nft"
	}
	for _, c := range parseNFT(saved.NFTJSON, saved.NFTText) {
		if !listed[id{c.family, c.table, c.name}] {
			chains = append(chains, c)
		}
	}
	order := slices.Concat(inboundHooks, outboundHooks, []string{"forward", ""})
	slices.SortStableFunc(chains, func(a, b *chain) int {
		return cmp.Or(cmp.Compare(slices.Index(order, a.hook), slices.Index(order, b.hook)), cmp.Compare(a.priority, b.priority))
	})
	return &Rules{chains}
}
