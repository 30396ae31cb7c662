package logs

import (
	"bytes"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/falterlab/falter/detectors/collect/logs/internal/ascii"
	"github.com/falterlab/falter/detectors/collect/logs/internal/clean"
	"github.com/falterlab/falter/detectors/collect/logs/internal/phrases"
	"github.com/falterlab/falter/detectors/collect/logs/internal/records"
)

const (
	// maxText bounds the text that is kept of a record.
	maxText = 1000
	// expressionReach is how much of a huge record, either side of the phrase, an expression sees.
	expressionReach = 8 << 10
)

// hit is one record that matched one pattern.
type hit struct {
	pattern *pattern
	matcher *matcher
	values  values
	took    time.Duration
	line    line
}

// line becomes an evidence.Line. Few do, so the time is parsed only then.
type line struct {
	number, part int
	text, stamp  string
}

// scanner holds the buffers for scanning one chunk at a time.
type scanner struct {
	*Reader
	sieve       *records.Sieve
	splitter    *records.Splitter
	expressions expressions
	cleaner     clean.Cleaner
	skeleton    []byte
	// candidates are the phrases that the current record may hold.
	candidates []int
	// suspects are their patterns, in order.
	suspects []*pattern
	parts    []records.Record
	readings []reading
}

// reading is a record's clean text.
type reading struct {
	text  string
	lower []byte
}

func newScanner(r *Reader) *scanner {
	return &scanner{Reader: r, sieve: records.NewSieve(r.index), expressions: expressions{}, splitter: records.NewSplitter(r.wording)}
}

func (s *scanner) scan(c *chunk) error {
	c.hits = c.hits[:0]
	for before, passage := range s.sieve.Passages(c.text) {
		if err := s.scanRecords(c, s.splitter.Split(passage, c.number+before)); err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) scanRecords(c *chunk, all []records.Record) error {
	var last line
	for i := range all {
		if !s.findCandidates(all[i].Text()) {
			continue
		}
		s.parts = all[i].AppendParts(s.parts[:0])
		for j := range s.parts {
			place := line{number: s.parts[j].Number}
			if place.number == last.number {
				place.part = last.part + 1
			}
			before := len(c.hits)
			if err := s.match(c, &s.parts[j], place); err != nil {
				return err
			}
			if len(c.hits) > before {
				last = place
			}
		}
	}
	return nil
}

// findCandidates reports whether a record may hold any phrase.
func (s *scanner) findCandidates(raw []byte) bool {
	s.skeleton, s.candidates = s.cleaner.AppendSkeleton(s.skeleton[:0], raw), s.candidates[:0]
	s.index.Find(s.skeleton, func(m phrases.Match) {
		if !slices.Contains(s.candidates, m.Phrase) {
			s.candidates = append(s.candidates, m.Phrase)
		}
	})
	if len(s.candidates) == 0 {
		return false
	}
	s.suspects = s.suspects[:0]
	for _, phrase := range s.candidates {
		s.suspects = append(s.suspects, s.owners[phrase]...)
	}
	slices.SortFunc(s.suspects, func(a, b *pattern) int { return a.position - b.position })
	s.suspects = slices.Compact(s.suspects)
	return true
}

func (s *scanner) match(c *chunk, record *records.Record, place line) error {
	s.readings = s.readings[:0]
	s.addReading(record.Text())
	for _, raw := range record.OtherReadings() {
		s.addReading(raw)
	}
	place.stamp = record.Stamp()
	for _, p := range s.suspects {
		m, err := p.compile()
		if err != nil {
			return err
		}
		if h, ok := s.try(p, m, place); ok {
			c.hits = append(c.hits, h)
		}
	}
	return nil
}

func (s *scanner) addReading(raw []byte) {
	text := s.cleaner.Clean(raw)
	s.readings = slices.Grow(s.readings, 1)[:len(s.readings)+1]
	r := &s.readings[len(s.readings)-1]
	r.text, r.lower = string(text), ascii.AppendLower(r.lower[:0], text)
}

// try matches a pattern with the likeliest reading that fits it, unless any reading rules it out.
func (s *scanner) try(p *pattern, m *matcher, place line) (hit, bool) {
	for _, r := range s.readings {
		at := s.phraseIn(r.lower, p)
		if at < 0 {
			continue
		}
		seen := func(r reading) string { return slice(r.text, at-expressionReach, at+expressionReach) }
		var rest string
		var groups []int
		if m.must != nil {
			if rest, groups = s.expressions.find(m.must, seen(r)); groups == nil {
				continue
			}
		}
		if m.unless != nil && slices.ContainsFunc(s.readings, func(r reading) bool { return s.expressions.match(m.unless, seen(r)) }) {
			break
		}
		h := hit{pattern: p, matcher: m, line: place.withText(r.text, at)}
		h.values, h.took = m.capture(rest, groups)
		return h, true
	}
	return hit{}, false
}

// phraseIn returns where the first of a pattern's phrases stands, or -1.
func (s *scanner) phraseIn(lower []byte, p *pattern) int {
	first := -1
	for _, phrase := range s.candidates {
		if slices.Contains(s.owners[phrase], p) {
			if at := bytes.Index(lower, []byte(s.phrases[phrase])); at >= 0 && (first < 0 || at < first) {
				first = at
			}
		}
	}
	return first
}

// withText keeps a record's text. Of a long one it keeps the header, and what surrounds the phrase.
func (l line) withText(text string, phrase int) line {
	const header, before = 150, 200
	if l.text = text; len(text) <= maxText {
		return l
	}
	kept := []string{slice(text, 0, maxText)}
	end := maxText
	if phrase > header+before {
		start := min(phrase-before, len(text)-(maxText-header))
		end = start + maxText - header
		kept = []string{slice(text, 0, header), slice(text, start, end)}
	}
	if end < len(text) {
		kept = append(kept, "")
	}
	l.text = strings.Join(kept, " … ")
	return l
}

// slice returns text[from:to], as far as text reaches and without parting a character.
func slice(text string, from, to int) string {
	boundary := func(i int) int {
		i = max(0, min(i, len(text)))
		for i < len(text) && i > 0 && !utf8.RuneStart(text[i]) {
			i--
		}
		return i
	}
	return text[boundary(from):boundary(to)]
}
