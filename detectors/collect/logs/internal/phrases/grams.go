package phrases

import (
	"encoding/binary"
	"math/bits"
)

const (
	// stride is the distance between the positions that are looked at.
	stride = 4
	// batch is how many positions are filtered at a time.
	batch = 64
	// The filter is sparse, so that few positions pass it by chance.
	filterBits, slotBits = 18, 16
)

// gramTable looks only at every few positions of a text. The bytes there (a gram) are hashed
// into a table that holds, for each phrase, one gram for every alignment that it can have.
type gramTable struct {
	gram int
	mask uint64
	// filter is 1 for the hash of each anchor.
	filter [1 << filterBits]uint8
	// slots leads from a hash to the latest of its anchors, counted from 1.
	slots   [1 << slotBits]uint16
	anchors []anchor
}

// anchor is a gram, and where in which phrase it stands.
type anchor struct {
	gram   uint64
	member *member
	offset int32
	next   uint16
}

// newGramTable anchors each member at the grams that the fewest others share, since what is
// common among failure messages ("failed to") is common in logs.
func newGramTable(members []member, gram int) *gramTable {
	t := &gramTable{gram: gram, mask: ^uint64(0) >> (64 - 8*gram)}
	shared := func(m *member, at int) *uint8 { return &t.filter[hash(t.gramAt(m.skeleton, at), filterBits)] }
	for i := range members {
		for at := 0; at+gram <= len(members[i].skeleton); at++ {
			count := shared(&members[i], at)
			*count = max(*count, *count+1)
		}
	}
	for i := range members {
		m := &members[i]
		for alignment := range stride {
			best := alignment
			for at := alignment; at+gram <= len(m.skeleton); at += stride {
				if *shared(m, at) <= *shared(m, best) {
					best = at
				}
			}
			t.anchors = append(t.anchors, anchor{gram: t.gramAt(m.skeleton, best), member: m, offset: int32(best)})
		}
	}
	clear(t.filter[:])
	for i := range t.anchors {
		a := &t.anchors[i]
		slot := &t.slots[hash(a.gram, slotBits)]
		a.next, *slot = *slot, uint16(i+1)
		t.filter[hash(a.gram, filterBits)] = 1
	}
	return t
}

func (t *gramTable) find(skeleton []byte, found func(Match)) {
	for from := 0; from < len(skeleton); from += batch * stride {
		for passed := t.pass(skeleton[from:min(len(skeleton), from+batch*stride)]); passed != 0; passed &= passed - 1 {
			at := from + bits.TrailingZeros64(passed)*stride
			gram := t.gramAt(skeleton, at)
			for i := t.slots[hash(gram, slotBits)]; i != 0; i = t.anchors[i-1].next {
				if a := &t.anchors[i-1]; a.gram == gram {
					a.member.reportAt(skeleton, at-int(a.offset), found)
				}
			}
		}
	}
}

// pass returns a bit for each position that passes the filter. It sees every log in full, so it
// has no store, and no branch that depends on the text.
func (t *gramTable) pass(text []byte) (passed uint64) {
	mask := t.mask
	for at := (len(text) - 1) &^ (8*stride - 1); at >= 0; at -= 8 * stride {
		block := (*[7*stride + 8]byte)(text[at : at+7*stride+8])
		try := func(position int) {
			passed = 2*passed + uint64(t.filter[hash(binary.LittleEndian.Uint64(block[position*stride:])&mask, filterBits)])
		}
		try(7)
		try(6)
		try(5)
		try(4)
		try(3)
		try(2)
		try(1)
		try(0)
	}
	return passed
}

// gramAt reads into the padding at the end of a skeleton.
func (t *gramTable) gramAt(skeleton []byte, at int) uint64 {
	return binary.LittleEndian.Uint64(skeleton[at:at+8]) & t.mask
}

func hash(gram uint64, width int) uint64 { return gram * 0x9E3779B97F4A7C15 >> (64 - width) }
