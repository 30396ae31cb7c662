package detectors

import "github.com/falterlab/falter/detectors/evidence"

// Diagnose runs every detector on the evidence.
func Diagnose(b *evidence.Bundle) Report {
	report := Report{Schema: ReportSchema, Findings: []Finding{}, Symptoms: []OpenSymptom{}, Skipped: append([]evidence.Skip{}, b.Skipped...)}
	for _, d := range All() {
		if d.Live == nil {
			continue
		}
		for _, f := range d.Live(b).Findings {
			f.Cause, f.Explanation = d.Cause, d.Page.What
			report.Findings = append(report.Findings, f)
		}
	}
	return report
}
