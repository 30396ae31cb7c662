//go:build !purego

package shapes

import "golang.org/x/sys/cpu"

// skipByVectors stops at the first shape, or where the rest of text is too short for a vector.
func (s *Set) skipByVectors(text []byte, from int) int {
	if !cpu.X86.HasAVX2 {
		return from
	}
	return skipAVX2(s, text, from)
}

//go:noescape
func skipAVX2(s *Set, text []byte, from int) int
