package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors"
)

// The entries of a confusion table that are not causes.
const (
	noCause   = "(none)"
	wrongNode = "(wrong node)"
)

// confusionRow is what was named when one cause was injected.
type confusionRow struct {
	Injected string
	Runs     int
	// Named counts each answer. The right one is Injected.
	Named map[string]int
}

func (r confusionRow) Right() int { return r.Named[r.Injected] }

// Wrong lists the other answers, with their counts.
func (r confusionRow) Wrong() string {
	var wrong []string
	for _, named := range slices.Sorted(maps.Keys(r.Named)) {
		if named != r.Injected {
			wrong = append(wrong, fmt.Sprintf("%s x%d", named, r.Named[named]))
		}
	}
	return strings.Join(wrong, ", ")
}

// confusion sets injected causes against named ones, over the results that got as far as a diagnosis.
func confusion(results []Result) []confusionRow {
	rows := map[string]confusionRow{}
	for _, result := range results {
		if !result.diagnosed() {
			continue
		}
		for _, a := range result.answers() {
			row, seen := rows[a.injected]
			if !seen {
				row = confusionRow{Injected: a.injected, Named: map[string]int{}}
			}
			row.Runs++
			for _, named := range a.named {
				row.Named[named]++
			}
			rows[a.injected] = row
		}
	}
	return slices.SortedFunc(maps.Values(rows), func(a, b confusionRow) int { return cmp.Compare(a.Injected, b.Injected) })
}

// diagnosed keeps a lab that broke, or a fault that did not bite, from counting against the detectors.
func (r Result) diagnosed() bool {
	reached := slices.ContainsFunc(r.Steps, func(s TimedStep) bool { return strings.EqualFold(s.Name, DiagnoseStep) })
	return r.Status == Passed || len(r.Findings)+len(r.Symptoms) > 0 || r.Status == Failed && reached
}

type answer struct {
	injected string
	named    []string
}

// answers gives what was named for each injected cause. A finding that nobody expected is
// charged to the causes that were missed or, when none was, to all of them.
func (r Result) answers() []answer {
	var extra []string
	for _, f := range r.Findings {
		if !slices.Contains(r.Expected, Expected{f.Cause, f.Node}) {
			extra = append(extra, string(f.Cause))
		}
	}
	extra = slices.Compact(slices.Sorted(slices.Values(extra)))
	instead := func(cause detectors.Cause) []string {
		named := slices.Clone(extra)
		if i := slices.Index(named, string(cause)); i >= 0 {
			named[i] = wrongNode
		}
		return named
	}
	orNone := func(named []string) []string {
		if len(named) == 0 {
			return []string{noCause}
		}
		return named
	}
	if len(r.Expected) == 0 {
		return []answer{{noCause, orNone(extra)}}
	}
	missed := func(e Expected) bool {
		return !slices.ContainsFunc(r.Findings, func(f Finding) bool { return e == Expected{f.Cause, f.Node} })
	}
	var answers []answer
	for _, e := range r.Expected {
		a := answer{string(e.Cause), []string{string(e.Cause)}}
		if missed(e) {
			a.named = orNone(instead(e.Cause))
		} else if !slices.ContainsFunc(r.Expected, missed) {
			a.named = append(a.named, instead(e.Cause)...)
		}
		answers = append(answers, a)
	}
	return answers
}
