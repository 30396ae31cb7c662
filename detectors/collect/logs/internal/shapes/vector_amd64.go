//go:build !purego

package shapes

import "golang.org/x/sys/cpu"

// window is how many bytes it takes to test a vector of positions.
const window = 32 + Length - 1

var hasVectors = cpu.X86.HasAVX2

func (s *Set) next(text []byte, from int) int {
	if !hasVectors {
		return s.nextPortably(text, from)
	}
	at, found := skipAVX2(s, text, from)
	if found {
		return at
	}
	var tail [2 * window]byte
	copy(tail[:], text[at:])
	more, _ := skipAVX2(s, tail[:], 0)
	return min(at+more, len(text))
}

// skipAVX2 stops at the first shape, or where the rest of text is shorter than a window.
//
//go:noescape
func skipAVX2(s *Set, text []byte, from int) (at int, found bool)
