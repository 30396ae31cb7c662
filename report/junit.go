package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"
)

// The elements of the JUnit format that Jenkins, GitLab and GitHub's actions all read.
type (
	junitSuite struct {
		Name     string      `xml:"name,attr"`
		Tests    int         `xml:"tests,attr"`
		Failures int         `xml:"failures,attr"`
		Errors   int         `xml:"errors,attr"`
		Skipped  int         `xml:"skipped,attr"`
		Time     junitTime   `xml:"time,attr"`
		Cases    []junitCase `xml:"testcase"`
	}
	junitCase struct {
		Name    string        `xml:"name,attr"`
		Class   string        `xml:"classname,attr"`
		Time    junitTime     `xml:"time,attr"`
		Failure *junitOutcome `xml:"failure"`
		Error   *junitOutcome `xml:"error"`
		Skipped *junitOutcome `xml:"skipped"`
	}
	junitOutcome struct {
		Message string `xml:"message,attr"`
		Text    string `xml:",cdata"`
	}
	junitTime float64
)

func (t junitTime) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%.3f", float64(t)), nil }

func (s *junitSuite) add(c junitCase) {
	s.Cases = append(s.Cases, c)
	s.Tests++
	s.Time += c.Time
	switch {
	case c.Failure != nil:
		s.Failures++
	case c.Error != nil:
		s.Errors++
	case c.Skipped != nil:
		s.Skipped++
	}
}

func (s *junitSuite) write(w io.Writer) error {
	content, err := xml.MarshalIndent(struct {
		XMLName xml.Name    `xml:"testsuites"`
		Suite   *junitSuite `xml:"testsuite"`
	}{Suite: s}, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, content)
	return err
}

// diagnosisSuite has a failed case for each problem, and a skipped one for each source not read.
func diagnosisSuite(view diagnosisView) *junitSuite {
	suite := &junitSuite{Name: "falter diagnose"}
	for _, p := range view.Problems {
		text := newConsole(io.Discard)
		text.problem(p)
		suite.add(junitCase{Name: p.Name(), Class: "falter." + strings.ToLower(p.Kind()), Failure: &junitOutcome{p.Summary, text.String()}})
	}
	for _, row := range view.Checks {
		switch check := (junitCase{Name: row.Name + ": " + row.Where, Class: "falter.check"}); row.Outcome {
		case "passed":
			suite.add(check)
		case "skipped":
			check.Skipped = &junitOutcome{Message: "its evidence could not be collected"}
			suite.add(check)
		}
	}
	if len(view.Problems) == 0 {
		suite.add(junitCase{Name: "no known failure", Class: "falter.diagnosis"})
	}
	for _, skip := range view.Skipped {
		suite.add(junitCase{Name: skip.Source, Class: "falter.source", Skipped: &junitOutcome{Message: skip.Reason}})
	}
	return suite
}

func runSuite(view runView) *junitSuite {
	suite := &junitSuite{Name: "falter run"}
	for _, r := range view.Results {
		c := junitCase{Name: r.Name, Class: "falter." + cmp.Or(r.Backend, "scenario"), Time: junitTime(r.Seconds)}
		firstLine, _, _ := strings.Cut(r.Reason, "\n")
		outcome := &junitOutcome{firstLine, r.Remarks()}
		switch r.Status {
		case Passed:
		case Skipped:
			c.Skipped = outcome
		case Failed:
			c.Failure = outcome
		default:
			c.Error = outcome
		}
		suite.add(c)
	}
	if view.Incomplete != "" {
		suite.add(junitCase{Name: "all shards present", Class: "falter.report", Error: &junitOutcome{Message: view.Incomplete}})
	}
	return suite
}
