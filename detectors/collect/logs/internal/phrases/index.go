// Package phrases searches a text for many phrases at once, by their letters and digits alone
// and without regard to case.
package phrases

import (
	"fmt"
	"slices"
)

// Index is a fixed set of phrases. It is safe for concurrent use.
type Index struct {
	long, short *gramTable
	tiny        *tinyTable
}

// Match is one place where a phrase may stand.
type Match struct {
	// Phrase is the position in the list given to New.
	Phrase int
	// Start and End are offsets in the skeleton.
	Start, End int
}

// member is a phrase's skeleton, and its position in the list given to New.
type member struct {
	skeleton []byte
	phrase   int
}

const (
	longGram, shortGram = 8, 4
	minLength           = 3
	// maxPhrases keeps the number of anchors within a slot's range.
	maxPhrases = 1<<16/stride - 1
)

// New builds the index.
func New(phrases []string) (*Index, error) {
	if len(phrases) > maxPhrases {
		return nil, fmt.Errorf("%d phrases are more than the limit of %d", len(phrases), maxPhrases)
	}
	var long, short, tiny []member
	var scratch []byte
	for i, phrase := range phrases {
		scratch = AppendSkeleton(scratch[:0], []byte(phrase))
		m := member{skeleton: append(make([]byte, 0, len(scratch)+longGram), scratch...), phrase: i}
		switch length := len(scratch); {
		case length >= longGram+stride-1:
			long = append(long, m)
		case length >= shortGram+stride-1:
			short = append(short, m)
		case length >= minLength:
			tiny = append(tiny, m)
		default:
			return nil, fmt.Errorf("phrase %q has fewer than %d letters and digits", phrase, minLength)
		}
	}
	return &Index{long: newGramTable(long, longGram), short: newGramTable(short, shortGram), tiny: newTinyTable(tiny)}, nil
}

// padding lets the search load whole blocks of grams at the end of a skeleton.
const padding = 64

// Find calls found, in no set order, for every occurrence of a phrase's skeleton in skeleton.
func (x *Index) Find(skeleton []byte, found func(Match)) {
	skeleton = slices.Grow(skeleton, padding)
	x.long.find(skeleton, found)
	x.short.find(skeleton, found)
	x.tiny.find(skeleton, found)
}

// reportAt calls found if the member stands in skeleton at start.
func (m *member) reportAt(skeleton []byte, start int, found func(Match)) {
	end := start + len(m.skeleton)
	// Most tries fail, and comparing the ends spares them a call.
	if start >= 0 && end <= len(skeleton) && skeleton[start] == m.skeleton[0] && skeleton[end-1] == m.skeleton[len(m.skeleton)-1] &&
		string(skeleton[start:end]) == string(m.skeleton) {
		found(Match{Phrase: m.phrase, Start: start, End: end})
	}
}
