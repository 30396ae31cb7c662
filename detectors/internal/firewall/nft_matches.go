package firewall

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// The values that the left side of an nft match can have, besides netip.Addr. It is nil when unknown.
type (
	number   uint32
	word     string
	protocol string
	link     struct{ outbound bool }
	tuple    []any
	// absent is a field of a header that the packet does not have. No match on it holds, negated or not.
	absent struct{}
)

func (t *nftTable) match(op string, left, right any) match {
	return func(p *Packet) truth {
		value := evaluate(left, p)
		if isAbsent(value) {
			return no
		}
		have, isNumber := value.(number)
		want, isConstant := constant(right)
		switch numeric := isNumber && isConstant; {
		case op == "in" && numeric:
			return truthOf(have&want != 0)
		case op == "!" && numeric:
			return truthOf(have&want == 0)
		case op == "==", op == "in":
			return t.equals(value, right, p)
		case op == "!=", op == "!":
			return t.equals(value, right, p).not()
		case numeric:
			order := cmp.Compare(have, want)
			return truthOf(order < 0 && strings.HasPrefix(op, "<") || order > 0 && strings.HasPrefix(op, ">") || order == 0 && strings.HasSuffix(op, "="))
		}
		return maybe
	}
}

func isAbsent(value any) bool {
	parts, _ := value.(tuple)
	_, ok := value.(absent)
	return ok || slices.ContainsFunc(parts, isAbsent)
}

// evaluate gives the left side of a match for the packet.
func evaluate(expression any, p *Packet) any {
	switch kind, body := only(expression); kind {
	case "payload":
		return headerField(fmt.Sprint(member(body, "protocol")), member(body, "field"), p)
	case "meta":
		return metaField(member(body, "key"), p)
	case "ct":
		return connectionField(member(body, "key"), member(body, "dir"), p)
	case "fib":
		if member(body, "result") == "type" {
			return word(p.addressType(slices.Contains(words(member(body, "flags")), "saddr")))
		}
	case "concat":
		var parts tuple
		for _, part := range list(body) {
			parts = append(parts, evaluate(part, p))
		}
		return parts
	case "&":
		if operands := list(body); len(operands) == 2 {
			value := evaluate(operands[0], p)
			have, isNumber := value.(number)
			if mask, ok := constant(operands[1]); ok && isNumber {
				return have & mask
			} else if isAbsent(value) {
				return value
			}
		}
	}
	return nil
}

func headerField(header string, field any, p *Packet) any {
	switch header {
	case "ip", "ip6":
		if p.is6() != (header == "ip6") {
			return absent{}
		}
	case "th", p.Protocol:
	case "tcp", "udp", "udplite", "sctp", "dccp", "icmp", "icmpv6", "igmp", "esp", "ah", "comp", "arp":
		return absent{}
	default:
		return nil
	}
	switch field {
	case "saddr", "daddr":
		return p.end(field == "saddr").Addr()
	case "sport", "dport":
		return number(p.end(field == "sport").Port())
	case "protocol", "nexthdr":
		return protocol(p.Protocol)
	case "flags":
		return number(p.tcpFlags())
	}
	return nil
}

func metaField(key any, p *Packet) any {
	switch key {
	case "l4proto":
		return protocol(p.Protocol)
	case "nfproto":
		return map[bool]word{false: "ipv4", true: "ipv6"}[p.is6()]
	case "protocol":
		return map[bool]word{false: "ip", true: "ip6"}[p.is6()]
	case "iif", "iifname", "oif", "oifname":
		return link{outbound: key == "oif" || key == "oifname"}
	case "pkttype":
		return word("host")
	case "mark":
		if !p.markUnknown {
			return number(p.mark)
		}
	}
	return nil
}

func connectionField(key, direction any, p *Packet) any {
	switch {
	case key == "state":
		return word(p.state())
	case key == "proto-dst" && direction == "original":
		return number(p.Port())
	case key == "direction":
		return map[bool]word{false: "original", true: "reply"}[p.Reply]
	case key == "status" && !p.Reply:
		return word("") // a first packet has none of the status bits
	}
	return nil
}

// constant reads a number, or TCP flags by name.
func constant(expression any) (number, bool) {
	switch e := expression.(type) {
	case float64:
		return number(e), true
	case string:
		bits, ok := tcpFlagBits[e]
		return number(bits), ok
	case []any:
		var all number
		for _, item := range e {
			bits, ok := constant(item)
			if !ok {
				return 0, false
			}
			all |= bits
		}
		return all, true
	}
	if alternatives := member(expression, "|"); alternatives != nil {
		return constant(alternatives)
	}
	return 0, false
}

// equals tests a value against the right side of a match: a constant, a range, a prefix or a set of them.
func (t *nftTable) equals(value, right any, p *Packet) truth {
	if elements, isSet := t.elements(right); isSet {
		found := no
		for _, element := range elements {
			found = max(found, elementEquals(value, element, p))
		}
		return found
	}
	if name, _ := right.(string); strings.HasPrefix(name, "@") {
		return maybe
	}
	return elementEquals(value, right, p)
}

func elementEquals(value, element any, p *Packet) truth {
	if inner := member(member(element, "elem"), "val"); inner != nil {
		element = inner
	}
	bounds := list(member(element, "range"))
	switch v := value.(type) {
	case netip.Addr:
		if prefix := member(element, "prefix"); prefix != nil {
			return addressIn(fmt.Sprint(member(prefix, "addr"), "/", member(prefix, "len")))(v)
		}
		if len(bounds) == 0 {
			bounds = list(element)
		}
		return addressIn(strings.Join(words(bounds), "-"))(v)
	case number:
		if len(bounds) != 2 {
			bounds = []any{element, element}
		}
		first, firstOK := constant(bounds[0])
		if last, ok := constant(bounds[1]); ok && firstOK {
			return truthOf(first <= v && v <= last)
		}
	case word:
		return truthOf(slices.Contains(words(element), string(v)))
	case protocol:
		return truthOf(p.protocolIs(fmt.Sprint(element)))
	case link:
		return p.linkIs(v.outbound, fmt.Sprint(element), "*")
	case tuple:
		if parts := list(member(element, "concat")); len(parts) == len(v) {
			all := yes
			for i := range v {
				all = min(all, elementEquals(v[i], parts[i], p))
			}
			return all
		}
	}
	return maybe
}
