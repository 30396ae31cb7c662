package records

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/falterlab/falter/detectors/collect/logs/internal/ascii"
)

// opening is how much a line without a header looks like the start of a record.
type opening uint8

const (
	midSentence opening = iota // "ceeded. Limit: 4"
	sentence                   // "Waiting for SSH", "error: …", "KEY=value"
	item                       // "[preflight] …", "* …"
)

func openingOf(r *Record) opening {
	text := r.Text()
	word := text[:wordLength(text)]
	first, _ := utf8.DecodeRune(text)
	switch {
	case first == '[' && ascii.IsLetter(ascii.At(text, 1)),
		ascii.HasPrefix(text, "* ", "- ", "# ", "$ ", "==>", "---", "-- Subject", "TASK [", "fatal: ["),
		first >= utf8.RuneSelf && first != utf8.RuneError && unicode.IsSymbol(first):
		return item
	case ascii.IsUpper(text[0]), bytes.HasSuffix(r.line[:r.margin], []byte("\t")),
		ascii.HasPrefix(text, "error ", "error\u00a0", "failed to ", "failed\u00a0to\u00a0", "goroutine "),
		len(word) > 3 && word[len(word)-1] == ':',
		len(text) <= 2 && (first == '}' || first == ']' || first == '{'),
		isPrompt(word), isKey(text):
		return sentence
	}
	return midSentence
}

func isKubeadmLine(text []byte) bool {
	return ascii.HasPrefix(bytes.TrimPrefix(text, []byte(`\`)), "[ERROR ", "[WARNING ", "[preflight", "[kubelet-check", "error execution phase")
}

// isPrompt recognises "root@cp1:~#" and the like.
func isPrompt(word []byte) bool {
	return bytes.IndexByte(word, '@') > 0 && (word[len(word)-1] == '#' || word[len(word)-1] == '$')
}

// isKey recognises the start of a line of indented JSON.
func isKey(text []byte) bool {
	return text[0] == '"' && ascii.HasPrefix(text[1+ascii.Span(text[1:], isNamePart):], `":`, `" :`)
}

// isString recognises a line that is one JSON string, as in a list of them.
func isString(text []byte) bool {
	if ascii.At(text, 0) != '"' {
		return false
	}
	_, rest := cutString(text)
	return rest != nil && (len(rest) == 0 || string(rest) == ",")
}

func isNamePart(c byte) bool { return ascii.IsAlnum(c) || c == '_' || c == '-' }

func wordLength(text []byte) int {
	word, _, _ := bytes.Cut(text[:ascii.Span(text, func(c byte) bool { return !ascii.IsBlank(c) })], []byte("\u00a0"))
	return len(word)
}

func lastWord(text []byte) []byte {
	return text[len(text)-ascii.SpanBack(text, func(c byte) bool { return !ascii.IsBlank(c) }):]
}

func trimBlanks(text []byte) []byte { return text[:len(text)-ascii.SpanBack(text, ascii.IsBlank)] }

var linkingWords = []string{"a", "an", "and", "are", "as", "at", "be", "by", "for", "from", "has", "in", "is", "not", "of", "on", "or", "the", "to", "with"}

// dangles reports whether a line stops where no message would.
func dangles(line, next *Record) bool {
	word := lastWord(trimBlanks(line.Text()))
	if len(word) == 0 {
		return false
	}
	if last := word[len(word)-1]; last == ',' || last == ':' {
		// These also end a heading over a list, and a line of indented JSON.
		return next.margin <= line.margin && !isKey(next.Text()) && next.Text()[0] != '"'
	}
	return among(word[len(word)-1], "([") || string(word) == "F" && line.header == preciseISO || len(word) <= 4 && slices.Contains(linkingWords, string(word))
}

// alike reports whether two lines start in the same way, or are rows of one table.
func alike(a, b *Record) bool {
	shared, word := sharedOpening(a.Text(), b.Text()), wordLength(b.Text())
	if shared >= 10 || isString(a.Text()) && isString(b.Text()) {
		return true
	}
	if shared >= word && word >= 4 {
		if last := b.Text()[word-1]; last == ']' || last == ':' && !ascii.IsUpper(b.Text()[0]) {
			return true
		}
	}
	column := secondColumn(a.Text())
	return column > 0 && a.header == b.header && a.margin == b.margin && column == secondColumn(b.Text())
}

// secondColumn returns where text goes on after its first run of spaces, or 0.
func secondColumn(text []byte) int {
	gap := bytes.Index(text[:min(len(text), 64)], []byte("  "))
	if gap < 0 {
		return 0
	}
	if column := gap + ascii.Span(text[gap:], ascii.IsBlank); column < len(text) {
		return column
	}
	return 0
}
