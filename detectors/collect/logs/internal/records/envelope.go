package records

import (
	"bytes"
	"slices"
	"strconv"
	"time"

	"github.com/buger/jsonparser"

	"github.com/falterlab/falter/detectors/collect/logs/internal/ascii"
)

// opener takes records out of their envelopes.
type opener struct {
	out []Record
	// partial holds the start of a line that the runtime split, for stdout and for stderr.
	partial [2]entry
	// quoted is set once Ansible has given a stream as one string, so that its copy in lines is dropped.
	quoted [2]bool
	// inCopy is set within such a copy.
	inCopy bool
}

// envelope is what was said about a record outside its text.
type envelope struct {
	stamp []byte
	// speaker names the machine, in the way that journalctl or Ansible would start the line.
	speaker []byte
}

func sameSpeaker(a, b *Record) bool {
	if a.envelope == nil || b.envelope == nil {
		return a.envelope == b.envelope
	}
	return sharedOpening(a.envelope.speaker, b.envelope.speaker) == max(len(a.envelope.speaker), len(b.envelope.speaker))
}

func (r *Record) putSpeakerFirst() {
	if r.envelope == nil || len(r.envelope.speaker) == 0 {
		return
	}
	speaker := r.envelope.speaker
	for i := range r.seams {
		r.seams[i].offset += len(speaker)
	}
	r.line, r.margin, r.header = slices.Concat(speaker, r.Text()), 0, noHeader
}

// entry is an envelope with what it holds.
type entry struct {
	envelope
	text   []byte
	number int
	stream int
	// partial is set when the line goes on in the stream's next entry.
	partial bool
}

const (
	stdout = iota
	stderr
)

func streamNamed(name []byte) int {
	if string(name) == "stderr" {
		return stderr
	}
	return stdout
}

// open returns the records inside records, and whether there were any envelopes.
func (o *opener) open(records []Record) ([]Record, bool) {
	first := 0
	for first < len(records) && !mayHoldRecords(&records[first]) {
		first++
	}
	if first == len(records) {
		return records, false
	}
	*o = opener{out: append(o.out[:0], records[:first]...)}
	for i := first; i < len(records); i++ {
		r := &records[i]
		if e, ok := entryOf(r); ok {
			e.number = r.Number
			o.add(e)
		} else {
			o.unquote(r, 0)
		}
	}
	o.flush(stdout)
	o.flush(stderr)
	return o.out, true
}

func mayHoldRecords(r *Record) bool {
	return r.header.mayBeEnvelope() || mayQuoteLines(r.Text())
}

func entryOf(r *Record) (entry, bool) {
	switch r.header {
	case preciseISO, roundISO:
		return criEntry(r.Text())
	case object:
		if bytes.Contains(r.Text(), []byte(`"MESSAGE"`)) {
			return journalEntry(r.Text())
		}
		if bytes.Contains(r.Text(), []byte(`"log"`)) {
			return dockerEntry(r.Text())
		}
	}
	return entry{}, false
}

func (o *opener) add(e entry) {
	if held := &o.partial[e.stream]; held.partial {
		held.text, held.partial = append(held.text, e.text...), e.partial
		e = *held
	} else if e.partial {
		*held = e
		held.text = bytes.Clone(e.text)
	}
	if !e.partial {
		o.addLines(e, 0)
	}
}

func (o *opener) flush(stream int) {
	if held := o.partial[stream]; held.partial {
		o.addLines(held, 0)
	}
}

// addLines makes a record of each line of an entry.
func (o *opener) addLines(e entry, depth int) {
	around := e.envelope
	for text := e.text; len(text) > 0; {
		var line []byte
		line, text = cutLine(text)
		r := newRecord(line, e.number)
		r.envelope = &around
		if len(r.Text()) > 0 {
			o.unquote(&r, depth)
		}
	}
}

// criEntry reads "2020-10-06T19:23:14.662251917Z stderr F text".
func criEntry(line []byte) (entry, bool) {
	stamp, rest, _ := bytes.Cut(line, []byte(" "))
	if !ascii.HasPrefix(rest, "stdout F", "stderr F", "stdout P", "stderr P") || len(rest) > 8 && rest[8] != ' ' {
		return entry{}, false
	}
	return entry{envelope: envelope{stamp: stamp}, stream: streamNamed(rest[:6]), partial: rest[7] == 'P', text: rest[min(9, len(rest)):]}, true
}

// dockerEntry reads a line of Docker's json-file driver.
func dockerEntry(line []byte) (e entry, ok bool) {
	var hasText, hasStream bool
	err := jsonparser.ObjectEach(line, func(key, value []byte, kind jsonparser.ValueType, _ int) error {
		switch string(key) {
		case "log":
			e.text, hasText = unescape(value), kind == jsonparser.String
		case "stream":
			e.stream, hasStream = streamNamed(value), true
		case "time":
			e.stamp = value
		}
		return nil
	})
	e.partial = !bytes.HasSuffix(e.text, []byte("\n"))
	return e, err == nil && hasText && hasStream
}

// journalEntry reads a line of journalctl -o json.
func journalEntry(line []byte) (e entry, ok bool) {
	var host, identifier, command, pid []byte
	err := jsonparser.ObjectEach(line, func(key, value []byte, kind jsonparser.ValueType, _ int) error {
		switch string(key) {
		case "MESSAGE":
			e.text, ok = journalValue(value, kind), true
		case "__REALTIME_TIMESTAMP":
			e.stamp = value
		case "_HOSTNAME":
			host = value
		case "SYSLOG_IDENTIFIER":
			identifier = value
		case "_COMM":
			command = value
		case "_PID":
			pid = value
		}
		return nil
	})
	if identifier == nil {
		identifier = command
	}
	e.speaker = make([]byte, 0, len(time.Stamp)+len(host)+len(identifier)+len(pid)+len("  []: "))
	if micros, err := jsonparser.ParseInt(e.stamp); err == nil {
		e.speaker = append(time.UnixMicro(micros).UTC().AppendFormat(e.speaker, "Jan 02 15:04:05"), ' ')
	}
	if host != nil {
		e.speaker = append(append(e.speaker, host...), ' ')
	}
	if identifier != nil {
		e.speaker = append(e.speaker, identifier...)
		if pid != nil {
			e.speaker = append(append(append(e.speaker, '['), pid...), ']')
		}
		e.speaker = append(e.speaker, ": "...)
	}
	return e, ok && err == nil
}

// journalValue decodes a field, which journald writes as an array of bytes unless it is printable.
func journalValue(value []byte, kind jsonparser.ValueType) []byte {
	if kind != jsonparser.Array {
		return unescape(value)
	}
	var text []byte
	for number := range bytes.SplitSeq(bytes.Trim(value, "[]"), []byte(",")) {
		b, err := strconv.ParseUint(string(bytes.TrimSpace(number)), 10, 8)
		if err != nil {
			// A field that is set twice is an array of strings.
			return value
		}
		text = append(text, byte(b))
	}
	return text
}

// unescape decodes the inside of a JSON string. A damaged one is left for cleaning to deal with.
func unescape(value []byte) []byte {
	if text, err := jsonparser.Unescape(value, nil); err == nil {
		return text
	}
	return value
}
