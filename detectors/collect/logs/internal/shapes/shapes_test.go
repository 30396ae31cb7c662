package shapes

import (
	"strings"
	"testing"
)

// FuzzNext compares a set of two literals with a plain search.
func FuzzNext(f *testing.F) {
	var set Set
	set.Add(0, "a", "\xe1")
	set.Add(Groups-1, "6", "4", "4", "3")
	for padding := range 70 {
		f.Add(strings.Repeat("a", padding) + "6443 644a\xe1" + strings.Repeat("\x86", padding) + "6443")
	}
	f.Fuzz(func(t *testing.T, text string) {
		want := len(text)
		for from := len(text); from >= 0; from-- {
			if strings.HasPrefix(text[from:], "a\xe1") || strings.HasPrefix(text[from:], "6443") {
				want = from
			}
			if got := set.Next([]byte(text), from); got != want {
				t.Fatalf("from %d: got %d, want %d", from, got, want)
			}
		}
	})
}
