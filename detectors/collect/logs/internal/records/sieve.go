package records

import (
	"bytes"
	"iter"
	"slices"

	"github.com/falterlab/falter/detectors/collect/logs/internal/ascii"
	"github.com/falterlab/falter/detectors/collect/logs/internal/clean"
	"github.com/falterlab/falter/detectors/collect/logs/internal/phrases"
)

// Sieve picks the passages of a log that may hold a phrase, far faster than the log could be
// split into records. It reuses its buffers, so it serves one goroutine.
type Sieve struct {
	index *phrases.Index

	text []byte
	// skeleton is that of all the lines, run together, so that wrapping hides no phrase.
	skeleton []byte
	// starts holds where each line starts in text, and then its end. skeletonStarts does so for skeleton.
	starts, skeletonStarts []int32
	// suspects are the lines that may hold a phrase, or part of one.
	suspects []int
	cleaner  clean.Cleaner
	// piece is a short text that is searched on its own.
	piece, pieceSkeleton []byte
}

// NewSieve returns a Sieve for the phrases of an index.
func NewSieve(index *phrases.Index) *Sieve { return &Sieve{index: index} }

// Passages yields runs of whole records, each with the count of the lines of text before it.
func (s *Sieve) Passages(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		s.findSuspects(text)
		for i, end := 0, 0; i < len(s.suspects); {
			start := s.suspects[i]
			if !s.isAlone(start) {
				start = max(end, start-reach)
				for start > end && !s.canCut(start) {
					start--
				}
			}
			for end = start; i < len(s.suspects) && (end == start || s.suspects[i] < end); i++ {
				end = max(end, s.endAfter(s.suspects[i], end))
			}
			if !yield(start, text[s.starts[start]:s.starts[end]]) {
				return
			}
		}
	}
}

// endAfter returns the line before which the passage of a suspect ends, given where it ends so far.
func (s *Sieve) endAfter(suspect, end int) int {
	if suspect+reach < end || s.isAlone(suspect) {
		return suspect + 1
	}
	end = min(s.lines(), suspect+1+reach)
	for !s.canCut(end) {
		end++
	}
	return end
}

func (s *Sieve) lines() int { return len(s.starts) - 1 }

func (s *Sieve) record(line int) Record {
	text, _ := cutLine(s.text[s.starts[line]:s.starts[line+1]])
	return newRecord(text, 0)
}

// header is a quick look, which does not see past a margin or a disguise.
func (s *Sieve) header(line int) header { return headerOf(s.text[s.starts[line]:s.starts[line+1]]) }

// canCut reports whether no record runs on into a line, but for one wrapped inside its envelopes.
func (s *Sieve) canCut(line int) bool {
	if line == 0 || line == s.lines() {
		return true
	}
	before, r := s.record(line-1), s.record(line)
	if !endsRecord(&before, &r) {
		return false
	}
	e, _ := entryOf(&before)
	return !e.partial
}

// isAlone reports whether a line is surely a whole record, which its neighbours have no bearing on.
func (s *Sieve) isAlone(line int) bool {
	first := max(0, line-1)
	if kind := s.header(line); kind != noHeader && !kind.mayBeEnvelope() && kind == s.header(first) && kind == s.header(min(line+1, s.lines()-1)) {
		return true
	}
	var before, beforeInside Record
	for i := first; i < min(s.lines(), line+2); i++ {
		r := s.record(i)
		inside := r
		if e, ok := entryOf(&r); e.partial {
			return false
		} else if ok {
			text, _ := cutLine(e.text)
			inside = newRecord(text, 0)
		}
		if i > first && (!follows(&before, &before, &r) || !follows(&beforeInside, &beforeInside, &inside)) {
			return false
		}
		before, beforeInside = r, inside
	}
	return true
}

func (s *Sieve) findSuspects(text []byte) {
	s.text, s.skeleton, s.starts, s.skeletonStarts, s.suspects = text, s.skeleton[:0], s.starts[:0], s.skeletonStarts[:0], s.suspects[:0]
	alteration := clean.NextAlteration(text, 0)
	for start := 0; start < len(text); {
		line, rest := cutLine(text[start:])
		end := len(text) - len(rest)
		altered := alteration < end
		if altered {
			alteration = clean.NextAlteration(text, end)
		}
		s.starts, s.skeletonStarts = append(s.starts, int32(start)), append(s.skeletonStarts, int32(len(s.skeleton)))
		if s.add(line, altered) || clean.MayEndInEscape(line) && s.phraseAcross(end) {
			s.suspects = append(s.suspects, len(s.starts)-1)
		}
		start = end
	}
	s.starts = append(s.starts, int32(len(text)))
	s.index.Find(s.skeleton, func(m phrases.Match) {
		following, _ := slices.BinarySearch(s.skeletonStarts, int32(m.Start+1))
		s.suspects = append(s.suspects, following-1)
	})
	slices.Sort(s.suspects)
	s.suspects = slices.Compact(s.suspects)
}

// add appends a line's skeleton, and reports whether the line is suspect whatever that holds.
func (s *Sieve) add(line []byte, altered bool) (suspect bool) {
	// This rules out the headers of most logs, which have no envelope, at a glance.
	if !ascii.IsUpper(ascii.At(line, 0)) {
		r := newRecord(line, 0)
		e, ok := entryOf(&r)
		if ok {
			line, altered = e.text, clean.Alters(e.text)
		}
		// Pieces of an envelope, or of the line inside one, can be judged only once they are joined.
		suspect = e.partial && ok || r.header == object && !endsObject(&r) ||
			len(e.speaker) > 0 && s.holdsPhrase(e.speaker, line[:min(len(line), phraseReach)])
	}
	if altered {
		line = s.cleaner.Clean(line)
	}
	s.skeleton = phrases.AppendSkeleton(s.skeleton, line)
	return suspect
}

// phraseAcross looks at the text around a line break as if it had none, which mends an escape that was cut.
func (s *Sieve) phraseAcross(at int) bool {
	around := s.text[max(0, at-phraseReach):min(len(s.text), at+phraseReach)]
	return s.holdsPhrase(bytes.FieldsFunc(around, func(r rune) bool { return r == '\n' || r == '\r' })...)
}

func (s *Sieve) holdsPhrase(pieces ...[]byte) (found bool) {
	s.piece = s.piece[:0]
	for _, piece := range pieces {
		s.piece = append(s.piece, piece...)
	}
	s.pieceSkeleton = s.cleaner.AppendSkeleton(s.pieceSkeleton[:0], s.piece)
	s.index.Find(s.pieceSkeleton, func(phrases.Match) { found = true })
	return found
}
