// Package clean undoes what terminals, JSON, HTML, Markdown and word processors do to a line of text.
package clean

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/falterlab/falter/detectors/collect/logs/internal/shapes"
)

// maxDepth bounds how often text is unescaped, as in "&amp;gt;".
const maxDepth = 3

// Cleaner holds buffers for reuse. Its zero value is ready.
type Cleaner struct {
	unescaped [2][]byte
	out       []byte
}

// Clean returns raw as valid UTF-8 without escapes, markup and control characters, with
// straight quotes and single spaces. The result is valid until the next call.
func (c *Cleaner) Clean(raw []byte) []byte {
	for depth := 0; depth < maxDepth && hasEscapes(raw); depth++ {
		buffer := &c.unescaped[depth%2]
		*buffer = appendUnescaped((*buffer)[:0], raw)
		if bytes.Equal(*buffer, raw) {
			break
		}
		raw = *buffer
	}
	c.out = bytes.TrimSuffix(appendPlain(c.out[:0], raw), []byte(" "))
	return c.out
}

func appendPlain(out, text []byte) []byte {
	for len(text) > 0 {
		n := ordinaryRun(text)
		out, text = append(out, text[:n]...), text[n:]
		if len(text) == 0 {
			break
		}
		if n := Colour(text); n > 0 {
			text = text[n:]
			continue
		}
		if label, n := markdown(text); n > 0 {
			for _, r := range string(label) {
				out = appendRune(out, r)
			}
			text = text[n:]
			continue
		}
		r, n := utf8.DecodeRune(text)
		if r == utf8.RuneError && n == 1 {
			r = charmap.Windows1252.DecodeByte(text[0])
		}
		out, text = appendRune(out, r), text[n:]
	}
	return out
}

// unusual holds the shapes that cleaning must look at.
var unusual = func() (set shapes.Set) {
	var controls, beyondASCII []byte
	for c := range byte(128) {
		controls, beyondASCII = append(controls, c%' '), append(beyondASCII, c+128)
	}
	for group, shape := range [][]string{{string(controls)}, {string(beyondASCII)}, {"\x7f"}, {`[\^`}, {"*"}, {"<"}, {" ", " "}} {
		set.Add(group, shape...)
	}
	return set
}()

// ordinaryRun returns the length of the start of text that needs no cleaning.
func ordinaryRun(text []byte) int {
	if text[0] == ' ' {
		return 0
	}
	return unusual.Next(text, 0)
}

func appendRune(out []byte, r rune) []byte {
	switch {
	case r > ' ' && r <= '~' && r != '\\':
		return append(out, byte(r))
	case unicode.IsSpace(r) || IsBox(r):
		if len(out) == 0 || out[len(out)-1] == ' ' {
			return out
		}
		return append(out, ' ')
	case r >= '“' && r <= '‟' || r == '«' || r == '»':
		return append(out, '"')
	case r >= '‘' && r <= '‛':
		return append(out, '\'')
	case r == '\u2010' || r == '\u2011' || r == '\u2212':
		return append(out, '-')
	case r == '…':
		return append(out, "..."...)
	case r == '\\' || unicode.IsControl(r) || unicode.Is(unicode.Cf, r):
		return out
	}
	return utf8.AppendRune(out, r)
}

// IsBox reports whether r draws a box or a shaded margin.
func IsBox(r rune) bool { return r >= '\u2500' && r <= '\u259f' }
