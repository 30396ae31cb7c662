package report

import (
	"fmt"
	"strings"
)

func (c *console) diagnosis(view diagnosisView) {
	for _, p := range view.Problems {
		c.problem(p)
		c.blank()
	}
	for _, row := range view.Checks {
		c.verbatim(map[string]style{"failed": red, "passed": plain, "skipped": yellow}[row.Outcome], "", fmt.Sprintf("%-8s %-32s %s", row.Outcome, row.Name, row.Where))
	}
	if view.Checks != nil {
		c.blank()
	}
	for _, note := range view.Notes {
		c.prose(plain, "", "On its way: "+note)
		c.blank()
	}
	if view.Caveat != "" {
		c.prose(bold, "", view.Headline)
		c.prose(plain, "", view.Caveat)
		c.steps("Collect next", view.Collect)
	}
	if len(view.Skipped) > 0 {
		if view.Caveat != "" {
			c.blank()
		}
		c.verbatim(yellow, "", "Skipped, so not checked")
		for _, skip := range view.Skipped {
			c.prose(plain, "  - ", skip.Source+": "+skip.Reason)
		}
	}
	if view.Caveat == "" {
		if len(view.Skipped) > 0 {
			c.blank()
		}
		c.prose(plain, "", view.Headline)
		c.verbatim(faint, "", "More, and how to tell it from its look-alikes: falter explain "+view.Problems[0].ID)
	}
}

func (c *console) problem(p problem) {
	heading := yellow
	if p.Settled {
		heading = red
	}
	c.verbatim(heading, "", strings.ToUpper(p.Kind())+": "+p.Name())
	c.prose(bold, "  ", p.Summary)
	if p.Explanation != "" {
		c.blank()
		c.prose(plain, "  ", p.Explanation)
	}
	if len(p.Evidence) > 0 {
		c.blank()
		c.verbatim(bold, "  ", "Evidence")
	}
	for _, q := range p.Evidence {
		c.verbatim(faint, "    ", q.Origin)
		c.verbatim(plain, "    | ", q.Text)
	}
	c.steps(p.StepsHeading(), p.Steps)
}

func (c *console) steps(heading string, steps []step) {
	for i, s := range steps {
		c.blank()
		if i == 0 {
			c.prose(bold, "  ", heading)
		}
		c.step(fmt.Sprintf("%5d. ", i+1), s)
	}
}

func (c *console) step(prefix string, s step) {
	indent := strings.Repeat(" ", len(prefix))
	for _, line := range []cell{
		{strings.TrimSuffix(s.Candidate+": "+s.Title, ": "), bold},
		{s.Why, plain}, {s.Warning, red}, {s.Note, yellow}, {s.Lead(), faint},
	} {
		if line.text != "" {
			c.prose(line.style, prefix, line.text)
			prefix = indent
		}
	}
	c.command(indent+"  ", s.Command)
}
