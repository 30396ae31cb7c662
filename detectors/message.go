package detectors

import "github.com/falterlab/falter/detectors/evidence"

// Message is one thing that a program prints, and what it means.
type Message struct {
	// Name is unique within its cause or symptom, and stable: bundles refer to it.
	Name string
	// Phrases, Regexp and Unless select the records, as in evidence.Pattern.
	Phrases []string
	Regexp  string
	Unless  string
	// Hint marks a message that makes its cause likelier without settling it.
	Hint bool
	// Says is the summary. A {field} stands for the named group of Regexp.
	Says string
}

// Facts are the named groups of the message that settled a finding.
type Facts map[string]string

// Patterns returns what the log reader must look for.
func Patterns() []evidence.Pattern {
	var patterns []evidence.Pattern
	add := func(owner string, messages []Message) {
		for _, m := range messages {
			patterns = append(patterns, evidence.Pattern{ID: owner + "/" + m.Name, Phrases: m.Phrases, Regexp: m.Regexp, Unless: m.Unless})
		}
	}
	for _, d := range All() {
		add(string(d.Cause), d.Messages)
	}
	for _, s := range Symptoms() {
		add(string(s.ID), s.Messages)
	}
	return patterns
}
