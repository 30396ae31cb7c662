package detectors_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/falterlab/falter/detectors"
	"github.com/falterlab/falter/detectors/collect/logs"
	"github.com/falterlab/falter/detectors/evidence"
)

// A logFixture is one section of an archive in testdata/logs:
//
//	-- what the case shows: ANSWER --
//	the log
//	#> text that a summary, step or place of the answer must hold
//
// ANSWER is "nothing", or every finding and symptom, as cause, cause@node, symptom or
// symptom>first-candidate. Under "each line", every line is a case of its own.
type logFixture struct {
	name, log string
	answer    []string
	says      []string
}

func loadLogFixtures(t *testing.T, path string) []logFixture {
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var fixtures []logFixture
	for _, section := range archive.Files {
		name, answer, ok := strings.Cut(section.Name, ": ")
		if !ok {
			t.Fatalf("%s: section %q gives no answer", path, section.Name)
		}
		f := logFixture{name: name, answer: slices.DeleteFunc(strings.Fields(answer), func(id string) bool { return id == "nothing" })}
		for line := range strings.Lines(string(section.Data)) {
			if text, isCheck := strings.CutPrefix(line, "#> "); isCheck {
				f.says = append(f.says, strings.TrimSpace(text))
			} else if name == "each line" {
				fixtures = append(fixtures, logFixture{name: fmt.Sprintf("%.50s", strings.TrimSpace(line)), log: line, answer: f.answer})
			} else {
				f.log += line
			}
		}
		if name != "each line" {
			fixtures = append(fixtures, f)
		}
	}
	return fixtures
}

func TestLogFixtures(t *testing.T) {
	reader, err := logs.NewReader(detectors.Patterns())
	if err != nil {
		t.Fatal(err)
	}
	paths, _ := filepath.Glob("testdata/logs/*.txtar")
	hit := map[string]bool{}
	for _, path := range paths {
		for _, f := range loadLogFixtures(t, path) {
			log, err := reader.Read(t.Context(), "pasted.log", strings.NewReader(f.log))
			if err != nil {
				t.Fatalf("%s: %s: %v", path, f.name, err)
			}
			for _, s := range log.Sightings {
				hit[s.Pattern] = true
			}
			t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar")+"/"+f.name, func(t *testing.T) { f.judge(t, log) })
		}
	}
	for _, p := range detectors.Patterns() {
		if !hit[p.ID] {
			t.Errorf("no fixture shows the message %s", p.ID)
		}
	}
}

var unfilled = regexp.MustCompile(`[^$%{]\{[a-zA-Z]\w*[|}]`)

func (f logFixture) judge(t *testing.T, log evidence.Log) {
	report := detectors.Diagnose(&evidence.Bundle{Logs: []evidence.Log{log}})
	var got, prose []string
	var steps []detectors.Step
	// An answer is compared in its long form only where the fixture uses that form.
	add := func(id, mark, detail string) {
		if slices.ContainsFunc(f.answer, func(want string) bool { return strings.HasPrefix(want, id+mark) }) {
			id += mark + detail
		}
		got = append(got, id)
	}
	for _, finding := range report.Findings {
		add(string(finding.Cause), "@", finding.Node)
		prose, steps = append(prose, finding.Summary), append(steps, finding.Fix...)
		if len(finding.Fix) == 0 {
			t.Errorf("%s has no fix", finding.Cause)
		}
	}
	for _, symptom := range report.Symptoms {
		add(string(symptom.Symptom), ">", string(symptom.Candidates[0]))
		prose = append(prose, symptom.Summary)
		steps = append(steps, slices.DeleteFunc(symptom.Next, func(s detectors.Step) bool { return s.Command == "" })...)
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(f.answer))) {
		var seen []string
		for _, s := range log.Sightings {
			seen = append(seen, s.Pattern)
		}
		t.Errorf("got %v, want %v\nmessages: %v\n%s", got, f.answer, seen, f.log)
	}

	for _, step := range steps {
		prose = append(prose, step.Where, step.Why, step.Command)
		if step.Where == "" || step.Via == "" || step.Why == "" {
			t.Errorf("a step lacks its place or its reason: %+v", step)
		}
	}
	text := strings.Join(prose, "\n")
	if left := unfilled.FindString(text); left != "" {
		t.Errorf("the placeholder %q is not filled in:\n%s", left, text)
	}
	for _, want := range f.says {
		if !strings.Contains(text, want) {
			t.Errorf("the answer lacks %q:\n%s", want, text)
		}
	}
	if encoded, _ := json.Marshal(report); strings.Contains(string(encoded), `":null`) {
		t.Errorf("the JSON holds a null: %s", encoded)
	}
}
