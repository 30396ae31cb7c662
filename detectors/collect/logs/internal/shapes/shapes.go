// Package shapes finds the places in a text where the next few bytes may have one of a few shapes.
package shapes

import (
	"strings"

	"github.com/falterlab/falter/detectors/collect/logs/internal/ascii"
)

const (
	// Length is how many bytes of a shape are compared.
	Length = 4
	// Groups is how many shapes a Set keeps apart.
	Groups = 8
)

// Set has, for each position of a shape and each value of a byte's low and high half, a bit for
// every group that allows it. Its zero value is empty.
type Set [Length]struct{ low, high [16]uint8 }

// Add adds a shape, given as the bytes that each position allows. Later positions allow any.
// A byte also passes if each of its halves is that of one which the group allows there.
func (s *Set) Add(group int, positions ...string) {
	for at := range s {
		for c := range 256 {
			if at >= len(positions) || strings.IndexByte(positions[at], byte(c)) >= 0 {
				s[at].low[c%16] |= 1 << group
				s[at].high[c/16] |= 1 << group
			}
		}
	}
}

// Next returns the first offset, from the one given, at which a shape may start, or len(text).
func (s *Set) Next(text []byte, from int) int { return s.next(text, from) }

func (s *Set) nextPortably(text []byte, at int) int {
	for at < len(text) && !s.fits(text[at:]) {
		at++
	}
	return at
}

func (s *Set) fits(text []byte) bool {
	groups := ^uint8(0)
	for at := range s {
		c := ascii.At(text, at)
		if groups &= s[at].low[c%16] & s[at].high[c/16]; groups == 0 {
			return false
		}
	}
	return true
}
