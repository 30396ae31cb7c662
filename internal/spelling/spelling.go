// Package spelling finds what a user meant to type.
package spelling

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known word that typed is most likely a slip for, or "".
func Nearest(typed string, known []string) string {
	nearest, best := "", len(typed)/3+2
	for _, word := range known {
		if len(typed) > 2*len(word)+4 {
			continue
		}
		if distance := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(word)); distance < best {
			nearest, best = word, distance
		}
	}
	return nearest
}

// listable is the longest list of words that is worth reading in an error.
const listable = 12

// Unknown is the error for a word that is not among the known ones of its kind.
func Unknown(kind, typed string, known []string) error {
	switch nearest := Nearest(typed, known); {
	case nearest != "":
		return fmt.Errorf("unknown %s %.60q: did you mean %q?", kind, typed, nearest)
	case len(known) > 0 && len(known) <= listable:
		return fmt.Errorf("unknown %s %.60q: use one of %s", kind, typed, strings.Join(known, ", "))
	}
	return fmt.Errorf("unknown %s %.60q", kind, typed)
}
