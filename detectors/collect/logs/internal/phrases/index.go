// Package phrases searches a text for many phrases at once, by their letters and digits alone
// and without regard to case.
//
// It looks only at every few positions of the text. The bytes there (a gram) are hashed into a
// table that holds, for each phrase, one gram for every alignment that the phrase can have.
package phrases

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
)

// Index is a fixed set of phrases. It is safe for concurrent use.
type Index struct {
	skeletons [][]byte
	tiers     []*tier
}

// Match is one place where a phrase may stand.
type Match struct {
	// Phrase is the position in the list given to New.
	Phrase int
	// Start and End are offsets in the skeleton.
	Start, End int
}

// tier holds the phrases that are long enough for its gram and stride.
type tier struct {
	gram, stride int
	mask         uint64
	// slots leads from a hash to the latest of its anchors, counted from 1.
	slots   *[1 << 16]uint16
	anchors []anchor
}

// anchor is a gram, and where in which phrase it stands.
type anchor struct {
	gram           uint64
	phrase, offset int32
	next           uint16
}

const (
	lowerCase = 0x2020202020202020
	// maxPhrases keeps the number of anchors within a slot's range.
	maxPhrases = 1<<16/4 - 1
)

// New builds the index.
func New(phrases []string) (*Index, error) {
	if len(phrases) > maxPhrases {
		return nil, fmt.Errorf("%d phrases are more than the limit of %d", len(phrases), maxPhrases)
	}
	index := &Index{}
	tiers := []*tier{{gram: 8, stride: 4}, {gram: 4, stride: 2}, {gram: 3, stride: 1}}
	members := make([][]int, len(tiers))
	var scratch []byte
	for i, phrase := range phrases {
		scratch = AppendSkeleton(scratch[:0], []byte(phrase))
		fitting := slices.IndexFunc(tiers, func(t *tier) bool { return len(scratch) >= t.gram+t.stride-1 })
		if fitting < 0 {
			return nil, fmt.Errorf("phrase %q has fewer than 3 letters and digits", phrase)
		}
		members[fitting] = append(members[fitting], i)
		index.skeletons = append(index.skeletons, padded(slices.Clone(scratch)))
	}
	for i, t := range tiers {
		if len(members[i]) > 0 {
			t.fill(index.skeletons, members[i])
			index.tiers = append(index.tiers, t)
		}
	}
	return index, nil
}

// fill anchors each member at the grams that the fewest other phrases share, since what is
// common among failure messages ("failed to") is common in logs.
func (t *tier) fill(skeletons [][]byte, members []int) {
	t.mask = ^uint64(0) >> (64 - 8*t.gram)
	t.slots = new([1 << 16]uint16)
	shared := func(skeleton []byte, at int) *uint16 { return &t.slots[hash(gramAt(skeleton, at, t.mask))] }
	for _, skeleton := range skeletons {
		for at := 0; at+t.gram <= len(skeleton); at++ {
			*shared(skeleton, at)++
		}
	}
	for _, phrase := range members {
		skeleton := skeletons[phrase]
		for alignment := range t.stride {
			best := alignment
			for at := alignment; at+t.gram <= len(skeleton); at += t.stride {
				if *shared(skeleton, at) <= *shared(skeleton, best) {
					best = at
				}
			}
			t.anchors = append(t.anchors, anchor{gram: gramAt(skeleton, best, t.mask), phrase: int32(phrase), offset: int32(best)})
		}
	}
	clear(t.slots[:])
	for i := range t.anchors {
		slot := &t.slots[hash(t.anchors[i].gram)]
		t.anchors[i].next, *slot = *slot, uint16(i+1)
	}
}

// Find calls found, in no set order, for every occurrence of a phrase's skeleton in skeleton.
func (x *Index) Find(skeleton []byte, found func(Match)) {
	skeleton = padded(skeleton)
	for _, t := range x.tiers {
		for at := t.skip(skeleton, 0); at+t.gram <= len(skeleton); at = t.skip(skeleton, at+t.stride) {
			gram := gramAt(skeleton, at, t.mask)
			for i := t.slots[hash(gram)]; i != 0; i = t.anchors[i-1].next {
				a := &t.anchors[i-1]
				if a.gram != gram {
					continue
				}
				phrase := x.skeletons[a.phrase]
				start := at - int(a.offset)
				end := start + len(phrase)
				if start >= 0 && end <= len(skeleton) && bytes.EqualFold(skeleton[start:end], phrase) {
					found(Match{Phrase: int(a.phrase), Start: start, End: end})
				}
			}
		}
	}
}

// skip returns the next position whose gram has a slot in use, or one too late for a gram.
func (t *tier) skip(skeleton []byte, at int) int {
	slots, mask, stride, last := t.slots, t.mask, t.stride, len(skeleton)-t.gram
	for at <= last && slots[hash(gramAt(skeleton, at, mask))] == 0 {
		at += stride
	}
	return at
}

// padded makes room past the end of a skeleton, so that every gram is one 8-byte load.
func padded(skeleton []byte) []byte { return slices.Grow(skeleton, 8) }

func gramAt(skeleton []byte, at int, mask uint64) uint64 {
	return (binary.LittleEndian.Uint64(skeleton[at:at+8]) | lowerCase) & mask
}

func hash(gram uint64) uint16 { return uint16(gram * 0x9E3779B97F4A7C15 >> 48) }
