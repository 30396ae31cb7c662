package report

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/falterlab/falter/detectors"
)

// judged makes a diagnosed result from lists of cause@node.
func judged(expected, found string) Result {
	r := Result{Status: Failed, Steps: []TimedStep{{Name: DiagnoseStep}}}
	for entry := range strings.FieldsSeq(expected) {
		cause, node, _ := strings.Cut(entry, "@")
		r.Expected = append(r.Expected, Expected{Cause: detectors.Cause(cause), Node: node})
	}
	for entry := range strings.FieldsSeq(found) {
		cause, node, _ := strings.Cut(entry, "@")
		r.Findings = append(r.Findings, Finding{Finding: detectors.Finding{Cause: detectors.Cause(cause), Node: node}})
	}
	return r
}

func TestConfusion(t *testing.T) {
	for want, result := range map[string]Result{
		"a: 1 right; b: 1 right; ":                  judged("a@n b", "b a@n"),
		"a: 0 right (none) x1; ":                    judged("a", ""),
		"a: 0 right (wrong node) x1; ":              judged("a@n", "a@m"),
		"a: 1 right c x1; ":                         judged("a", "a c"),
		"a: 1 right; b: 0 right c x1; ":             judged("a b", "a c"),
		"(none): 1 right; ":                         judged("", ""),
		"(none): 0 right c x1; ":                    judged("", "c@n c@m"),
		"" /* the fault did not bite: no answer */ : {Status: Failed, Expected: []Expected{{Cause: "a"}}},
	} {
		var got string
		for _, row := range confusion([]Result{result}) {
			got += strings.TrimSpace(fmt.Sprintf("%s: %d right %s", row.Injected, row.Right(), row.Wrong())) + "; "
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestCompare(t *testing.T) {
	runOf := func(statuses string) (run Run) {
		for status := range strings.FieldsSeq(statuses) {
			run.Results = append(run.Results, Result{Scenario: "s", Status: Status(status)})
		}
		return run
	}
	for _, c := range []struct {
		before, after string
		want          ChangeKind
	}{
		{"passed", "passed", ""}, {"", "passed", ""}, {"skipped", "skipped", ""},
		{"passed", "error", Regressed}, {"passed", "passed failed", Regressed},
		{"skipped", "failed", NewFailure}, {"passed failed", "failed", StillFailing},
		{"passed", "skipped", NoLongerRun}, {"failed", "", NoLongerRun}, {"failed", "passed", Mended},
	} {
		var got ChangeKind
		for _, change := range Compare(runOf(c.before), runOf(c.after)).Changes {
			got += change.Kind
		}
		if got != c.want {
			t.Errorf("%q then %q: got %q, want %q", c.before, c.after, got, c.want)
		}
	}
}

func TestEachBackendNeedsAllItsShards(t *testing.T) {
	root := t.TempDir()
	for i, part := range []struct {
		backend string
		index   int
	}{{"sandbox", 1}, {"sandbox", 2}, {"kind", 1}, {"", 3}} {
		run := Run{Shard: Shard{part.index, 3}}
		if part.backend != "" {
			run.Results = []Result{{Scenario: fmt.Sprint("s", part.index), Backend: part.backend, Status: Passed}}
		}
		if err := SaveRun(filepath.Join(root, fmt.Sprint(i)), run); err != nil {
			t.Fatal(err)
		}
	}
	merged, err := Merge(root)
	if diff := cmp.Diff([]string{"2/3 on kind"}, merged.MissingShards); err != nil || diff != "" || len(merged.Results) != 3 {
		t.Errorf("%d results, %v\n%s", len(merged.Results), err, diff)
	}
}

func TestSavedRunHasNoSecretAndNoNull(t *testing.T) {
	dir := t.TempDir()
	run := Run{Results: []Result{{Scenario: "s", Status: Errored, Reason: "kubeadm join --token abcdef.planted123456789 failed"}}}
	if err := SaveRun(dir, run); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"run.json", "junit.xml", "report.html"} {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if text := string(content); err != nil || strings.Contains(text, "planted") || strings.Contains(text, ": null") || !strings.Contains(text, "abcdef.REDACTED") {
			t.Errorf("%s: %v\n%s", name, err, text)
		}
	}
}
