// Package redact takes secrets out of evidence, and leaves what a diagnosis needs:
// a URL keeps its host, a setting its name, a bootstrap token its public id.
package redact

import (
	"cmp"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/falterlab/falter/internal/rewrite"
)

// Mark stands where a secret was. It is a bare word, so that URLs and shell words still parse.
const Mark = "REDACTED"

// minEchoLength keeps a weak password that is also a host's name from erasing that name.
const minEchoLength = 12

// All returns a deep copy of value with no secret in any of its strings. A secret that
// is recognised in one place is also removed where it stands with nothing to betray it.
func All[T any](value T) T {
	r := redactor{seen: map[string]bool{}}
	value = rewrite.Strings(value, r.field)
	if len(r.seen) == 0 {
		return value
	}
	var pairs []string
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }
	for _, secret := range slices.SortedFunc(maps.Keys(r.seen), longestFirst) {
		pairs = append(pairs, secret, Mark)
	}
	echoes := strings.NewReplacer(pairs...)
	return rewrite.Strings(value, func(_, text string) string { return echoes.Replace(text) })
}

// redactor meets the strings of a value in order, since one can announce the next:
// a flag its argument, a name its value, the first line of a key the rest.
type redactor struct {
	seen         map[string]bool
	name, last   string
	inPrivateKey bool
	inRancherCLI bool
}

var (
	keyLine    = lazy(`^\s*(?:[A-Za-z0-9+/=]*|(?:Proc-Type|DEK-Info):.*)\s*$`)
	openKey    = lazy(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----\s*$`)
	rancherCLI = lazy(`(?:^|/)(?:k3s|rke2)(?: server| agent)?$`)
)

func (r *redactor) field(name, text string) string {
	last, sameList := r.last, name == r.name
	r.name, r.last = name, text
	if r.inPrivateKey && sameList && keyLine().MatchString(text) {
		return r.hide(text)
	}
	r.inPrivateKey = strings.Contains(text, "PRIVATE KEY") && openKey().MatchString(text)
	r.inRancherCLI = r.inRancherCLI && sameList || containsAny(text, []string{"k3s", "rke2"}) && rancherCLI().MatchString(text)

	text = r.settings(r.bareTokens(r.shapes(text)))
	switch {
	case sameList && r.inRancherCLI && last == "-t":
		name = "--token"
	case sameList && strings.HasPrefix(last, "-") && !strings.HasPrefix(text, "-"), strings.EqualFold(name, "value"):
		name = last
	}
	if secrecyOf(name) != public && !harmless(text) {
		return r.hide(text)
	}
	return text
}

// hide gives what replaces a secret, and remembers it if it is too odd to be anything else.
func (r *redactor) hide(secret string) string {
	if len(secret) >= minEchoLength && random(secret) && !strings.Contains(secret, Mark) && !objectName().MatchString(secret) {
		r.seen[secret] = true
	}
	return Mark
}

// objectName matches what `secret=` is followed by in Kubernetes' logs, and other names.
var objectName = lazy(`^[a-z0-9]+(?:[-./][a-z0-9]+)+$`)

// random tells a generated value from a word of a sentence.
func random(text string) bool {
	return len(text) >= 8 && strings.ContainsAny(text, "0123456789") || len(text) >= 20
}

func lazy(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// runs yields the start and end of each longest stretch of bytes that belong.
func runs(text string, belongs func(byte) bool) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for to := 0; to < len(text); to++ {
			from := to
			for to < len(text) && belongs(text[to]) {
				to++
			}
			if to > from && !yield(from, to) {
				return
			}
		}
	}
}

func containsAny(text string, hints []string) bool {
	return slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(text, hint) })
}
