package phrases

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// FuzzFind compares the index with a plain search.
func FuzzFind(f *testing.F) {
	f.Add("Took too-long: TOOK\ttoo long, x509 NOSPACE"+strings.Repeat(".", 250)+"tooktoolong", "took too long|x509|nospace|too")
	f.Add("aaaaaaaaaaaaaaaaa", "aaa|aaaaa|aaaaaaaaaaaa")
	f.Add(strings.Repeat("/09:@AZ[`az{\x10\xb0\xe1 NotReady: EOF", 40), "09azaz|not ready|eof|readyeof09azaznot")
	others := regexp.MustCompile(`[^a-zA-Z0-9]`)
	skeleton := func(text string) string { return strings.ToLower(others.ReplaceAllString(text, "")) }
	f.Fuzz(func(t *testing.T, text, list string) {
		phrases := slices.DeleteFunc(strings.Split(list, "|"), func(p string) bool { return len(skeleton(p)) < 3 })
		index, err := New(phrases)
		if err != nil {
			t.Fatal(err)
		}
		var got, want []Match
		index.Find(AppendSkeleton(nil, []byte(text)), func(m Match) { got = append(got, m) })
		text = skeleton(text)
		for i, phrase := range phrases {
			phrase = skeleton(phrase)
			for at := range len(text) {
				if strings.HasPrefix(text[at:], phrase) {
					want = append(want, Match{Phrase: i, Start: at, End: at + len(phrase)})
				}
			}
		}
		slices.SortFunc(got, func(a, b Match) int { return cmp.Or(a.Phrase-b.Phrase, a.Start-b.Start) })
		if !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
