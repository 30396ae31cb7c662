package report

import (
	"fmt"
	"strconv"
	"strings"
)

func (m *markdown) diagnosis(view diagnosisView) {
	for _, p := range view.Problems {
		m.problem(p)
	}
	if view.Checks != nil {
		var rows [][]string
		for _, row := range view.Checks {
			rows = append(rows, []string{row.Outcome, prose(row.Name), prose(row.Where)})
		}
		m.heading(2, "Checks")
		m.table([]string{"Outcome", "Check", "Where"}, rows)
	}
	for _, note := range view.Notes {
		m.paragraph(prose("On its way: " + note))
	}
	if view.Caveat != "" {
		m.heading(2, prose(view.Headline))
		m.paragraph(view.Caveat)
		m.steps("Collect next", view.Collect)
	}
	if len(view.Skipped) > 0 {
		m.heading(2, "Skipped, so not checked")
		for _, skip := range view.Skipped {
			m.item("- ", func(m *markdown) { m.paragraph(prose(skip.Source + ": " + skip.Reason)) })
		}
	}
	if view.Caveat == "" {
		m.paragraph("---")
		m.paragraph(prose(view.Headline))
	}
}

func (m *markdown) problem(p problem) {
	m.heading(2, p.Kind()+": "+prose(p.Name()))
	m.paragraph(prose(p.Summary))
	m.paragraph(prose(p.Explanation))
	if len(p.Evidence) > 0 {
		m.heading(3, "Evidence")
	}
	for _, q := range p.Evidence {
		m.paragraph(prose(q.Origin))
		m.fence("text", q.Text)
	}
	m.steps(p.StepsHeading(), p.Steps)
}

func (m *markdown) steps(heading string, steps []step) {
	if len(steps) > 0 {
		m.heading(3, heading)
	}
	for i, s := range steps {
		m.item(fmt.Sprintf("%d. ", i+1), func(m *markdown) {
			if s.Candidate != "" {
				m.paragraph(strings.TrimSuffix("**"+prose(s.Candidate)+"**: "+prose(s.Title), ": "))
			}
			m.step(s)
		})
	}
}

func (m *markdown) step(s step) {
	m.paragraph(prose(s.Why))
	if s.Warning != "" {
		m.paragraph("**" + s.Warning + "**")
	}
	m.paragraph(s.Note)
	m.paragraph(prose(s.Lead()))
	m.fence("sh", s.Command)
}

func (m *markdown) run(view runView) {
	m.heading(2, view.Tally.String())
	m.paragraph(prose(view.Incomplete))
	m.paragraph(prose(view.Compared))
	var changes, results, repeats, answers [][]string
	for _, c := range view.Changes {
		changes = append(changes, []string{string(c.Kind), c.Scenario, c.Backend, c.Before, c.After})
	}
	m.table([]string{"Change", "Scenario", "Backend", "Before", "Now"}, changes)
	for _, r := range view.Results {
		results = append(results, []string{r.Name, string(r.Status), r.Time(), r.Fidelity, r.Fixed, r.Found})
	}
	m.table([]string{"Scenario", "Status", "Time", "Fidelity", "Fixed by", "Cause named"}, results)
	for _, r := range view.Results {
		if r.Remarkable() {
			m.heading(3, prose(string(r.Status)+": "+r.Name))
			m.fence("text", r.Remarks())
		}
	}
	for _, r := range view.Repeats {
		repeats = append(repeats, []string{r.Name, fmt.Sprintf("%d of %d", r.Passed, r.Runs), r.Verdict()})
	}
	m.table([]string{"Repeated scenario", "Passed", "Verdict"}, repeats)
	for _, r := range view.Confusion {
		answers = append(answers, []string{r.Injected, strconv.Itoa(r.Runs), strconv.Itoa(r.Right()), r.Wrong()})
	}
	m.table([]string{"Injected cause", "Runs", "Named right", "Named wrong"}, answers)
}
