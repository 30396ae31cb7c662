package report

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

func (s Status) style() style {
	switch s {
	case Passed:
		return green
	case Skipped:
		return yellow
	default:
		return red
	}
}

func (c *console) run(view runView) {
	var rows [][]cell
	for _, r := range view.Results {
		rows = append(rows, []cell{
			{text: r.Name}, {string(r.Status), r.Status.style()}, {text: fmt.Sprintf("%6s", r.Time())},
			{text: r.Fidelity}, {text: cmp.Or(r.Fixed, "-")}, {text: cmp.Or(r.Found, "-")},
		})
	}
	c.section("", []string{"scenario", "status", "  time", "fidelity", "fixed by", "cause named"}, rows)
	for _, r := range view.Results {
		if r.Remarkable() {
			c.remarks(r)
		}
	}
	c.repeats(view.Repeats)
	c.confusion(view.Confusion)
	c.changes(view)
	c.prose(red, "", view.Incomplete)
	outcome := green
	if view.Tally.Failed > 0 || view.Incomplete != "" {
		outcome = red
	}
	c.verbatim(outcome, "", view.Tally.String())
}

// section writes a table under its title, unless it has no rows.
func (c *console) section(title string, headings []string, rows [][]cell) {
	if len(rows) == 0 {
		return
	}
	c.prose(bold, "", title)
	c.table(headings, rows)
	c.blank()
}

func (c *console) remarks(r resultView) {
	c.verbatim(r.Status.style(), "", strings.ToUpper(string(r.Status))+": "+r.Name)
	c.verbatim(plain, "  ", r.Remarks())
	c.blank()
}

func (c *console) repeats(repeats []repeat) {
	var rows [][]cell
	for _, r := range repeats {
		verdict := cell{r.Verdict(), green}
		if r.Passed < r.Runs {
			verdict.style = red
		}
		rows = append(rows, []cell{{text: r.Name}, {text: fmt.Sprintf("%d of %d", r.Passed, r.Runs)}, verdict})
	}
	c.section("Repeated scenarios", []string{"scenario", "passed", "verdict"}, rows)
}

func (c *console) changes(view runView) {
	var rows [][]cell
	for _, change := range view.Changes {
		kind := cell{text: string(change.Kind)}
		if change.Kind == Regressed {
			kind.style = red
		}
		rows = append(rows, []cell{kind, {text: change.Scenario}, {text: change.Backend}, {text: change.Before}, {text: change.After}})
	}
	c.prose(bold, "", view.Compared)
	c.section("", []string{"change", "scenario", "backend", "before", "now"}, rows)
}

// confusion writes a row for each injected cause: a grid of all causes would not fit a terminal.
func (c *console) confusion(table []confusionRow) {
	var rows [][]cell
	for _, r := range table {
		wrong := cell{text: "-"}
		if r.Wrong() != "" {
			wrong = cell{r.Wrong(), red}
		}
		rows = append(rows, []cell{{text: r.Injected}, {text: strconv.Itoa(r.Runs)}, {text: strconv.Itoa(r.Right())}, wrong})
	}
	c.section("Confusion table: injected cause against named cause", []string{"injected", "runs", "named right", "named wrong"}, rows)
}
