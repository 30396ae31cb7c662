package scenarios_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/falterlab/falter/detectors"
	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/harness"
	"github.com/falterlab/falter/scenarios"
	"github.com/falterlab/falter/scenarios/internal/gendocs"
)

func catalogue(t *testing.T) []*scenarios.Scenario {
	t.Helper()
	all, err := scenarios.Select()
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestEveryCauseHasAScenarioNamedAfterIt(t *testing.T) {
	replayed := 0
	for _, d := range detectors.All() {
		s, err := scenarios.Named(string(d.Cause))
		if err != nil || !slices.Contains(s.Expect.Causes(), d.Cause) {
			t.Errorf("%s: %v", d.Cause, err)
		} else if s.Fidelity == scenarios.Replayed {
			replayed++
		}
	}
	if replayed > 4 {
		t.Errorf("%d causes are only replayed", replayed)
	}
}

// Every detector meets the evidence of every other cause here. `make captures` takes it again.
func TestEveryCaptureGetsExactlyItsAnswer(t *testing.T) {
	for _, s := range catalogue(t) {
		t.Run(s.Name, func(t *testing.T) {
			file, err := os.Open(filepath.Join("testdata", "captures", s.Name+".json"))
			if err != nil {
				t.Fatalf("%v: run `make captures SCENARIOS=%s`", err, s.Name)
			}
			defer file.Close()
			bundle, err := evidence.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			if err := harness.Compare(s.Expect, detectors.Diagnose(bundle)); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestGeneratedDocsAreCurrent(t *testing.T) {
	for path, want := range gendocs.Files() {
		if got, err := os.ReadFile(filepath.Join("..", path)); err != nil || string(got) != want {
			t.Errorf("%s is stale: run `make docs` (%v)", path, err)
		}
	}
}
