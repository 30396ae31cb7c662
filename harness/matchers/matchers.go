// Package matchers has Gomega matchers for diagnoses and for the results of scenarios.
package matchers

import (
	"fmt"
	"slices"
	"strings"

	"github.com/onsi/gomega/gcustom"
	"github.com/onsi/gomega/types"

	"github.com/falterlab/falter/detectors"
	"github.com/falterlab/falter/harness"
	"github.com/falterlab/falter/report"
	"github.com/falterlab/falter/scenarios"
)

// HavePassed matches a report.Result that passed. One that was skipped does not match.
func HavePassed() types.GomegaMatcher {
	return onResult("to have passed", func(r report.Result) bool { return r.Status == report.Passed })
}

// HaveFailedWith matches a report.Result that failed for a reason that holds the text.
func HaveFailedWith(reason string) types.GomegaMatcher {
	return onResult(fmt.Sprintf("to have failed with %q", reason), func(r report.Result) bool {
		return r.Status == report.Failed && strings.Contains(r.Reason, reason)
	})
}

// HaveFinding matches a detectors.Report that names a cause on a node, whatever else it names.
func HaveFinding(cause detectors.Cause, node string) types.GomegaMatcher {
	return onReport("to name "+place(cause, node), func(r detectors.Report) bool {
		return slices.ContainsFunc(r.Findings, func(f detectors.Finding) bool { return f.Cause == cause && f.Node == node })
	})
}

// HaveOnlyFinding matches a detectors.Report that names a cause on a node, and no other cause or symptom.
func HaveOnlyFinding(cause detectors.Cause, node string) types.GomegaMatcher {
	expect := scenarios.Expect{Findings: []scenarios.Finding{{Cause: cause, Node: node}}}
	return onReport("to name only "+place(cause, node), func(r detectors.Report) bool { return harness.Compare(expect, r) == nil })
}

// BeSilent matches a detectors.Report with no finding and no symptom.
func BeSilent() types.GomegaMatcher { return onReport("to be silent", detectors.Report.Clean) }

func onResult(wish string, holds func(report.Result) bool) types.GomegaMatcher {
	return gcustom.MakeMatcher(func(r report.Result) (bool, error) { return holds(r), nil }).WithTemplate(
		`Expected {{.Actual.Scenario}} {{if .NegatedFailure}}not {{end}}{{.Data}}
  status:   {{.Actual.Status}}{{with .Actual.Reason}}: {{.}}{{end}}
  expected:{{range .Actual.Expected}} {{.Cause}}{{with .Node}} on {{.}}{{end}};{{else}} no cause{{end}}
  found:   {{range .Actual.Findings}} {{.Cause}}{{with .Node}} on {{.}}{{end}};{{else}} no cause{{end}}
{{- range .Actual.Symptoms}} the symptom {{.Symptom}};{{end}}
{{- with .Actual.EvidenceDir}}
  evidence: {{.}}{{end}}
{{- with .Actual.Reproduce}}
  again:    {{.}}{{end}}`, wish)
}

func onReport(wish string, holds func(detectors.Report) bool) types.GomegaMatcher {
	return gcustom.MakeMatcher(func(r detectors.Report) (bool, error) { return holds(r), nil }).WithTemplate(
		`Expected the diagnosis {{if .NegatedFailure}}not {{end}}{{.Data}}. It found:
{{- range .Actual.Findings}}
  {{.Cause}}{{with .Node}} on {{.}}{{end}}: {{.Summary}}{{else}} no cause{{end}}
{{- range .Actual.Symptoms}}
  the symptom {{.Symptom}}: {{.Summary}}{{end}}
{{- range .Actual.Skipped}}
  skipped {{.Source}}: {{.Reason}}{{end}}`, wish)
}

func place(cause detectors.Cause, node string) string {
	return strings.TrimSuffix(fmt.Sprintf("%s on %s", cause, node), " on ")
}
