package clean

import (
	"bytes"

	"github.com/falterlab/falter/detectors/collect/logs/internal/ascii"
)

const (
	escape = 0x1b
	// maxMarkup bounds the search for the end of a link or a terminal sequence.
	maxMarkup = 512
)

// Colour returns the length of the terminal sequence at the start of text, or 0. That includes
// colour codes whose escape character was lost or replaced when they were pasted.
func Colour(text []byte) int {
	switch ascii.At(text, 0) {
	case escape:
		return sequence(text[:min(len(text), maxMarkup)])
	case '[':
		return lostColour(text)
	case '^', 0xe2, 0xef:
		for _, standIn := range [...]string{"^[", "←", "␛", "\ufffd"} {
			if ascii.HasPrefix(text, standIn) {
				if n := lostColour(text[len(standIn):]); n > 0 {
					return len(standIn) + n
				}
			}
		}
	}
	return 0
}

func sequence(text []byte) int {
	switch ascii.At(text, 1) {
	case '[':
		return min(len(text), 3+ascii.Span(text[2:], func(c byte) bool { return c >= '0' && c <= '?' }))
	case '(':
		return min(len(text), 3)
	case ']':
		if end := bytes.IndexAny(text[1:], "\a\x1b"); end >= 0 {
			return end + 2
		}
	}
	return 1
}

// lostColour measures a code such as "[1;31m", and tells it from a duration such as "[1m30s]".
func lostColour(text []byte) int {
	if ascii.At(text, 0) != '[' {
		return 0
	}
	end := 1 + ascii.Span(text[1:], func(c byte) bool { return ascii.IsDigit(c) || c == ';' })
	if ascii.At(text, end) != 'm' || end == 1 {
		return 0
	}
	numbers, rest := text[1:end], text[end+1:]
	if string(numbers) == "0" || bytes.IndexByte(numbers, ';') > 0 {
		return end + 1
	}
	seconds := ascii.Span(rest, func(c byte) bool { return ascii.IsDigit(c) || c == '.' })
	if len(numbers) > 2 || ascii.At(rest, 0) == ']' || ascii.At(rest, seconds) == 's' && !ascii.IsLetter(ascii.At(rest, seconds+1)) {
		return 0
	}
	return end + 1
}

// markdown returns the length of the link or stars at the start of text, and what they show.
func markdown(text []byte) (label []byte, length int) {
	text = text[:min(len(text), maxMarkup)]
	switch text[0] {
	case '*':
		// Two stars make text bold. More stand for something redacted, and stay.
		stars := ascii.Span(text, func(c byte) bool { return c == '*' })
		if stars == 2 {
			return nil, 2
		}
		return text[:stars], stars
	case '<':
		if isAddress(text[1:]) {
			if end := bytes.IndexAny(text, "> "); end > 0 && text[end] == '>' {
				return text[1:end], end + 1
			}
		}
	case '[':
		end := 1 + ascii.Span(text[1:], func(c byte) bool { return c != '[' && c != ']' })
		if ascii.HasPrefix(text[end:], "](") && isAddress(text[end+2:]) {
			if closing := bytes.IndexByte(text[end:], ')'); closing > 0 {
				return text[1:end], end + closing + 1
			}
		}
	}
	return nil, 0
}

func isAddress(text []byte) bool { return ascii.HasPrefix(text, "http://", "https://", "mailto:") }
