package firewall

import (
	"slices"
	"strings"
)

var (
	builtinChains   = []string{"PREROUTING", "INPUT", "FORWARD", "OUTPUT", "POSTROUTING"}
	tablePriorities = map[string]int{"raw": -300, "mangle": -150, "nat": -100, "filter": 0, "security": 50}
	// targets end the chain. Those that hand the packet elsewhere count as accepting it; any other only marks or logs.
	targets = map[string]action{
		"ACCEPT": accept, "DROP": drop, "TARPIT": drop, "REJECT": reject, "RETURN": leave,
		"DNAT": accept, "SNAT": accept, "MASQUERADE": accept, "REDIRECT": accept, "NETMAP": accept,
		"NFQUEUE": accept, "QUEUE": accept, "TPROXY": accept, "SYNPROXY": accept,
	}
)

// parseIPTables reads the output of the tool's -save.
func parseIPTables(tool, saved string, sets ipSets) []*chain {
	family := "ip"
	if strings.HasPrefix(tool, "ip6") {
		family = "ip6"
	}
	var chains []*chain
	var table string
	byName := map[string]*chain{}
	for line := range strings.Lines(saved) {
		line = strings.TrimSpace(line)
		switch words := splitSaved(line); {
		case strings.HasPrefix(line, "*"):
			table, byName = line[1:], map[string]*chain{}
		case strings.HasPrefix(line, ":") && len(words) > 1:
			c := &chain{tool: tool, family: family, table: table, name: words[0][1:]}
			if slices.Contains(builtinChains, c.name) {
				c.hook, c.priority, c.nat, c.policyDrops = strings.ToLower(c.name), tablePriorities[table], table == "nat", words[1] == "DROP"
			}
			chains, byName[c.name] = append(chains, c), c
		case len(words) > 1 && words[0] == "-A" && byName[words[1]] != nil:
			c := byName[words[1]]
			r := &rule{chain: c, text: line, remove: slices.Concat([]string{tool, "-w", "-t", table, "-D"}, words[1:])}
			r.parseIPTables(words[2:], byName, sets)
			c.rules = append(c.rules, r)
		}
	}
	return chains
}

// splitSaved splits a line into words, of which iptables-save puts some in double quotes.
func splitSaved(line string) []string {
	var words []string
	var word []byte
	quoted, started := false, false
	for i := 0; i <= len(line); i++ {
		switch {
		case i == len(line) || line[i] == ' ' && !quoted:
			if started {
				words = append(words, string(word))
			}
			word, started = word[:0], false
			continue
		case line[i] == '"':
			quoted = !quoted
		case line[i] == '\\' && i+1 < len(line):
			i++
			fallthrough
		default:
			word = append(word, line[i])
		}
		started = true
	}
	return words
}

func (r *rule) parseIPTables(words []string, chains map[string]*chain, sets ipSets) {
	for len(words) > 0 {
		negated := words[0] == "!" && len(words) > 1
		if negated {
			words = words[1:]
		}
		option, end := words[0], 1
		for end < len(words) && (words[end] != "!" && !strings.HasPrefix(words[end], "-") || end == 1 && option == "--comment") {
			end++
		}
		values := append(slices.Clone(words[1:end]), "", "")
		if option == "-j" || option == "-g" {
			r.parseTarget(option, values[0], words[end:], chains)
			return
		}
		words = words[end:]
		if m := iptablesMatch(option, values, sets); m != nil && negated {
			r.matches = append(r.matches, func(p *Packet) truth { return m(p).not() })
		} else if m != nil {
			r.matches = append(r.matches, m)
		}
	}
}

func (r *rule) parseTarget(option, name string, options []string, chains map[string]*chain) {
	switch r.target = chains[name]; {
	case r.target != nil && option == "-g":
		r.action = goTo
	case r.target != nil:
		r.action = jump
	case name == "MARK" && len(options) == 2 && options[0] == "--set-xmark":
		value, mask := parseMark(options[1])
		r.setMark = func(p *Packet) { p.mark = p.mark&^mask ^ value }
	case name == "MARK", name == "CONNMARK" && slices.Contains(options, "--restore-mark"):
		r.setMark = forgetMark
	default:
		r.action = targets[name]
	}
}

func forgetMark(p *Packet) { p.markUnknown = true }
