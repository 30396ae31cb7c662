package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors"
	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/internal/redact"
)

// diagnosisView is the wording of a diagnosis, shared by every format that people read.
type diagnosisView struct {
	// Headline sums up the answer and the evidence behind it.
	Headline string
	// Problems holds the causes, then the symptoms that no cause explains.
	Problems []problem
	// Caveat and Collect are set when nothing was found.
	Caveat  string
	Collect []step
	Skipped []evidence.Skip
	Checks  []checkRow
	Notes   []string
}

// checkRow is the machines on which a check had one outcome.
type checkRow struct{ Outcome, Name, Where string }

// problem is a cause with its fix, or a symptom with the checks that would settle it.
type problem struct {
	Settled     bool
	ID          string
	Node        string
	Summary     string
	Explanation string
	Evidence    []quote
	Steps       []step
}

// Kind and Name make up a problem's heading.
func (p problem) Kind() string {
	if p.Settled {
		return "Cause"
	}
	return "Symptom"
}

func (p problem) Name() string { return onNode(p.ID, p.Node) }

func (p problem) StepsHeading() string {
	if p.Settled {
		return "Fix"
	}
	return "The cause is not settled. Likeliest first, with the check that tells"
}

func onNode[ID ~string](id ID, node string) string {
	if node == "" {
		return string(id)
	}
	return string(id) + " on " + node
}

// quote is evidence from one place.
type quote struct{ Origin, Text string }

// step is one numbered thing to do.
type step struct {
	// Candidate and Title name the cause that this step would settle, if it is a check.
	Candidate, Title string
	Place            string
	Why              string
	// Warning is set when the command deletes data, Note when it cannot be run as it stands.
	Warning, Note string
	Command       string
}

// Lead gives the place as the line above the command.
func (s step) Lead() string {
	if s.Command == "" {
		return s.Place
	}
	return s.Place + ":"
}

func viewDiagnosis(r detectors.Report) diagnosisView {
	view := diagnosisView{Headline: headline(r), Problems: viewProblems(r.Findings, r.Symptoms), Skipped: r.Skipped, Notes: r.Notes}
	for _, check := range r.Checks {
		for _, row := range []checkRow{{"failed", check.Name, strings.Join(check.Failed, ", ")}, {"passed", check.Name, strings.Join(check.Passed, ", ")}, {"skipped", check.Name, strings.Join(check.Skipped, ", ")}} {
			if row.Where != "" {
				view.Checks = append(view.Checks, row)
			}
		}
	}
	if r.Clean() && r.Checks != nil {
		view.Caveat = "Nothing that was checked stands in the way of an install. What was skipped is not known."
	} else if r.Clean() {
		view.Caveat = "That does not show that the cluster is healthy: only that this evidence holds no failure that falter knows."
		view.Collect = collectNext(r.Examined)
	}
	return view
}

func viewProblems(findings []detectors.Finding, symptoms []detectors.OpenSymptom) []problem {
	var problems []problem
	for _, f := range findings {
		p := problem{Settled: true, ID: string(f.Cause), Node: f.Node, Summary: f.Summary, Explanation: f.Explanation, Evidence: viewQuotes(f.Evidence)}
		for _, s := range f.Fix {
			p.Steps = append(p.Steps, viewStep(s))
		}
		problems = append(problems, p)
	}
	for _, s := range symptoms {
		page, _ := FindTopic(string(s.Symptom))
		problems = append(problems, problem{
			ID: string(s.Symptom), Summary: cmp.Or(s.Summary, page.Title), Explanation: page.What,
			Evidence: viewQuotes(s.Evidence), Steps: viewChecks(s),
		})
	}
	return problems
}

// viewChecks pairs each candidate with its check. Either list may be the longer one.
func viewChecks(s detectors.OpenSymptom) []step {
	steps := make([]step, max(len(s.Candidates), len(s.Next)))
	for i, next := range s.Next {
		steps[i] = viewStep(next)
	}
	for i, cause := range s.Candidates {
		page, _ := FindTopic(string(cause))
		steps[i].Candidate, steps[i].Title = string(cause), page.Title
	}
	return steps
}

// viewQuotes joins neighbours from the same place, so that it is named once.
func viewQuotes(from []detectors.Quote) []quote {
	var quotes []quote
	for _, q := range from {
		origin := q.Source
		if q.Line > 0 {
			origin = fmt.Sprintf("%s:%d", q.Source, q.Line)
		}
		if last := len(quotes) - 1; last >= 0 && quotes[last].Origin == origin {
			quotes[last].Text += "\n" + q.Text
		} else {
			quotes = append(quotes, quote{origin, q.Text})
		}
	}
	return quotes
}

func viewStep(s detectors.Step) step {
	view := step{Place: place(s), Why: s.Why, Command: s.Command}
	if s.Effect == detectors.Destroys {
		view.Warning = "DELETES DATA. Read it, and back up what you need, before you run it."
	}
	switch {
	case strings.Contains(s.Command, redact.Mark):
		view.Note = "A secret was taken out: put it back in place of " + redact.Mark + " before you run this."
	case s.Effect == detectors.Manual && s.Command != "":
		view.Note = "Adapt this before you run it."
	}
	return view
}

// place says on which machine a step is taken, and how to get there.
func place(s detectors.Step) string {
	switch s.Via {
	case detectors.ViaSSH:
		return "On " + cmp.Or(s.Where, "the node") + ", over SSH, as root"
	case detectors.ViaConsole:
		return "On " + cmp.Or(s.Where, "the node") + ", at its console (VM, serial or BMC; not SSH), as root"
	case detectors.ViaCloud:
		return "With the cloud's command line or web console" + aside(s.Where, "cloud")
	case detectors.ViaOperator:
		return "On your workstation" + aside(s.Where)
	default:
		return "On " + cmp.Or(s.Where, "the node")
	}
}

// aside puts where in brackets, unless it only repeats the way there.
func aside(where string, repeats ...string) string {
	for _, word := range append(repeats, "", "operator", "your workstation", "your machine") {
		if strings.EqualFold(where, word) {
			return ""
		}
	}
	return " (" + where + ")"
}

func headline(r detectors.Report) string {
	var found, read []string
	if n := len(r.Findings); n > 0 {
		found = append(found, count(n, "cause"))
	}
	if n := len(r.Symptoms); n > 0 {
		found = append(found, count(n, "unexplained symptom"))
	}
	if r.Examined.Logs > 0 || r.Examined.Lines > 0 {
		read = append(read, "in "+count(r.Examined.Lines, "line"))
		if r.Examined.Logs > 1 {
			read[0] += " of " + count(r.Examined.Logs, "log")
		}
	}
	if hosts := r.Examined.Hosts; len(hosts) > 0 {
		read = append(read, fmt.Sprintf("on %s (%s)", count(len(hosts), "host"), strings.Join(hosts, ", ")))
	}
	if clouds := slices.Concat(r.Examined.Clusters, r.Examined.Clouds); len(clouds) > 0 {
		read = append(read, "in "+joinAnd(clouds))
	}
	return strings.TrimSpace("Found "+cmp.Or(joinAnd(found), "no known failure")+" "+joinAnd(read)) + "."
}

// collectNext lists the kinds of evidence that a diagnosis lacked.
func collectNext(examined detectors.Examined) []step {
	var steps []step
	add := func(via detectors.Via, where, why, command string) {
		steps = append(steps, viewStep(detectors.Step{Via: via, Where: where, Why: why, Command: command}))
	}
	if len(examined.Hosts) == 0 {
		add(detectors.ViaOperator, "", "Let falter look at the machines themselves: a node that fails, and a control plane.",
			"falter diagnose --ssh USER@NODE --ssh USER@CONTROL-PLANE")
		add(detectors.ViaSSH, "a node that fails", "Or save its whole journal, and give that file to `falter diagnose`.",
			"journalctl --boot --no-pager >journal.log")
	}
	add(detectors.ViaOperator, "", "Give falter the installer's whole output, from the start of the attempt (kubeadm, Rancher, Terraform, Ansible).",
		"falter diagnose INSTALLER.log")
	if len(examined.Clouds) == 0 {
		add(detectors.ViaOperator, "", "If a cloud creates the nodes, add its flags: quota, capacity and identity show only there.",
			"falter diagnose --help")
	}
	return steps
}
