package earliest_test

import (
	"regexp"
	"slices"
	"testing"

	"github.com/falterlab/falter/detectors/collect/logs/internal/earliest"
)

func TestRest(t *testing.T) {
	finder, err := earliest.New(`(?i)took (\d+)[mµ]s`)
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"it took long, and then Took 12µs more": " then Took 12µs more",
		"took 1ms":                              "took 1ms",
		"it took long":                          "",
	} {
		if rest, ok := finder.Rest(text); ok != (want != "") || ok && rest != want {
			t.Errorf("%q gives %q, %v; want %q", text, rest, ok, want)
		}
	}
}

// FuzzRest compares a search of the rest with one of the whole text.
func FuzzRest(f *testing.F) {
	for _, expression := range []string{`\b(a+)\b`, `^b|c$`, `(?i)k.é`, `x*`, `\B"`, `(\S+):(\d+)`, `a.{9}c`, `[^\x00-\x{10FFFF}]`} {
		f.Add(expression, "ba b aa \u212aßÉ \"host:22 aabaaababbaabababaaabbbaaaabbc")
	}
	f.Fuzz(func(t *testing.T, expression, text string) {
		compiled, err := regexp.Compile(expression)
		if err != nil {
			return
		}
		finder, err := earliest.New(expression)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		if rest, ok := finder.Rest(text); ok {
			got = compiled.FindStringSubmatch(rest)
		}
		if want := compiled.FindStringSubmatch(text); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
