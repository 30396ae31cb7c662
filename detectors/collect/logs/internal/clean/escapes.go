package clean

import (
	"bytes"
	"html"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/falterlab/falter/detectors/collect/logs/internal/ascii"
	"github.com/falterlab/falter/detectors/collect/logs/internal/shapes"
)

func hasEscapes(text []byte) bool {
	return bytes.IndexByte(text, '\\') >= 0 || Alters(text)
}

var startsEscape = func() (set shapes.Set) {
	set.Add(0, `\`)
	set.Add(1, "&#")
	return set
}()

func appendUnescaped(out, text []byte) []byte {
	for {
		n := startsEscape.Next(text, 0)
		out, text = append(out, text[:n]...), text[n:]
		switch {
		case len(text) == 0:
			return out
		case text[0] == '\\':
			// Each level of quoting doubles the backslashes, so their number says nothing.
			text = bytes.TrimLeft(text, `\`)
			out, n = appendEscaped(out, text)
		case isSyslogEscape(text):
			out, n = append(out, (text[2]-'0')*8+text[3]-'0'), 4
		case entityLength(text) > 0:
			n = entityLength(text)
			out = append(out, entity(string(text[:n]))...)
		default:
			out, n = append(out, text[0]), 1
		}
		text = text[n:]
	}
}

// appendEscaped appends what text means after a backslash, and returns how much of it that took.
func appendEscaped(out, text []byte) ([]byte, int) {
	switch ascii.At(text, 0) {
	case 'n', 'r', 't':
		return append(out, ' '), 1
	case 'x':
		if b, ok := hex(text[1:], 2); ok {
			return append(out, byte(b)), 3
		}
	case 'u':
		r, ok := hex(text[1:], 4)
		if !ok {
			break
		}
		rest := bytes.TrimLeft(text[5:], `\`)
		if utf16.IsSurrogate(r) && ascii.At(rest, 0) == 'u' {
			if low, ok := hex(rest[1:], 4); ok {
				return utf8.AppendRune(out, utf16.DecodeRune(r, low)), len(text) - len(rest) + 5
			}
		}
		return utf8.AppendRune(out, r), 5
	}
	for _, spelling := range [...]string{"033[", "e["} {
		if ascii.HasPrefix(text, spelling) {
			return append(out, escape), len(spelling) - 1
		}
	}
	return out, 0
}

func hex(text []byte, digits int) (rune, bool) {
	if len(text) < digits {
		return 0, false
	}
	value, err := strconv.ParseUint(string(text[:digits]), 16, 16)
	return rune(value), err == nil
}

// isSyslogEscape recognises how rsyslog writes a tab, a line break and the escape character.
func isSyslogEscape(text []byte) bool {
	return ascii.HasPrefix(text, "#011", "#012", "#015", "#033")
}

// entityLength measures an HTML entity. Without its semicolon it is taken for part of a URL.
func entityLength(text []byte) int {
	name := ascii.Span(text[1:min(len(text), 10)], func(c byte) bool { return ascii.IsAlnum(c) || c == '#' })
	if text[0] != '&' || name < 2 || ascii.At(text, 1+name) != ';' {
		return 0
	}
	return name + 2
}

func entity(written string) string {
	// HTML would read the unknown "&notes;" as "¬es;".
	if meant := html.UnescapeString(written); len(meant) == 1 || !strings.HasSuffix(meant, ";") {
		return meant
	}
	return written
}
