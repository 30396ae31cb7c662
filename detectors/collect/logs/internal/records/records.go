// Package records turns the lines of a log into the records that its program wrote: it joins
// wrapped lines, and opens the envelopes that Docker, CRI, journald and Ansible put around them.
package records

import (
	"bytes"
	"unicode/utf8"

	"github.com/falterlab/falter/detectors/collect/logs/internal/ascii"
	"github.com/falterlab/falter/detectors/collect/logs/internal/clean"
)

// Record is a line, or several that were one. Its text is not yet clean.
type Record struct {
	// Number is the line where the record starts, counted from 1.
	Number int

	line []byte
	// envelope is set for a record that came in one, which also says where it ends.
	envelope *envelope
	// seams are where lines were joined.
	seams []seam
	// margin is the length of the indentation, quote marks and box that start the line.
	margin int32
	header header
	// afterGap is set when a blank line came before.
	afterGap bool
}

// seam is a place where two lines were joined.
type seam struct {
	// offset is where in the record's text the space is, or would be.
	offset int
	number int
	joint  joint
}

// Text returns the record without its margin.
func (r *Record) Text() []byte { return r.line[r.margin:] }

// Stamp returns the time on the record's envelope, if it had one, for Time.
func (r *Record) Stamp() string {
	if r.envelope == nil {
		return ""
	}
	return string(r.envelope.stamp)
}

func newRecord(line []byte, number int) Record {
	r := Record{Number: number, line: line}
	if len(line) > 0 && !ascii.IsAlnum(line[0]) {
		r.margin = int32(marginLength(line))
		r.line = line[:int(r.margin)+len(withoutRightEdge(line[:r.margin], r.Text()))]
	}
	if r.header = headerOf(r.Text()); r.header == noHeader {
		r.header = disguisedHeader(r.Text())
	}
	return r
}

func marginLength(line []byte) int {
	n := 0
	for n < len(line) {
		if colour := clean.Colour(line[n:]); colour > 0 {
			n += colour
			continue
		}
		r, size := utf8.DecodeRune(line[n:])
		switch {
		case r == ' ', r == '\t', r == '>', r == '`', r == 0, r == '\u00a0', r == '\ufeff', clean.IsBox(r):
			n += size
		case ascii.HasPrefix(line[n:], "&gt;"):
			n += len("&gt;")
		default:
			return n
		}
	}
	return n
}

// withoutRightEdge drops the end of a box or of inline code that the margin opened.
func withoutRightEdge(margin, text []byte) []byte {
	for _, edge := range [...]string{"│", "`"} {
		if inside, ok := bytes.CutSuffix(text, []byte(edge)); ok && bytes.Contains(margin, []byte(edge)) {
			return bytes.TrimRight(inside, " `")
		}
	}
	return text
}

// Splitter finds records. It reuses its buffers, so it serves one goroutine.
type Splitter struct {
	lines     []Record
	unwrapper unwrapper
	opener    opener
}

// NewSplitter returns a Splitter that draws on the wording of known messages to tell how lines were wrapped.
func NewSplitter(wording *Wording) *Splitter {
	return &Splitter{unwrapper: unwrapper{wording: wording}}
}

// Split returns the records of text, whose first line has the given number. They are valid until
// the next call, and while text is unchanged.
func (s *Splitter) Split(text []byte, number int) []Record {
	s.lines = appendLines(s.lines[:0], text, number)
	joined := s.unwrapper.unwrap(s.lines)
	records, opened := s.opener.open(joined)
	if opened || len(joined) < len(s.lines) {
		// What was inside an envelope, or wrapped again on its way, may itself be wrapped.
		records = s.unwrapper.unwrap(records)
	}
	if opened {
		for i := range records {
			records[i].putSpeakerFirst()
		}
	}
	return records
}

// appendLines appends the lines that are not blank.
func appendLines(lines []Record, text []byte, number int) []Record {
	gap := false
	for ; len(text) > 0; number++ {
		if text[0] == '\n' {
			text, gap = text[1:], true
			continue
		}
		var line []byte
		line, text = cutLine(text)
		record := newRecord(line, number)
		if len(record.Text()) == 0 {
			// A long run of spaces is more likely a piece of a wrapped table than a blank line.
			gap = gap || len(line) < minWidth || line[0] != ' '
			continue
		}
		record.afterGap, gap = gap, false
		lines = append(lines, record)
	}
	return lines
}

func cutLine(text []byte) (line, rest []byte) {
	line = text
	if end := bytes.IndexByte(text, '\n'); end >= 0 {
		line, rest = text[:end], text[end+1:]
	}
	return line[:len(line)-ascii.SpanBack(line, func(c byte) bool { return c == '\r' })], rest
}
