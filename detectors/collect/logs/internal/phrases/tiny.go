package phrases

import (
	"strings"

	"github.com/falterlab/falter/detectors/collect/logs/internal/shapes"
)

// tinyTable finds the phrases that are too short to be sampled, by their first bytes.
type tinyTable struct {
	starts  shapes.Set
	members []member
}

func newTinyTable(members []member) *tinyTable {
	t := &tinyTable{members: members}
	for i, m := range members {
		// The shortest have a group to themselves, since they allow any last byte.
		group := 0
		if len(m.skeleton) >= shapes.Length {
			group = 1 + i%(shapes.Groups-1)
		}
		t.starts.Add(group, strings.Split(string(m.skeleton), "")...)
	}
	return t
}

func (t *tinyTable) find(skeleton []byte, found func(Match)) {
	for at := t.starts.Next(skeleton, 0); at < len(skeleton); at = t.starts.Next(skeleton, at+1) {
		for i := range t.members {
			t.members[i].reportAt(skeleton, at, found)
		}
	}
}
