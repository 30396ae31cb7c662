package redact_test

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/tools/txtar"

	"github.com/falterlab/falter/detectors"
	"github.com/falterlab/falter/detectors/collect/logs"
	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/internal/redact"
)

// TestFindingsSurvive takes the detectors' own log fixtures through redaction and a bundle file.
// Quotes may lose a secret; causes, nodes, summaries and commands must not change.
func TestFindingsSurvive(t *testing.T) {
	reader, err := logs.NewReader(detectors.Patterns())
	if err != nil {
		t.Fatal(err)
	}
	paths, _ := filepath.Glob("../../detectors/testdata/logs/*.txtar")
	if len(paths) == 0 {
		t.Fatal("the log fixtures have moved")
	}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, fixture := range archive.Files {
			log, err := reader.Read(t.Context(), "pasted.log", bytes.NewReader(fixture.Data))
			if err != nil {
				t.Fatal(err)
			}
			raw := &evidence.Bundle{CollectedAt: time.Unix(1e9, 0), Logs: []evidence.Log{log}}
			redacted := redact.All(raw)
			live := detectors.Diagnose(redacted)
			// A URL in a summary loses its credentials in either case.
			want := redact.All(detectors.Diagnose(raw))
			if diff := cmp.Diff(want, redact.All(live), cmpopts.IgnoreFields(detectors.Quote{}, "Text"), cmpopts.IgnoreUnexported(detectors.Finding{})); diff != "" {
				t.Errorf("%s: %s: redaction changed the answer (-raw +redacted):\n%s", filepath.Base(path), fixture.Name, diff)
			}
			if diff := cmp.Diff(live, detectors.Diagnose(redact.All(throughFile(t, redacted))), cmpopts.IgnoreUnexported(detectors.Finding{})); diff != "" {
				t.Errorf("%s: %s: the bundle gives another answer (-live +saved):\n%s", filepath.Base(path), fixture.Name, diff)
			}
		}
	}
}

func throughFile(t *testing.T, b *evidence.Bundle) *evidence.Bundle {
	t.Helper()
	var file bytes.Buffer
	if err := b.WriteFile(&file, "falter test"); err != nil {
		t.Fatal(err)
	}
	saved, err := evidence.ReadFile(&file)
	if err != nil {
		t.Fatal(err)
	}
	return saved
}

func BenchmarkAll(b *testing.B) {
	for name, line := range map[string]string{
		"firewall": `-A KUBE-SERVICES -d 10.96.0.10/32 -p tcp -m comment --comment "kube-system/auth:https cluster IP" -j KUBE-SVC-ERIFXISQEP7F7OF4` + "\n",
		"secrets":  "token=abc1 password: ",
	} {
		text := strings.Repeat(line, 1<<20/len(line))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				redact.All(text)
			}
		})
	}
}
