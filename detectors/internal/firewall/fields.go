package firewall

import (
	"net/netip"
	"strconv"
	"strings"
)

// The tests that iptables and nft share.

// addressIn tests against "ADDRESS", "ADDRESS/BITS" or "FIRST-LAST".
func addressIn(text string) func(netip.Addr) truth {
	holds := parseAddresses(text)
	return func(addr netip.Addr) truth {
		switch {
		case strings.HasSuffix(text, "/0"):
			return yes
		case holds == nil || !addr.IsValid():
			return maybe
		}
		return truthOf(holds(addr))
	}
}

func parseAddresses(text string) func(netip.Addr) bool {
	if prefix, err := netip.ParsePrefix(text); err == nil {
		return prefix.Contains
	}
	from, to, ranged := strings.Cut(text, "-")
	if !ranged {
		to = from
	}
	first, err := netip.ParseAddr(from)
	last, lastErr := netip.ParseAddr(to)
	if err != nil || lastErr != nil {
		return nil
	}
	return func(addr netip.Addr) bool { return first.Compare(addr) <= 0 && addr.Compare(last) <= 0 }
}

// portIn tests against a list of ports and ranges, such as "22,6000:7000".
func portIn(list, rangeSign string) func(uint16) truth {
	var ranges [][2]int
	for item := range strings.SplitSeq(list, ",") {
		from, to, ranged := strings.Cut(item, rangeSign)
		if !ranged {
			to = from
		}
		first, err := strconv.Atoi(from)
		last, lastErr := strconv.Atoi(to)
		if err != nil || lastErr != nil {
			return func(uint16) truth { return maybe }
		}
		ranges = append(ranges, [2]int{first, last})
	}
	return func(port uint16) truth {
		for _, r := range ranges {
			if r[0] <= int(port) && int(port) <= r[1] {
				return yes
			}
		}
		return no
	}
}

// linkIs tests the interface that the packet enters or leaves by against a name that may end in the wildcard.
func (p *Packet) linkIs(outbound bool, name, wildcard string) truth {
	prefix, wild := strings.CutSuffix(name, wildcard)
	switch {
	case p.Outbound != outbound:
		return truthOf(wild && prefix == "")
	case p.Link == "":
		return maybe
	}
	return truthOf(p.Link == name || wild && strings.HasPrefix(p.Link, prefix))
}

// state is the packet's connection tracking state.
func (p *Packet) state() string {
	if p.Reply {
		return "established"
	}
	return "new"
}

// addressType is how the host's routing classes the packet's source or destination.
func (p *Packet) addressType(source bool) string {
	if source == p.Outbound || p.Link == "lo" {
		return "local"
	}
	return "unicast"
}

var tcpFlagBits = map[string]uint32{"fin": 1, "syn": 2, "rst": 4, "psh": 8, "ack": 16, "urg": 32, "ecn": 64, "cwr": 128, "all": 63}

func (p *Packet) tcpFlags() uint32 {
	if p.Reply {
		return tcpFlagBits["syn"] | tcpFlagBits["ack"]
	}
	return tcpFlagBits["syn"]
}

var protocolNumbers = map[string]uint32{"tcp": 6, "udp": 17}

func (p *Packet) protocolIs(name string) bool {
	return name == p.Protocol || name == strconv.Itoa(int(protocolNumbers[p.Protocol]))
}
