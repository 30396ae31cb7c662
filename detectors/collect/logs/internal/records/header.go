package records

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/falterlab/falter/detectors/collect/logs/internal/ascii"
	"github.com/falterlab/falter/detectors/collect/logs/internal/clean"
)

// header is the format of what a logger puts at the start of each record.
type header uint8

const (
	noHeader   header = iota
	syslog            // Apr 23 07:09:12
	klog              // E0423 07:09:12.731849
	dated             // 2019-02-26 23:14:37 or 2019/02/26 23:14:37
	preciseISO        // 2020-10-06T19:23:14.662251917Z
	roundISO          // 2020-10-06T19:23:14Z, which is as common inside messages
	logfmt            // time="… or level=…
	levelled          // INFO[0011]
	uptime            // [   18.740215]
	object            // {"…
)

func (h header) mayBeEnvelope() bool { return h == object || h == preciseISO || h == roundISO }

func headerOf(text []byte) header {
	switch first := ascii.At(text, 0); {
	case ascii.IsUpper(first):
		switch {
		case hasShape(text, "??? ?9 99:99:99"):
			return syslog
		case hasShape(text, "?9999 99:99:99."):
			return klog
		case ascii.HasPrefix(text, "INFO", "WARN", "ERRO", "FATA", "DEBU") && hasShape(text[4+clean.Colour(text[4:]):], "[9999"):
			return levelled
		}
	case ascii.IsDigit(first):
		switch {
		case hasShape(text, "9999?99?99 99:99:99"):
			return dated
		case hasShape(text, "9999-99-99T99:99:99."):
			return preciseISO
		case hasShape(text, "9999-99-99T99:99:99"):
			return roundISO
		}
	case first == '[':
		if seconds := bytes.TrimLeft(text[1:], " "); hasShape(seconds[ascii.Span(seconds, ascii.IsDigit):], ".999999]") {
			return uptime
		}
	case ascii.HasPrefix(text, `{"`, `{ "`):
		return object
	case ascii.HasPrefix(text, `time="`, "ts=", "type=AVC"):
		return logfmt
	}
	return noHeader
}

// disguisedHeader recognises a header that escapes, entities or a word processor have changed.
func disguisedHeader(text []byte) header {
	const disguiseReach, headerReach = len("2021-06-07 "), 80
	first := ascii.At(text, 0)
	if !ascii.IsAlnum(first) && first != '{' ||
		!slices.ContainsFunc(text[:min(len(text), disguiseReach)], func(c byte) bool { return c == '\\' || c == '&' || c >= utf8.RuneSelf }) {
		return noHeader
	}
	return headerOf(new(clean.Cleaner).Clean(text[:min(len(text), headerReach)]))
}

// isLogged tells a logger's record from other text, and from JSON that is part of a message.
func isLogged(r *Record) bool {
	return r.header != noHeader && (r.header != object || bytes.Contains(r.Text(), []byte(`"level"`)) ||
		bytes.Contains(r.Text(), []byte(";level&")))
}

// hasShape compares the start of text with a shape, in which 9 is any digit and ? any byte.
func hasShape(text []byte, shape string) bool {
	if len(text) < len(shape) {
		return false
	}
	for i := range len(shape) {
		if c, want := text[i], shape[i]; c != want && want != '?' && (want != '9' || !ascii.IsDigit(c)) {
			return false
		}
	}
	return true
}

// follows reports whether next surely starts a record, because it has the header of the record
// before it, which started with first and ends with last.
func follows(first, last, next *Record) bool {
	return next.header != noHeader && next.header == first.header && (next.header != object || endsObject(last))
}

func endsObject(r *Record) bool { return bytes.HasSuffix(bytes.TrimRight(r.line, " ,`"), []byte("}")) }

// sharedOpening returns how many bytes a and b start with alike, taking any digit for any other.
func sharedOpening(a, b []byte) int {
	n := 0
	for n < len(a) && n < len(b) && n < 256 && (a[n] == b[n] || ascii.IsDigit(a[n]) && ascii.IsDigit(b[n])) {
		n++
	}
	return n
}

// nextHeader returns where the header that text starts with comes again, or -1. That happens
// when a paste lost its line breaks.
func nextHeader(text []byte, kind header) int {
	colon := bytes.IndexByte(text, ':')
	if kind != syslog && kind != klog && kind != dated {
		return -1
	}
	for at := 20; at+colon < len(text); at++ {
		skip := bytes.IndexByte(text[at+colon:], ':')
		if skip < 0 {
			break
		}
		at += skip
		if again := text[at:]; ascii.At(again, colon+3) == ':' && headerOf(again) == kind && repeats(text, again, kind) {
			return at
		}
	}
	return -1
}

// repeats tells a second header from a date in a message.
func repeats(first, again []byte, kind header) bool {
	switch kind {
	case syslog:
		return sharedOpening(first, again) >= len("Apr 23 07:09:12 cp1")
	case dated:
		return hasShape(again[19:], ".999999 ? | ") || hasShape(again[19:], " [") && hasShape(first[19:], " [")
	default:
		// One klog header right after another is a program passing on the output of a second.
		return !bytes.HasSuffix(first[:len(first)-len(again)], []byte("] "))
	}
}
