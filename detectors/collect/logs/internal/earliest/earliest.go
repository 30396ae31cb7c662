// Package earliest tells where in a text a regular expression can match at the earliest.
//
// Package regexp tries each position in turn, at tens of nanoseconds for each. A deterministic
// automaton, built as the text calls for it, rules most of them out with one load for each.
package earliest

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// Finder holds the automaton of one expression. It serves one goroutine.
type Finder struct {
	program *syntax.Prog
	// anchored is set when the expression asks where the text starts.
	anchored bool
	// next leads from a state and a character to a state. All characters outside ASCII are one.
	next [][utf8.RuneSelf + 1]state
	// threads are the instructions at which each state stands, and states is the reverse.
	threads [][]uint32
	states  map[string]state
}

// state counts the sets of threads that have been seen, after three with a meaning of their own.
type state uint8

const (
	unknown state = iota
	// possible ends the search: a thread has matched, or the automaton is full.
	possible
	// idle has no thread.
	idle

	maxStates = 256
)

// New returns the Finder of an expression in the syntax of package regexp.
func New(expression string) (*Finder, error) {
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return nil, err
	}
	f := &Finder{program: program, threads: make([][]uint32, idle+1), states: map[string]state{"": idle}}
	f.next = make([][utf8.RuneSelf + 1]state, idle+1)
	f.anchored = slices.ContainsFunc(program.Inst, func(i syntax.Inst) bool {
		return i.Op == syntax.InstEmptyWidth && syntax.EmptyOp(i.Arg)&(syntax.EmptyBeginText|syntax.EmptyBeginLine) != 0
	})
	return f, nil
}

// Rest returns an end of text in which the expression first matches just as it does in all of
// text. It returns false if there is surely no match.
func (f *Finder) Rest(text string) (string, bool) {
	now, start := idle, 0
	for i := range len(text) {
		c := min(text[i], utf8.RuneSelf)
		after := f.next[now][c]
		if after <= possible {
			if after == unknown {
				after = f.step(now, c)
				f.next[now][c] = after
			}
			if after == possible {
				return f.from(text, start), true
			}
		}
		if now = after; now == idle {
			start = i
		}
	}
	// The end of the text is like one more character, for a thread that needs none.
	if f.next[now][0] == unknown {
		f.next[now][0] = f.step(now, 0)
	}
	return f.from(text, start), f.next[now][0] == possible
}

// from goes back to a character that is no part of a word, so that \b means what it did.
func (f *Finder) from(text string, start int) string {
	if f.anchored {
		return text
	}
	return text[max(0, strings.LastIndexAny(text[:start], ` "`)):]
}

// step errs towards a match: every assertion holds, and any run of bytes outside ASCII fits an
// instruction that takes some such character.
func (f *Finder) step(now state, c byte) state {
	var threads []uint32
	seen := make([]bool, len(f.program.Inst))
	for pending := append(slices.Clone(f.threads[now]), uint32(f.program.Start)); len(pending) > 0; {
		at := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; seen[at] {
			continue
		}
		seen[at] = true
		switch inst := &f.program.Inst[at]; inst.Op {
		case syntax.InstMatch:
			return possible
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop, syntax.InstEmptyWidth:
			pending = append(pending, inst.Out)
		default:
			if c == utf8.RuneSelf && fitsBeyondASCII(inst) {
				threads = append(threads, inst.Out, at)
			} else if c < utf8.RuneSelf && inst.MatchRune(rune(c)) {
				threads = append(threads, inst.Out)
			}
		}
	}
	slices.Sort(threads)
	return f.stateOf(slices.Compact(threads))
}

// fitsBeyondASCII includes letters of either case, since k and s have a third form.
func fitsBeyondASCII(inst *syntax.Inst) bool {
	return slices.ContainsFunc(inst.Rune, func(r rune) bool { return r >= utf8.RuneSelf }) || syntax.Flags(inst.Arg)&syntax.FoldCase != 0
}

func (f *Finder) stateOf(threads []uint32) state {
	var key []byte
	for _, at := range threads {
		key = binary.LittleEndian.AppendUint32(key, at)
	}
	if known, ok := f.states[string(key)]; ok {
		return known
	}
	if len(f.next) == maxStates {
		return possible
	}
	added := state(len(f.next))
	f.states[string(key)], f.threads, f.next = added, append(f.threads, threads), append(f.next, [utf8.RuneSelf + 1]state{})
	return added
}
