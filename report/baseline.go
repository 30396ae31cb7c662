package report

import (
	"fmt"
	"slices"
	"strings"
)

// Comparison is how a run differs from an earlier one.
type Comparison struct {
	// Changes holds the worst kind first. Scenarios that pass as before, or are new and pass, are left out.
	Changes []Change `json:"changes"`
	// MissingShards are those that the earlier run lacked: their scenarios look new.
	MissingShards []string `json:"missingShards,omitempty"`
}

// Change is how one scenario fared before and now.
type Change struct {
	Kind     ChangeKind `json:"kind"`
	Scenario string     `json:"scenario"`
	Backend  string     `json:"backend"`
	Before   string     `json:"before"`
	After    string     `json:"after"`
}

// ChangeKind is the direction of a change.
type ChangeKind string

// The kinds of change.
const (
	Regressed    ChangeKind = "regressed"     // it always passed, and now fails at least once
	NewFailure   ChangeKind = "new failure"   // it did not run before
	NoLongerRun  ChangeKind = "no longer run" // it ran, and is now skipped or absent
	StillFailing ChangeKind = "still failing"
	Mended       ChangeKind = "fixed"
)

var changeKinds = []ChangeKind{Regressed, NewFailure, NoLongerRun, StillFailing, Mended}

// Compare sets each scenario of run against the same scenario, on the same backend, in baseline.
func Compare(baseline, run Run) *Comparison {
	_, before := bySubject(baseline.Results)
	_, after := bySubject(run.Results)
	subjects, _ := bySubject(slices.Concat(run.Results, baseline.Results))
	changes := []Change{}
	for _, s := range subjects {
		was, now := tally(before[s]), tally(after[s])
		if kind := changeKind(was, now); kind != "" {
			changes = append(changes, Change{kind, s.scenario, s.backend, was.outcome(), now.outcome()})
		}
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return slices.Index(changeKinds, a.Kind) - slices.Index(changeKinds, b.Kind) })
	return &Comparison{changes, baseline.MissingShards}
}

func changeKind(was, now Tally) ChangeKind {
	switch {
	case now.Failed > 0 && was.Failed > 0:
		return StillFailing
	case now.Failed > 0 && was.Passed > 0:
		return Regressed
	case now.Failed > 0:
		return NewFailure
	case now.Passed == 0 && was.Passed+was.Failed > 0:
		return NoLongerRun
	case was.Failed > 0:
		return Mended
	}
	return ""
}

// outcome words the tally of one scenario.
func (t Tally) outcome() string {
	switch {
	case t.Passed > 0 && t.Failed > 0:
		return fmt.Sprintf("passed %d of %d", t.Passed, t.Passed+t.Failed)
	case t.Failed > 0:
		return string(Failed)
	case t.Passed > 0:
		return string(Passed)
	case t.Skipped > 0:
		return string(Skipped)
	}
	return "absent"
}

func (c Comparison) summary() string {
	counts := map[ChangeKind]int{}
	for _, change := range c.Changes {
		counts[change.Kind]++
	}
	var parts []string
	for _, kind := range changeKinds {
		if counts[kind] > 0 || kind == Regressed {
			parts = append(parts, fmt.Sprintf("%d %s", counts[kind], kind))
		}
	}
	summary := "Against the baseline: " + strings.Join(parts, ", ") + "."
	if len(c.MissingShards) > 0 {
		summary += " The baseline lacks shard " + joinAnd(c.MissingShards) + "."
	}
	return summary
}
