package firewall

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// knownModules have no effect but through their options.
var knownModules = []string{"tcp", "udp", "multiport", "comment", "conntrack", "state", "iprange", "set", "addrtype", "mark", "pkttype"}

// iptablesMatch returns nil for an option that tests nothing. There are at least two values, which may be empty.
func iptablesMatch(option string, values []string, sets ipSets) match {
	value := values[0]
	names := strings.Split(strings.ToLower(value), ",")
	switch option {
	case "--comment":
		return nil
	case "-m":
		if slices.Contains(knownModules, value) {
			return nil
		}
	case "-p":
		return func(p *Packet) truth { return truthOf(value == "all" || p.protocolIs(value)) }
	case "-s", "--src-range", "-d", "--dst-range":
		in, source := addressIn(value), strings.HasPrefix(strings.TrimLeft(option, "-"), "s")
		return func(p *Packet) truth { return in(p.end(source).Addr()) }
	case "--sport", "--sports", "--dport", "--dports":
		in := portIn(value, ":")
		return func(p *Packet) truth { return in(p.end(option[2] == 's').Port()) }
	case "--ports":
		in := portIn(value, ":")
		return func(p *Packet) truth { return max(in(p.From.Port()), in(p.To.Port())) }
	case "--ctorigdstport":
		in := portIn(value, ":")
		return func(p *Packet) truth { return in(p.Port()) }
	case "-i", "-o":
		return func(p *Packet) truth { return p.linkIs(option == "-o", value, "+") }
	case "-f":
		return func(*Packet) truth { return no }
	case "--state", "--ctstate":
		return func(p *Packet) truth { return truthOf(slices.Contains(names, p.state())) }
	case "--src-type", "--dst-type":
		return func(p *Packet) truth { return truthOf(slices.Contains(names, p.addressType(option == "--src-type"))) }
	case "--pkt-type":
		return func(*Packet) truth { return truthOf(value == "unicast") }
	case "--tcp-flags":
		mask, want := parseTCPFlags(value), parseTCPFlags(values[1])
		return func(p *Packet) truth { return truthOf(p.tcpFlags()&mask == want) }
	case "--match-set":
		return sets.match(value, strings.Split(values[1], ","))
	case "--mark": // connmark has the option too, but its module makes the rule uncertain
		want, mask := parseMark(value)
		return func(p *Packet) truth {
			if p.markUnknown {
				return maybe
			}
			return truthOf(p.mark&mask == want)
		}
	}
	return unknown
}

func (p *Packet) end(source bool) netip.AddrPort {
	if source {
		return p.From
	}
	return p.To
}

func parseTCPFlags(list string) (flags uint32) {
	for name := range strings.SplitSeq(strings.ToLower(list), ",") {
		flags |= tcpFlagBits[name]
	}
	return flags
}

// parseMark reads "VALUE[/MASK]".
func parseMark(text string) (value, mask uint32) {
	valueText, maskText, masked := strings.Cut(text, "/")
	if !masked {
		maskText = "0xffffffff"
	}
	v, _ := strconv.ParseUint(valueText, 0, 32)
	m, _ := strconv.ParseUint(maskText, 0, 32)
	return uint32(v), uint32(m)
}

// ipSets holds each set by its name.
type ipSets map[string]*ipSet

type ipSet struct {
	dimensions []string // such as ip and port
	entries    [][]string
	exceptions bool // it has nomatch entries
}

func parseIPSets(saved string) ipSets {
	sets := ipSets{}
	for line := range strings.Lines(saved) {
		words := strings.Fields(line)
		if len(words) < 3 {
			continue
		}
		if set := sets[words[1]]; words[0] == "add" && set != nil {
			set.entries = append(set.entries, strings.Split(words[2], ","))
			set.exceptions = set.exceptions || slices.Contains(words[3:], "nomatch")
		} else if _, kinds, ok := strings.Cut(words[2], ":"); ok && words[0] == "create" {
			sets[words[1]] = &ipSet{dimensions: strings.Split(kinds, ",")}
		}
	}
	return sets
}

// match tests each dimension of the set against the side of the packet, src or dst, that sides gives for it.
func (sets ipSets) match(name string, sides []string) match {
	set := sets[name]
	if set == nil || set.exceptions || len(sides) < len(set.dimensions) {
		return unknown
	}
	return func(p *Packet) truth {
		found := no
		for _, entry := range set.entries {
			holds := yes
			for i, text := range entry[:min(len(entry), len(set.dimensions))] {
				holds = min(holds, entryHolds(set.dimensions[i], text, p, sides[i] == "src"))
			}
			found = max(found, holds)
		}
		return found
	}
}

func entryHolds(dimension, text string, p *Packet, source bool) truth {
	switch dimension {
	case "ip", "net":
		return addressIn(text)(p.end(source).Addr())
	case "port":
		if protocol, port, ok := strings.Cut(text, ":"); ok {
			return min(truthOf(p.protocolIs(protocol)), portIn(port, "-")(p.end(source).Port()))
		}
		return portIn(text, "-")(p.end(source).Port())
	}
	return maybe
}
