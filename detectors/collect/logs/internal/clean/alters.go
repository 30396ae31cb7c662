package clean

import (
	"slices"

	"github.com/falterlab/falter/detectors/collect/logs/internal/ascii"
	"github.com/falterlab/falter/detectors/collect/logs/internal/phrases"
	"github.com/falterlab/falter/detectors/collect/logs/internal/shapes"
)

// alterations are the shapes of the places at which cleaning may change the ASCII letters and digits of a text.
var alterations = func() (set shapes.Set) {
	const digits = "0123456789"
	for group, shape := range [shapes.Groups][]string{
		{"\x1b&"},
		{`\`, digits + ";abcdefghijklmnopqrstuvwxyz"},
		{`]\`, "(", `hm\`},
		{"#", "0", "13"},
		{";", "m"},
		{"[;", digits, "m"},
		{"[;", digits, digits, "m"},
		{";", digits, digits, digits},
	} {
		set.Add(group, shape...)
	}
	return set
}()

// NextAlteration returns the first offset, from the one given, at which cleaning may change the
// ASCII letters and digits of raw, or len(raw). It is much faster than cleaning.
func NextAlteration(raw []byte, from int) int {
	at := alterations.Next(raw, from)
	for at < len(raw) && !mayAlter(raw[at:]) {
		at = alterations.Next(raw, at+1)
	}
	return at
}

// mayAlter rules out the commonest places that have only the shape of an alteration.
func mayAlter(text []byte) bool {
	return text[0] != '+' && (text[0] != '&' || entityLength(text) > 0 || ascii.At(text, 1) == '\\')
}

// Alters reports whether raw has an alteration.
func Alters(raw []byte) bool { return NextAlteration(raw, 0) < len(raw) }

// AppendSkeleton appends the skeleton that raw has once it is clean.
func (c *Cleaner) AppendSkeleton(dst, raw []byte) []byte {
	if Alters(raw) {
		raw = c.Clean(raw)
	}
	return phrases.AppendSkeleton(dst, raw)
}

// MayEndInEscape reports whether a line may have been cut inside an escape, an entity or a colour code.
func MayEndInEscape(line []byte) bool {
	const longest = len("[01;31m")
	for _, c := range slices.Backward(line[max(0, len(line)-longest):]) {
		if !ascii.IsAlnum(c) && c != ';' && c != '#' {
			return c == '\\' || c == '&' || c == '[' || c == escape
		}
	}
	return false
}
