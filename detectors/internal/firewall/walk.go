package firewall

import (
	"fmt"
	"slices"
)

// Block is a rule or a policy that stops a packet.
type Block struct {
	Packet Packet
	// Certain is false when the outcome hangs on a match that cannot be worked out.
	Certain bool
	// Rejects is set when the sender is told, and false when the packet is dropped in silence.
	Rejects bool

	base *chain // the chain on the hook
	rule *rule  // nil for its policy
}

// Source is the command that shows the rule.
func (b Block) Source() string {
	if b.base.tool == "nft" {
		return fmt.Sprintf("nft -a list table %s %s", b.base.family, b.base.table)
	}
	return fmt.Sprintf("%s -t %s -S", b.base.tool, b.base.table)
}

// Text is the rule or policy as Source shows it.
func (b Block) Text() string {
	switch {
	case b.rule != nil && b.base.tool == "nft":
		return fmt.Sprintf("chain %s: %s", b.rule.chain.name, b.rule.text)
	case b.rule != nil:
		return b.rule.text
	case b.base.tool == "nft":
		return fmt.Sprintf("chain %s: hook %s; policy drop", b.base.name, b.base.hook)
	}
	return "-P " + b.base.name + " DROP"
}

// ByPolicy reports whether the packet is dropped because no rule accepts it.
func (b Block) ByPolicy() bool { return b.rule == nil }

// Blocks returns what stops the packet: at most one rule in each chain on its hooks.
func (r *Rules) Blocks(p Packet) []Block { return r.blocksWithout(p, nil) }

func (r *Rules) blocksWithout(p Packet, removed []*rule) []Block {
	var blocks []Block
	for _, base := range r.chains {
		if base.hook == "" {
			break
		}
		met := base.meets(&p)
		if met == no {
			continue
		}
		w := walk{packet: &p, removed: removed, mayPass: met == maybe}
		if w.through(base, true, 0) {
			if base.policyDrops {
				w.stops = append(w.stops, stop{sure: true})
			} else {
				w.mayPass = true
			}
		}
		if culprit, ok := w.culprit(); ok {
			blocks = append(blocks, Block{Packet: p, Certain: !w.mayPass, Rejects: culprit != nil && culprit.action == reject, base: base, rule: culprit})
		}
	}
	for i := range blocks {
		blocks[i].Packet.mark, blocks[i].Packet.markUnknown = 0, false
	}
	return blocks
}

// meets tells whether the packet goes through a chain on a hook.
func (c *chain) meets(p *Packet) truth {
	hooks, family := inboundHooks, "ip"
	if p.Outbound {
		hooks = outboundHooks
	}
	if p.is6() {
		family = "ip6"
	}
	switch {
	case !slices.Contains(hooks, c.hook), c.nat && p.Reply, c.family != family && c.family != "inet" && c.family != "netdev":
		return no
	case c.hook != "ingress" && c.hook != "egress":
		return yes
	case len(c.devices) == 0 && p.Link != "lo", p.Link == "":
		return maybe
	}
	return truthOf(slices.Contains(c.devices, p.Link))
}

// walk follows every path that a packet may take through one chain on a hook.
type walk struct {
	packet  *Packet
	removed []*rule
	mayPass bool
	stops   []stop
	steps   int
}

type stop struct {
	rule *rule
	sure bool // every match on the way to it holds
}

// The kernel allows no loops, but a bundle can hold anything.
const (
	maxDepth = 64
	maxSteps = 1 << 20
)

// through reports whether some path comes back out of the chain.
func (w *walk) through(c *chain, sure bool, depth int) (returns bool) {
	for _, r := range c.rules {
		if w.steps++; w.steps > maxSteps || depth > maxDepth {
			w.mayPass = true
			return false
		}
		applies := r.applies(w.packet)
		if applies == no || slices.Contains(w.removed, r) {
			continue
		}
		certain := sure && applies == yes
		if r.setMark != nil {
			r.setMark(w.packet)
			w.packet.markUnknown = w.packet.markUnknown || !certain
		}
		switch r.action {
		case carryOn:
			continue
		case accept:
			w.mayPass = true
		case drop, reject:
			w.stops = append(w.stops, stop{r, certain})
		case leave:
			returns = true
		case jump:
			if w.through(r.target, certain, depth+1) {
				continue
			}
		case goTo:
			returns = w.through(r.target, certain, depth+1) || returns
		}
		if applies == yes {
			return returns
		}
	}
	return true
}

// culprit picks the stop to blame. One that only may apply is blamed only if it singles out the port.
func (w *walk) culprit() (*rule, bool) {
	if i := slices.IndexFunc(w.stops, func(s stop) bool { return s.sure }); i >= 0 {
		return w.stops[i].rule, true
	}
	for _, s := range w.stops {
		if s.rule.namesPort(*w.packet) || !w.mayPass {
			return s.rule, true
		}
	}
	return nil, false
}

// namesPort reports whether the rule may apply to the packet, and would not on some other port.
func (r *rule) namesPort(p Packet) bool {
	return r.applies(&p) != no && (r.applies(p.withPort(1)) == no || r.applies(p.withPort(65535)) == no)
}
