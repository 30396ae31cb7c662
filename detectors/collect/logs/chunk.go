package logs

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/falterlab/falter/detectors/collect/logs/internal/ascii"
	"github.com/falterlab/falter/detectors/collect/logs/internal/records"
)

const (
	// chunkSize lets a chunk stay in the processor's cache while it is scanned.
	chunkSize = 128 << 10
	// maxLine bounds a line, with any that the container runtime split from it.
	maxLine = 8 << 20
	// sniffSize is how much of a stream's start tells text from binary data.
	sniffSize = 4 << 10
)

var (
	errBinary      = errors.New("binary data, not a text log")
	errJournalFile = errors.New("a binary journal; pipe it through journalctl --file")
)

// chunk is a run of whole records, and then what was found in them.
type chunk struct {
	text []byte
	// number is that of the first line.
	number int
	hits   []hit
}

var idleChunks = sync.Pool{New: func() any { return &chunk{text: make([]byte, 0, chunkSize)} }}

func (c *chunk) oversized() bool { return cap(c.text) > chunkSize }

func (c *chunk) release() {
	if clear(c.hits); !c.oversized() {
		idleChunks.Put(c)
	}
}

// chunker cuts a stream into chunks of UTF-8.
type chunker struct {
	in io.Reader
	// rest has been read, and belongs to the next chunk.
	rest    []byte
	counted int
	hasText bool
	ended   bool
}

func newChunker(in io.Reader) (*chunker, error) {
	buffered := bufio.NewReaderSize(in, sniffSize)
	// Peek forgets an error, but a reader that failed fails again.
	if mark, _ := buffered.Peek(2); ascii.HasPrefix(mark, "\xff\xfe", "\xfe\xff") {
		buffered = bufio.NewReaderSize(transform.NewReader(buffered, unicode.BOMOverride(transform.Nop)), sniffSize)
	}
	start, err := buffered.Peek(sniffSize)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case ascii.HasPrefix(start, "LPKSHHRH"):
		return nil, errJournalFile
	case isBinary(start):
		return nil, errBinary
	}
	return &chunker{in: buffered}, nil
}

// isBinary looks for control characters. A crash leaves a run of zeros in a log, which counts as one.
func isBinary(start []byte) bool {
	controls, others := 0, 0
	for i, c := range start {
		switch {
		case c >= ' ' || c >= '\a' && c <= '\r' || c == 0x1b:
			others++
		case c != 0 || i == 0 || start[i-1] != 0:
			controls++
		}
	}
	return controls > 1+others/50 || controls > others
}

func (c *chunker) next() (*chunk, error) {
	next := idleChunks.Get().(*chunk)
	text := append(next.text[:0], c.rest...)
	for {
		var err error
		if text, err = fill(c.in, text); errors.Is(err, io.EOF) {
			c.ended = true
		} else if err != nil {
			return nil, err
		}
		endLinesAtReturns(text)
		cut := len(text)
		if !c.ended {
			cut = records.Boundary(text)
		}
		if cut > 0 || c.ended {
			next.text, c.rest = text[:cut], append(c.rest[:0], text[cut:]...)
			break
		}
		if len(text) >= maxLine {
			return nil, fmt.Errorf("line %d is longer than the limit of %d MiB", c.counted+1, maxLine>>20)
		}
		text = slices.Grow(text, len(text))
	}
	next.number = c.counted + 1
	c.counted += bytes.Count(next.text, []byte("\n"))
	if len(next.text) > 0 && next.text[len(next.text)-1] != '\n' {
		c.counted++
	}
	c.hasText = c.hasText || len(bytes.Trim(next.text, " \t\r\n\ufeff")) > 0
	return next, nil
}

// fill reads until text is full. Unlike io.ReadFull it keeps the end of a stream apart from
// the io.ErrUnexpectedEOF of a truncated archive.
func fill(in io.Reader, text []byte) ([]byte, error) {
	for limit := min(cap(text), maxLine); len(text) < limit; {
		n, err := in.Read(text[len(text):limit])
		if text = text[:len(text)+n]; err != nil {
			return text, err
		}
	}
	return text, nil
}

// endLinesAtReturns turns carriage returns into line feeds, in text that has none of those.
func endLinesAtReturns(text []byte) {
	if bytes.IndexByte(text, '\n') >= 0 {
		return
	}
	// The last byte may be half of a CRLF.
	for i := range len(text) - 1 {
		if text[i] == '\r' {
			text[i] = '\n'
		}
	}
}

func (c *chunker) lines() int {
	if !c.hasText {
		return 0
	}
	return c.counted
}
