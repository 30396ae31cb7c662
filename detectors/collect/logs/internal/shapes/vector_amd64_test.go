//go:build !purego

package shapes

import "testing"

// FuzzNextPortably covers the code that other processors run.
func FuzzNextPortably(f *testing.F) {
	had := hasVectors
	hasVectors = false
	f.Cleanup(func() { hasVectors = had })
	FuzzNext(f)
}
