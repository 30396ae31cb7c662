package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode/utf16"
)

// Format is a form in which a report is written.
type Format string

// The formats. Every report can be written in each of them.
const (
	Text     Format = "text"
	JSON     Format = "json"
	Markdown Format = "markdown" // to paste in a ticket
	JUnit    Format = "junit"
	HTML     Format = "html" // one file that loads nothing
)

// Formats returns every format, the default first.
func Formats() []Format { return []Format{Text, JSON, Markdown, JUnit, HTML} }

func unknownFormat(format Format) error { return fmt.Errorf("unknown report format %q", format) }

// WriteJSON writes value as indented JSON that is safe on a terminal: the characters that
// encoding/json leaves alone and a terminal acts on are escaped too, with no loss.
func WriteJSON(w io.Writer, value any) error {
	var encoded, safe bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	for _, r := range encoded.String() {
		if !hidden(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	_, err := safe.WriteTo(w)
	return err
}
