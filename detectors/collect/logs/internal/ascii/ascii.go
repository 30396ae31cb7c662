// Package ascii has the byte tests that the log parsers share.
package ascii

import "encoding/binary"

// IsDigit reports whether c is 0 to 9.
func IsDigit(c byte) bool { return c-'0' < 10 }

// IsUpper reports whether c is A to Z.
func IsUpper(c byte) bool { return c-'A' < 26 }

// IsLetter reports whether c is a letter of either case.
func IsLetter(c byte) bool { return IsUpper(c &^ 0x20) }

// IsAlnum reports whether c is a letter or a digit.
func IsAlnum(c byte) bool { return IsDigit(c) || IsLetter(c) }

// IsBlank reports whether c is a space or a tab.
func IsBlank(c byte) bool { return c == ' ' || c == '\t' }

// Span returns how many bytes at the start of text pass the test.
func Span(text []byte, test func(byte) bool) int {
	n := 0
	for n < len(text) && test(text[n]) {
		n++
	}
	return n
}

// SpanBack returns how many bytes at the end of text pass the test.
func SpanBack(text []byte, test func(byte) bool) int {
	n := 0
	for n < len(text) && test(text[len(text)-1-n]) {
		n++
	}
	return n
}

// At returns text[i], or 0 outside text.
func At(text []byte, i int) byte {
	if i < 0 || i >= len(text) {
		return 0
	}
	return text[i]
}

// HasPrefix reports whether text starts with any of the prefixes.
func HasPrefix(text []byte, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix {
			return true
		}
	}
	return false
}

// AppendLower appends text in lower case. Unlike bytes.ToLower it keeps every offset.
func AppendLower(dst, text []byte) []byte {
	const each = 0x0101010101010101
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		low := word & (0x7f * each)
		upper := (low + (0x80-'A')*each) &^ (low + (0x7f-'Z')*each) &^ word & (0x80 * each)
		dst = binary.LittleEndian.AppendUint64(dst, word|upper>>2)
	}
	for _, c := range text {
		if IsUpper(c) {
			c += 'a' - 'A'
		}
		dst = append(dst, c)
	}
	return dst
}
