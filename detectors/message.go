package detectors

import (
	"iter"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
)

// Message is one thing that a program prints, and what it means. Within a cause or symptom,
// the most telling messages come first: they lead the summary.
type Message struct {
	// Name is unique within its cause or symptom, and stable: bundles refer to it.
	Name string
	// Phrases, Regexp and Unless select the records, as in evidence.Pattern.
	// A group named "node" gives the finding its node.
	Phrases []string
	Regexp  string
	Unless  string
	// When, if set, must accept the facts of a sighting, or the sighting is ignored.
	When func(Facts) bool

	// Hint marks a message that makes its cause likelier without settling it.
	// A message that fails Min, Enough, With or Without is a hint too.
	Hint bool
	// Min is how often one log must show the message.
	Min int
	// Enough, if set, must accept the figures of one log: how many, how slow, over what time.
	Enough func(Facts) bool
	// With lists messages of which one must stand too, from the same machine.
	With []Ref
	// Without lists messages of which none may stand, from the same machine.
	Without []Ref
	// ClearedBy lists the successes that make an earlier sighting history. A success clears
	// only where it agrees with the failure on the machine and on every field that both have.
	ClearedBy []Ref
	// Yields marks a message that is routine while something else is broken. A finding that rests
	// only on such messages gives way to any other, and a symptom to those that hide it.
	Yields bool
	// Shows is the symptom that a cause's message shows even where it settles nothing.
	Shows SymptomID

	// Favors and Against move candidates of a symptom up, likeliest first, or down.
	Favors, Against []Cause
	// Excludes are the candidates that cannot apply where this message is logged.
	Excludes []Cause
	// Checks replace a symptom's checks with ones for the platform that logs this message.
	Checks map[Cause]Step
	// Says is the summary, a template as for Facts.Text.
	Says string
	// Tells replaces Says where the words depend on the facts.
	Tells func(Facts) string
	// Fix replaces the detector's Fix.
	Fix func(Facts) []Step
}

// Ref names messages: "owner/name" is one, and a bare cause or symptom id is all of its own
// but the hints.
type Ref string

func (r Ref) covers(owner string, m *Message) bool {
	refOwner, name, single := strings.Cut(string(r), "/")
	return refOwner == owner && (name == m.Name || !single && !m.Hint)
}

const signalOwner = "signal"

var allSignals []Message

// signal adds a message that means nothing by itself: a success, or the context of another message.
func signal(m Message) Ref {
	allSignals = append(allSignals, m)
	return Ref(patternID(signalOwner, &m))
}

func patternID(owner string, m *Message) string { return owner + "/" + m.Name }

// catalogue is the messages of one cause or symptom, or the signals.
type catalogue struct {
	owner     string
	messages  []Message
	clearedBy []Ref
}

// allMessages yields every message with its catalogue, in a fixed order.
func allMessages() iter.Seq2[catalogue, *Message] {
	var catalogues []catalogue
	for _, d := range All() {
		catalogues = append(catalogues, catalogue{string(d.Cause), d.Messages, d.ClearedBy})
	}
	for _, s := range Symptoms() {
		catalogues = append(catalogues, catalogue{string(s.ID), s.Messages, s.ClearedBy})
	}
	catalogues = append(catalogues, catalogue{owner: signalOwner, messages: allSignals})
	return func(yield func(catalogue, *Message) bool) {
		for _, c := range catalogues {
			for i := range c.messages {
				if !yield(c, &c.messages[i]) {
					return
				}
			}
		}
	}
}

// Patterns returns what the log reader must look for.
func Patterns() []evidence.Pattern {
	var patterns []evidence.Pattern
	for c, m := range allMessages() {
		patterns = append(patterns, evidence.Pattern{ID: patternID(c.owner, m), Phrases: m.Phrases, Regexp: m.Regexp, Unless: m.Unless})
	}
	return patterns
}
