package harness

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors"
	"github.com/falterlab/falter/scenarios"
)

// verdict is an error that fails a scenario. Any other means that the lab itself did not work.
type verdict struct{ error }

func (v verdict) Unwrap() error { return v.error }

func failf(format string, args ...any) error { return verdict{fmt.Errorf(format, args...)} }

// Compare returns nil when a report has exactly the expected causes, on their nodes, and the
// expected symptoms. Its error says what is missing and what is extra.
func Compare(expect scenarios.Expect, found detectors.Report) error {
	var wanted, named []string
	for _, f := range expect.Findings {
		wanted = append(wanted, describe(f.Cause, f.Node))
	}
	for _, id := range expect.Symptoms {
		wanted = append(wanted, "the symptom "+string(id))
	}
	summaries := map[string]string{}
	for _, f := range found.Findings {
		named = append(named, describe(f.Cause, f.Node))
		summaries[named[len(named)-1]] = f.Summary
	}
	for _, s := range found.Symptoms {
		named = append(named, "the symptom "+string(s.Symptom))
		summaries[named[len(named)-1]] = s.Summary
	}

	var problems []string
	for _, missing := range without(wanted, named) {
		problems = append(problems, "missing: "+missing)
	}
	for _, extra := range without(named, wanted) {
		problems = append(problems, strings.TrimSuffix("extra: "+extra+": "+summaries[extra], ": "))
	}
	if len(problems) > 0 {
		return failf("expected %s, but found %s\n%s", listOf(wanted), listOf(named), strings.Join(problems, "\n"))
	}
	for _, f := range expect.Findings {
		if err := checkWords(f, found.Findings); err != nil {
			return err
		}
	}
	return nil
}

func checkWords(expected scenarios.Finding, found []detectors.Finding) error {
	pattern, err := regexp.Compile(expected.Says)
	if err != nil {
		return err
	}
	var summary string
	for _, f := range found {
		if f.Cause != expected.Cause || f.Node != expected.Node {
			continue
		}
		summary = f.Summary
		if pattern.MatchString(summary) || slices.ContainsFunc(f.Evidence, func(q detectors.Quote) bool { return pattern.MatchString(q.Text) }) {
			return nil
		}
	}
	return failf("%s does not say %q, but: %s", describe(expected.Cause, expected.Node), expected.Says, summary)
}

func describe(cause detectors.Cause, node string) string {
	if node == "" {
		return string(cause)
	}
	return fmt.Sprintf("%s on %s", cause, node)
}

func without(list, others []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return slices.Contains(others, item) })
}

func listOf(items []string) string {
	if len(items) == 0 {
		return "nothing"
	}
	return strings.Join(items, " and ")
}

// setAside splits off the findings whose cause is allowed, unless the scenario is about that cause.
func setAside(found detectors.Report, allow []detectors.Cause, expect scenarios.Expect) (detectors.Report, []detectors.Finding) {
	var judged, allowed []detectors.Finding
	for _, f := range found.Findings {
		expected := slices.ContainsFunc(expect.Findings, func(e scenarios.Finding) bool { return e.Cause == f.Cause && e.Node == f.Node })
		if slices.Contains(allow, f.Cause) && !expected {
			allowed = append(allowed, f)
		} else {
			judged = append(judged, f)
		}
	}
	found.Findings = judged
	return found, allowed
}
