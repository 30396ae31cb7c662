package firewall

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// Repair is the least change that lets some packets through.
type Repair struct {
	// Commands make the change, until the rules are next loaded.
	Commands []string
	// Removes and Adds count the rules that the commands delete and insert.
	Removes, Adds int
}

// opening is an accept rule at the top of a chain on a hook.
type opening struct {
	base            *chain
	protocol        string
	port            uint16
	outbound, reply bool
	six             bool
}

// Repair deletes the rules that do nothing but block these packets' ports. Whatever else is in
// their way stays, and gets an exception for just these ports and machines.
func (r *Rules) Repair(packets []Packet) Repair {
	var removed []*rule
	var openings []opening
	peers := map[opening][]netip.Addr{}
	for _, p := range packets {
		blocks := r.blocksWithout(p, removed)
		for {
			i := slices.IndexFunc(blocks, func(b Block) bool { return r.blocksOnly(b, packets) })
			if i < 0 {
				break
			}
			removed = append(removed, blocks[i].rule)
			blocks = r.blocksWithout(p, removed)
		}
		for _, b := range blocks {
			o := opening{b.base, p.Protocol, p.Port(), p.Outbound, p.Reply, p.is6()}
			if peers[o] == nil {
				openings = append(openings, o)
			}
			if !slices.Contains(peers[o], p.Peer()) {
				peers[o] = append(peers[o], p.Peer())
			}
		}
	}
	repair := Repair{Removes: len(removed), Adds: len(openings)}
	for _, rule := range removed {
		repair.Commands = append(repair.Commands, shellescape.QuoteCommand(rule.remove))
	}
	for _, o := range openings {
		repair.Commands = append(repair.Commands, o.command(peers[o]))
	}
	return repair
}

// blocksOnly reports whether a rule can go without opening more than the packets' ports. One with
// exceptions, in itself or in an accept rule for the port, is an allow list: that stays.
func (r *Rules) blocksOnly(b Block, packets []Packet) bool {
	if b.rule == nil || b.rule.remove == nil || !b.Certain || strings.ContainsAny(b.rule.text, "!@") || strings.Contains(b.rule.text, "--match-set") {
		return false
	}
	other := b.Packet
	other.Protocol = map[string]string{"tcp": "udp", "udp": "tcp"}[other.Protocol]
	if b.rule.applies(&b.Packet) == no || b.rule.applies(&other) != no {
		return false
	}
	for port := range 1 << 16 {
		if b.rule.applies(b.Packet.withPort(uint16(port))) != no && !slices.ContainsFunc(packets, func(p Packet) bool { return int(p.Port()) == port }) {
			return false
		}
	}
	anyone := b.Packet
	if anyone.Link = ""; anyone.Outbound {
		anyone.To = netip.AddrPortFrom(netip.Addr{}, anyone.To.Port())
	} else {
		anyone.From = netip.AddrPortFrom(netip.Addr{}, anyone.From.Port())
	}
	for _, earlier := range b.rule.chain.rules[:slices.Index(b.rule.chain.rules, b.rule)] {
		if earlier.action != drop && earlier.action != reject && earlier.action != carryOn && earlier.namesPort(anyone) {
			return false
		}
	}
	return true
}

func (o opening) command(peers []netip.Addr) string {
	var addresses []string
	if !slices.Contains(peers, netip.Addr{}) {
		for _, peer := range peers {
			addresses = append(addresses, peer.WithZone("").String())
		}
	}
	peerSide, portField := "s", "dport"
	if o.outbound {
		peerSide = "d"
	}
	if o.reply {
		portField = "sport"
	}
	if o.base.tool != "nft" {
		words := []string{o.base.tool, "-w", "-t", o.base.table, "-I", o.base.name, "-p", o.protocol}
		if addresses != nil {
			words = append(words, "-"+peerSide, strings.Join(addresses, ","))
		}
		words = append(words, "--"+portField, strconv.Itoa(int(o.port)))
		if o.reply { // or a connection from that port could reach any other
			words = append(words, "--tcp-flags", "ACK", "ACK")
		}
		return shellescape.QuoteCommand(append(words, "-j", "ACCEPT"))
	}
	text := fmt.Sprintf("%s %s %d", o.protocol, portField, o.port)
	if addresses != nil {
		text = fmt.Sprintf("%s %saddr { %s } %s", map[bool]string{false: "ip", true: "ip6"}[o.six], peerSide, strings.Join(addresses, ", "), text)
	}
	if o.reply {
		text += " tcp flags & ack == ack"
	}
	return shellescape.QuoteCommand([]string{"nft", "insert", "rule", o.base.family, o.base.table, o.base.name, text + " accept"})
}

// Manager is what loads a rule set, and so would undo a repair.
type Manager string

// The managers, as told by the shape of their rules.
const (
	UFW       Manager = "ufw"
	Firewalld Manager = "firewalld"
	NFTables  Manager = "nftables"
	IPTables  Manager = "iptables"
)

// Manager tells what the blocking chain belongs to.
func (b Block) Manager() Manager {
	jumpsTo := func(prefix string) bool {
		return slices.ContainsFunc(b.base.rules, func(r *rule) bool { return r.target != nil && strings.HasPrefix(r.target.name, prefix) })
	}
	switch direct := b.rule != nil && b.rule.chain == b.base; {
	case b.base.table == "firewalld", jumpsTo("INPUT_ZONES"):
		return Firewalld
	case b.base.tool == "nft":
		return NFTables
	case jumpsTo("ufw") && !direct:
		return UFW
	}
	return IPTables
}
