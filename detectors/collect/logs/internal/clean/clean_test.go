package clean

import (
	"bytes"
	"testing"

	"github.com/falterlab/falter/detectors/collect/logs/internal/phrases"
)

// FuzzAlters holds the promise on which the search of raw text rests.
func FuzzAlters(f *testing.F) {
	for _, seed := range []string{`a\"b\" \u003e \x2d \033[0m`, "&amp;gt; #011", "\x1b]0;title\a [31ma[0m ^[[1m", "[a](http://b) **c** <http://d>", "“a”\u00a0\x93", "[38;5;196m", "[0;m", "[1;1234m", "[5m a", "\\e[1m", "[a](mailto:b)", "#033", "]\\(", "[a\\]\\(http://b)"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		cleaned := new(Cleaner).Clean(raw)
		if !Alters(raw) && !bytes.Equal(phrases.AppendSkeleton(nil, raw), phrases.AppendSkeleton(nil, cleaned)) {
			t.Errorf("%q became %q unannounced", raw, cleaned)
		}
	})
}
