package records

import (
	"bytes"
	"slices"

	"github.com/falterlab/falter/detectors/collect/logs/internal/ascii"
)

// maxQuoting bounds how many levels of quoted output are taken apart.
const maxQuoting = 4

// mayQuoteLines is a quick test for Ansible's keys and escaped line breaks.
func mayQuoteLines(text []byte) bool {
	return bytes.IndexByte(text, '\\') >= 0 && bytes.Contains(text, []byte(`\n`)) || outputKey(text) >= 0
}

// unquote adds the record or, if it quotes the output of a program, the lines of that.
func (o *opener) unquote(r *Record, depth int) {
	text := r.Text()
	if o.inCopy {
		if o.inCopy = text[0] == '"' && !isKey(text); o.inCopy {
			return
		}
	}
	if depth == maxQuoting || !mayQuoteLines(text) || !o.unquoteAnsible(r, depth) && !o.splitEscaped(r, depth) {
		o.out = append(o.out, *r)
	}
}

// addPart adds text, which was part of r.
func (o *opener) addPart(r *Record, text []byte, depth int) {
	e := entry{text: text, number: r.Number}
	if r.envelope != nil {
		e.envelope = *r.envelope
	}
	o.addLines(e, depth+1)
}

// ansibleResults start the line in which Ansible reports on a host.
var ansibleResults = []string{"fatal: [", "failed: [", "ok: [", "changed: ["}

// resultReach is how many records before its output a task's result may start.
const resultReach = 40

// withHost returns r in an envelope that names the host of the task, as in "fatal: [cp1]: ".
func (o *opener) withHost(r *Record) *Record {
	text := r.Text()
	for back := 1; !ascii.HasPrefix(text, ansibleResults...); back++ {
		if back > min(len(o.out), resultReach) {
			return r
		}
		earlier := &o.out[len(o.out)-back]
		if text = earlier.Text(); earlier.envelope != nil && len(earlier.envelope.speaker) > 0 {
			text = earlier.envelope.speaker
		}
	}
	host, _, _ := bytes.Cut(text[:min(len(text), 256)], []byte("]"))
	return &Record{Number: r.Number, envelope: &envelope{stamp: []byte(r.Stamp()), speaker: slices.Concat(host, []byte("]: "))}}
}

// outputKey returns the offset of the next `stdout": "` or `stdout_lines": [`, or the same for stderr, or -1.
func outputKey(text []byte) int {
	for from := 0; ; from++ {
		at := bytes.Index(text[from:], []byte(`"std`))
		if at < 0 {
			return -1
		}
		from += at
		if key := text[from+1:]; ascii.HasPrefix(key, "stdout", "stderr") && ascii.HasPrefix(key[6:], `": "`, `":"`, `_lines": [`, `_lines":[`) {
			return from + 1
		}
	}
}

// unquoteAnsible takes apart the result of a task. Ansible gives each stream twice, as a string
// and as a list of lines, and only one of those may count.
func (o *opener) unquoteAnsible(r *Record, depth int) bool {
	text := r.Text()
	if outputKey(text) < 0 {
		return false
	}
	output := o.withHost(r)
	for at := outputKey(text); at >= 0; at = outputKey(text) {
		stream, isList := streamNamed(text[at:at+6]), text[at+6] == '_'
		value := at + bytes.IndexByte(text[at:], ':') + 1
		value += ascii.Span(text[value:], ascii.IsBlank)
		o.addPart(r, text[:value], maxQuoting-1)
		text = text[value:]
		if !isList {
			var inside []byte
			inside, text = cutString(text)
			o.addPart(output, unescape(inside), depth)
			o.quoted[stream] = len(inside) > 0 && text != nil
			continue
		}
		isCopy := o.quoted[stream]
		o.quoted[stream] = false
		for text = bytes.TrimLeft(text[1:], ", "); ascii.At(text, 0) == '"'; text = bytes.TrimLeft(text, ", ") {
			var inside []byte
			if inside, text = cutString(text); !isCopy {
				o.addPart(output, unescape(inside), depth)
			}
		}
		o.inCopy = isCopy && len(text) == 0
	}
	o.addPart(r, bytes.TrimLeft(text, ", "), depth)
	return true
}

// cutString returns the inside of the JSON string that starts text, and what follows: nil if it is not closed.
func cutString(text []byte) (inside, rest []byte) {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return text[1:i], text[i+1:]
		}
	}
	return text[1:], nil
}

// splitEscaped splits a record at its outermost escaped line breaks. In a logger's record they
// belong to a value, so it is split only before what is plainly another record.
func (o *opener) splitEscaped(r *Record, depth int) bool {
	text := r.Text()
	outermost := len(text)
	eachEscapedBreak(text, func(start, end int) { outermost = min(outermost, end-start) })
	logged := isLogged(r)
	from := 0
	eachEscapedBreak(text, func(start, end int) {
		if end-start == outermost && (!logged || startsQuotedRecord(text[end:])) {
			o.addPart(r, text[from:start], depth)
			from = end
		}
	})
	if from > 0 {
		o.addPart(r, text[from:], depth)
	}
	return from > 0
}

func startsQuotedRecord(text []byte) bool {
	text = bytes.TrimPrefix(bytes.TrimLeft(text, `\ `), []byte("t"))
	return headerOf(text) != noHeader || isKubeadmLine(text)
}

// eachEscapedBreak visits each n that follows backslashes.
func eachEscapedBreak(text []byte, visit func(start, end int)) {
	for end := 0; ; {
		at := bytes.Index(text[end:], []byte(`\n`))
		if at < 0 {
			return
		}
		end += at + 2
		visit(end-1-ascii.SpanBack(text[:end-1], func(c byte) bool { return c == '\\' }), end)
	}
}
