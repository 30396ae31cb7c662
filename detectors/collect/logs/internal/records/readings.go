package records

import (
	"bytes"
	"slices"

	"github.com/falterlab/falter/detectors/collect/logs/internal/ascii"
)

// AppendParts appends the record itself or, where a paste ran several together, each of them.
func (r *Record) AppendParts(parts []Record) []Record {
	text, seams, number := r.Text(), r.seams, r.Number
	if bytes.IndexByte(r.line[:r.margin], '>') >= 0 {
		text = withoutStrayQuoteMarks(text)
	}
	if bytes.HasSuffix(text, []byte("`")) && bytes.Count(text, []byte("`"))%2 == 1 {
		text = text[:len(text)-1]
	}
	for start := 0; start < len(text); {
		length := nextHeader(text[start:], r.header)
		if length < 0 {
			length = len(text) - start
		}
		part := Record{Number: number, envelope: r.envelope, line: text[start : start+length]}
		for ; len(seams) > 0 && seams[0].offset <= start+length; seams = seams[1:] {
			s := seams[0]
			if s.offset -= start; s.offset < length {
				part.seams = append(part.seams, s)
			}
			number = s.number
		}
		parts, start = append(parts, part), start+length
	}
	return parts
}

// withoutStrayQuoteMarks blanks the ">" that stays inside a quoted message whose lines were run together.
func withoutStrayQuoteMarks(text []byte) []byte {
	text = slices.Clone(text)
	for i := 1; i+1 < len(text); i++ {
		if text[i] == '>' && text[i-1] == ' ' && ascii.IsLetter(text[i+1]) {
			text[i] = ' '
		}
	}
	return text
}

// maxDoubts bounds the seams that are each read the other way.
const maxDoubts = 12

// OtherReadings returns what else the text may have been, where it is not certain whether
// wrapping took a space: with each such seam read the other way, then with all glued and all spaced.
func (r *Record) OtherReadings() [][]byte {
	doubts := slices.DeleteFunc(slices.Clone(r.seams), func(s seam) bool { return s.joint != likelyGlued && s.joint != likelySpaced })
	var readings [][]byte
	if len(doubts) <= maxDoubts {
		for i, s := range doubts {
			readings = append(readings, respaced(r.Text(), doubts[i:i+1], !s.joint.hasSpace()))
		}
	}
	if len(doubts) > 1 {
		readings = append(readings, respaced(r.Text(), doubts, false), respaced(r.Text(), doubts, true))
	}
	return readings
}

// respaced returns text with a space at each of the seams, or with none.
func respaced(text []byte, seams []seam, space bool) []byte {
	out, from := make([]byte, 0, len(text)+len(seams)), 0
	for _, s := range seams {
		out, from = append(out, text[from:s.offset]...), s.offset
		if s.joint.hasSpace() {
			from++
		}
		if space {
			out = append(out, ' ')
		}
	}
	return append(out, text[from:]...)
}
