package firewall

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// nftObject is a table, chain, set, map or rule of libnftables-json(5).
type nftObject struct {
	Family, Table, Name, Chain string
	Handle                     int
	Hook, Policy               string
	Prio                       int
	Type, Flags, Dev           any
	Elem                       []any
	Expr                       []map[string]any
}

// nftTable holds what the rules of one table refer to.
type nftTable struct {
	dormant bool
	chains  map[string]*chain
	sets    map[string][]any
}

// parseNFT reads the rule set from its JSON, and takes each rule's wording from its text.
func parseNFT(jsonText, text string) []*chain {
	var document struct{ Nftables []map[string]json.RawMessage }
	if json.Unmarshal([]byte(jsonText), &document) != nil {
		return nil
	}
	var chains []*chain
	var rules []nftObject
	tables := map[string]*nftTable{}
	for _, entry := range document.Nftables {
		for kind, raw := range entry {
			var o nftObject
			if json.Unmarshal(raw, &o) != nil {
				continue
			}
			switch table := tables[o.Family+" "+o.Table]; {
			case kind == "table":
				tables[o.Family+" "+o.Name] = &nftTable{slices.Contains(words(o.Flags), "dormant"), map[string]*chain{}, map[string][]any{}}
			case table == nil || table.dormant:
			case kind == "set" || kind == "map":
				table.sets["@"+o.Name] = append([]any{}, o.Elem...)
			case kind == "chain":
				table.chains[o.Name] = &chain{
					tool: "nft", family: o.Family, table: o.Table, name: o.Name,
					hook: o.Hook, priority: o.Prio, devices: words(o.Dev), nat: o.Type == "nat", policyDrops: o.Policy == "drop",
				}
				chains = append(chains, table.chains[o.Name])
			case kind == "rule" && table.chains[o.Chain] != nil:
				rules = append(rules, o)
			}
		}
	}
	wording := nftWording(text)
	for _, o := range rules {
		table, handle := tables[o.Family+" "+o.Table], strconv.Itoa(o.Handle)
		c := table.chains[o.Chain]
		c.rules = append(c.rules, table.parseRule(rule{
			chain:  c,
			text:   cmp.Or(wording[o.Family+" "+o.Table+" "+handle], "the rule with handle "+handle),
			remove: []string{"nft", "delete", "rule", o.Family, o.Table, o.Chain, "handle", handle},
		}, o.Expr)...)
	}
	return chains
}

// nftWording returns the lines of `nft -a list ruleset` by "FAMILY TABLE HANDLE".
func nftWording(text string) map[string]string {
	wording := map[string]string{}
	var table string
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); strings.HasPrefix(line, "table ") && len(words) > 2 {
			table = words[1] + " " + words[2]
		} else if n := len(words); n > 3 && words[n-2] == "handle" {
			wording[table+" "+words[n-1]] = strings.Join(words, " ")
		}
	}
	return wording
}

var nftVerdicts = map[string]action{
	"accept": accept, "drop": drop, "reject": reject, "return": leave, "jump": jump, "goto": goTo,
	"dnat": accept, "snat": accept, "masquerade": accept, "redirect": accept, "queue": accept, "tproxy": accept, "synproxy": accept, "fwd": accept,
}

// nftBystanders are statements that neither test a packet nor decide on it.
var nftBystanders = []string{"counter", "log", "notrack", "continue", "dup", "flow", "ct helper", "ct timeout"}

// parseRule returns one rule, or one for each entry of its verdict map.
func (t *nftTable) parseRule(r rule, statements []map[string]any) []*rule {
	for _, statement := range statements {
		kind, body := only(statement)
		switch {
		case kind == "match":
			r.matches = append(r.matches, t.match(fmt.Sprint(member(body, "op")), member(body, "left"), member(body, "right")))
		case kind == "vmap":
			return t.parseVerdictMap(r, member(body, "key"), member(body, "data"))
		case kind == "mangle" && member(member(member(body, "key"), "meta"), "key") == "mark":
			r.setMark = forgetMark
			if mark, ok := member(body, "value").(float64); ok {
				r.setMark = func(p *Packet) { p.mark = uint32(mark) }
			}
		case kind == "xt" && member(body, "type") == "target":
			r.action = targets[fmt.Sprint(member(body, "name"))]
		case kind == "mangle", kind == "xt" && member(body, "name") == "comment", slices.Contains(nftBystanders, kind):
		case nftVerdicts[kind] != carryOn:
			t.setVerdict(&r, statement)
		default:
			r.matches = append(r.matches, unknown)
		}
	}
	return []*rule{&r}
}

func (t *nftTable) parseVerdictMap(shared rule, key, data any) []*rule {
	var rules []*rule
	entries, known := t.elements(data)
	if !known {
		shared.matches, shared.action = append(shared.matches, unknown), accept
		return []*rule{&shared}
	}
	for _, entry := range entries {
		if pair, ok := entry.([]any); ok && len(pair) == 2 {
			r := shared
			r.matches, r.remove = append(slices.Clip(r.matches), t.match("==", key, pair[0])), nil
			t.setVerdict(&r, pair[1])
			rules = append(rules, &r)
		}
	}
	return rules
}

func (t *nftTable) setVerdict(r *rule, verdict any) {
	kind, body := only(verdict)
	r.action, r.target = nftVerdicts[kind], t.chains[fmt.Sprint(member(body, "target"))]
	if (r.action == jump || r.action == goTo) && r.target == nil {
		r.action = accept // a chain that was not listed may do anything
	}
}

// elements returns those of a named or an anonymous set.
func (t *nftTable) elements(set any) ([]any, bool) {
	if name, ok := set.(string); ok {
		elements, known := t.sets[name]
		return elements, known
	}
	elements := member(set, "set")
	return list(elements), elements != nil
}

// only returns the one member of a JSON object.
func only(object any) (string, any) {
	members, _ := object.(map[string]any)
	for name, value := range members {
		return name, value
	}
	return "", nil
}

func member(object any, name string) any {
	members, _ := object.(map[string]any)
	return members[name]
}

// list undoes nft's habit of printing a list of one as its item.
func list(value any) []any {
	if items, ok := value.([]any); ok || value == nil {
		return items
	}
	return []any{value}
}

func words(value any) []string {
	var texts []string
	for _, item := range list(value) {
		texts = append(texts, fmt.Sprint(item))
	}
	return texts
}
