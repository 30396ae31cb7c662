package detectors_test

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/falterlab/falter/detectors"
)

// declaredIDs reads the ids of one type from ids.go, since Go cannot list constants.
func declaredIDs(t *testing.T, kind string) []string {
	t.Helper()
	source, err := os.ReadFile("ids.go")
	if err != nil {
		t.Fatal(err)
	}
	var ids []string
	for _, match := range regexp.MustCompile(kind+` += "(.+)"`).FindAllSubmatch(source, -1) {
		ids = append(ids, string(match[1]))
	}
	slices.Sort(ids)
	return ids
}

func requireWholePage(t *testing.T, id string, page detectors.Page) {
	t.Helper()
	if slices.Contains([]string{page.Title, page.What, page.LookAlikes, page.Fix}, "") {
		t.Errorf("the page of %s lacks a part: %+v", id, page)
	}
}

func TestEveryCauseHasOneWholeDetector(t *testing.T) {
	var ids []string
	for _, d := range detectors.All() {
		ids = append(ids, string(d.Cause))
		requireWholePage(t, string(d.Cause), d.Page)
		if slices.Contains([]string{d.Check.Where, d.Check.Why, d.Check.Command}, "") {
			t.Errorf("the check of %s lacks a part: %+v", d.Cause, d.Check)
		}
		if len(d.Messages) == 0 || len(d.Explains) == 0 {
			t.Errorf("%s has no message, or explains no symptom", d.Cause)
		}
	}
	if want := declaredIDs(t, "Cause"); !slices.Equal(ids, want) {
		t.Errorf("the detectors are for\n%v, and the causes are\n%v", ids, want)
	}
}

func TestEverySymptomHasOneWholePage(t *testing.T) {
	var ids []string
	for _, s := range detectors.Symptoms() {
		ids = append(ids, string(s.ID))
		requireWholePage(t, string(s.ID), s.Page)
		if len(s.Candidates) < 2 {
			t.Errorf("%s has only the candidates %v", s.ID, s.Candidates)
		}
	}
	if want := declaredIDs(t, "SymptomID"); !slices.Equal(ids, want) {
		t.Errorf("the pages are for\n%v, and the symptoms are\n%v", ids, want)
	}
}

// Causes that hid each other, directly or in a ring, would leave no finding at all.
func TestNoCauseHidesItself(t *testing.T) {
	hides := map[detectors.Cause][]detectors.Cause{}
	for _, d := range detectors.All() {
		hides[d.Cause] = d.Hides
	}
	var follow func(path []detectors.Cause)
	follow = func(path []detectors.Cause) {
		for _, next := range hides[path[len(path)-1]] {
			if slices.Contains(path, next) {
				t.Fatalf("%v hides %s again", path, next)
			}
			follow(append(slices.Clone(path), next))
		}
	}
	for cause := range hides {
		follow([]detectors.Cause{cause})
	}
}
