//go:build !purego

package phrases

import "testing"

// FuzzFindPortably covers the code that other processors run.
func FuzzFindPortably(f *testing.F) {
	had := hasVectors
	hasVectors = false
	f.Cleanup(func() { hasVectors = had })
	FuzzFind(f)
}
