package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors"
)

// runView is the wording of a run, shared by every format that people read.
type runView struct {
	Results   []resultView
	Repeats   []repeat
	Confusion []confusionRow
	Tally     Tally
	// Incomplete says which shards are missing, and Compared how the run differs from its baseline.
	Incomplete, Compared string
	Changes              []Change
}

type resultView struct {
	Result
	// Name tells repetitions and backends apart.
	Name string
	// Found lists the causes and symptoms that were named, and Fixed how the causes were mended.
	Found, Fixed string
	Problems     []problem
	// Details say, for a scenario that did not pass, where to look and how to see it again.
	Details []detail
}

type detail struct{ Label, Value string }

// repeat is how a scenario fared over several runs on one backend.
type repeat struct {
	Name         string
	Passed, Runs int
}

func (r repeat) Flaky() bool { return r.Passed > 0 && r.Passed < r.Runs }

func (r repeat) Verdict() string {
	switch {
	case r.Flaky():
		return "FLAKY"
	case r.Passed == 0:
		return "always fails"
	default:
		return "stable"
	}
}

// Tally counts the results of a run. An error counts as failed.
type Tally struct{ Passed, Failed, Skipped int }

func (t Tally) String() string {
	return fmt.Sprintf("%d passed, %d failed, %d skipped", t.Passed, t.Failed, t.Skipped)
}

// Tally counts the results.
func (r Run) Tally() Tally { return tally(r.Results) }

func tally(results []Result) (t Tally) {
	for _, result := range results {
		switch result.Status {
		case Passed:
			t.Passed++
		case Skipped:
			t.Skipped++
		default:
			t.Failed++
		}
	}
	return t
}

// subject is what is repeated, sharded and compared: one scenario on one backend.
type subject struct{ scenario, backend string }

func (r Result) subject() subject { return subject{r.Scenario, r.Backend} }

// bySubject groups results, and gives the subjects in the order of their first result.
func bySubject(results []Result) ([]subject, map[subject][]Result) {
	var order []subject
	groups := map[subject][]Result{}
	for _, r := range results {
		if groups[r.subject()] == nil {
			order = append(order, r.subject())
		}
		groups[r.subject()] = append(groups[r.subject()], r)
	}
	return order, groups
}

func viewRun(run Run) runView {
	view := runView{Confusion: confusion(run.Results), Tally: run.Tally()}
	if len(run.MissingShards) > 0 {
		view.Incomplete = "Incomplete: no results from shard " + joinAnd(run.MissingShards) + "."
	}
	if run.Baseline != nil {
		view.Compared, view.Changes = run.Baseline.summary(), run.Baseline.Changes
	}
	severalBackends := slices.ContainsFunc(run.Results, func(r Result) bool { return r.Backend != run.Results[0].Backend })
	order, groups := bySubject(run.Results)
	for _, s := range order {
		name := s.scenario
		if severalBackends {
			name += " (" + s.backend + ")"
		}
		for i, result := range groups[s] {
			numbered := name
			if len(groups[s]) > 1 {
				numbered = fmt.Sprintf("%s #%d", name, i+1)
			}
			view.Results = append(view.Results, viewResult(numbered, result))
		}
		if t := tally(groups[s]); t.Passed+t.Failed > 1 {
			view.Repeats = append(view.Repeats, repeat{name, t.Passed, t.Passed + t.Failed})
		}
	}
	return view
}

func viewResult(name string, r Result) resultView {
	var found, fixed, expected []string
	var findings []detectors.Finding
	for _, f := range r.Findings {
		findings = append(findings, f.Finding)
		found = append(found, onNode(f.Cause, f.Node))
		if f.FixedBy != "" {
			fixed = append(fixed, string(f.FixedBy))
		}
	}
	for _, s := range r.Symptoms {
		found = append(found, "symptom "+string(s.Symptom))
	}
	for _, f := range r.Allowed {
		found = append(found, onNode(f.Cause, f.Node)+" (allowed)")
	}
	for _, e := range r.Expected {
		expected = append(expected, onNode(e.Cause, e.Node))
	}
	view := resultView{
		Result: r, Name: name, Found: strings.Join(found, ", "), Fixed: strings.Join(fixed, ", "),
		Problems: viewProblems(findings, r.Symptoms),
	}
	view.Details = []detail{{"evidence", r.EvidenceDir}, {"lab", r.Lab}, {"reproduce", r.Reproduce}}
	if r.Status == Failed {
		view.Details = slices.Insert(view.Details, 0, detail{"injected", strings.Join(expected, ", ")})
	}
	view.Details = slices.DeleteFunc(view.Details, func(d detail) bool { return d.Value == "" })
	return view
}

// Remarkable reports whether there is more to say than the result's row.
func (r resultView) Remarkable() bool { return r.Status != Passed || r.Lab != "" }

// Remarks gives the reason and the details as plain lines.
func (r resultView) Remarks() string {
	text := r.Reason
	for _, d := range r.Details {
		text += fmt.Sprintf("\n%-11s%s", d.Label+":", d.Value)
	}
	return strings.TrimLeft(text, "\n")
}

// Time gives how long a scenario took.
func (r resultView) Time() string { return seconds(r.Seconds) }

// Broken reports whether the result counts as failed.
func (r resultView) Broken() bool { return r.Status != Passed && r.Status != Skipped }
