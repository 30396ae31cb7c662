//go:build !purego

package phrases

import "golang.org/x/sys/cpu"

const vectorSize = 32

var hasVectors = cpu.X86.HasAVX2 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

// packings lists, for each set of kept bytes out of eight, their positions. The last entry is
// padding for a 16-byte load.
var packings = func() (table [257][8]uint8) {
	for set := range 256 {
		positions := table[set][:0]
		for at := range uint8(8) {
			if set>>at&1 == 1 {
				positions = append(positions, at)
			}
		}
	}
	return table
}()

// appendByVectors appends the skeleton of as much of text as whole vectors can be loaded for.
// dst must have room for text and one more vector.
func appendByVectors(dst, text []byte) (grown, rest []byte) {
	if !hasVectors {
		return dst, text
	}
	n := min(len(text), cap(text)&^(vectorSize-1))
	return dst[:len(dst)+copyKeptAVX2(dst[len(dst):], text[:n], &packings)], text[n:]
}

//go:noescape
func copyKeptAVX2(out, text []byte, packings *[257][8]uint8) int
