package records

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/falterlab/falter/detectors/collect/logs/internal/ascii"
	"github.com/falterlab/falter/detectors/collect/logs/internal/phrases"
)

// Wording is what known messages say. It is safe for concurrent use.
type Wording struct {
	phrases []string
	index   *phrases.Index
	words   func() map[string]bool
}

// NewWording takes clean, lower-case phrases with their index, and further texts to learn words from.
func NewWording(known []string, index *phrases.Index, texts []string) *Wording {
	return &Wording{phrases: known, index: index, words: sync.OnceValue(func() map[string]bool {
		words := map[string]bool{}
		for _, list := range [][]string{linkingWords, known, texts} {
			for _, text := range list {
				for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return r < 'a' || r > 'z' }) {
					words[word] = len(word) > 1 || word == "a"
				}
			}
		}
		return words
	})}
}

// phraseReach is how much text either side of a line break is searched for a phrase.
const phraseReach = 96

// phraseAcross returns the joint that makes a known phrase stand across a line break, if any does.
func (u *unwrapper) phraseAcross(before, after []byte) joint {
	before, after = before[max(0, len(before)-phraseReach):], after[:min(len(after), phraseReach)]
	u.skeleton = u.cleaner.AppendSkeleton(u.skeleton[:0], before)
	middle := len(u.skeleton)
	u.skeleton = u.cleaner.AppendSkeleton(u.skeleton, after)
	how := apart
	u.wording.index.Find(u.skeleton, func(m phrases.Match) {
		if how != apart || m.Start >= middle || m.End <= middle {
			return
		}
		count := func(between string) int {
			text := u.cleaner.Clean(bytes.Join([][]byte{before, after}, []byte(between)))
			return bytes.Count(ascii.AppendLower(nil, text), []byte(u.wording.phrases[m.Phrase]))
		}
		if with, without := count(" "), count(""); with > without {
			how = spaced
		} else if without > with {
			how = glued
		}
	})
	return how
}

// spacing judges whether a space was lost where line i was wrapped.
func (u *unwrapper) spacing(before, after []byte, i int, f fit) joint {
	tail, head := lastWord(before), after[:wordLength(after)]
	switch {
	case len(tail) > 1 && tail[len(tail)-1] == '-' && tail[len(tail)-2] != '-':
		return likelyGlued
	case f.slack > 0 || len(head) > f.width || f.longWords > 0:
		return likelySpaced
	case f.exact >= 3 && f.ragged == 0:
		return likelyGlued
	}
	if how := u.asElsewhere(before, after, i); how != apart {
		return how
	}
	evidence := 2*(f.ragged-f.exact) + u.wording.separation(tail, head)
	if len(tail)+len(head) > f.width {
		// Most programs that wrap at spaces do cut a word that is longer than a line.
		evidence = min(evidence, 0) - 1 + u.wording.separation(tail, head)/3
	} else if f.atUsualWidth() {
		evidence--
	}
	if evidence > 0 {
		return likelySpaced
	}
	return likelyGlued
}

// asElsewhere looks for the text around a line break in the nearby lines, since logs repeat themselves.
func (u *unwrapper) asElsewhere(before, after []byte, i int) joint {
	const either = 4
	pieces := [][]byte{before[max(0, len(before)-either):], after[:min(len(after), either)]}
	with, without := bytes.Join(pieces, []byte(" ")), bytes.Join(pieces, nil)
	for _, near := range u.lines[max(0, i-reach):min(len(u.lines), i+reach)] {
		if bytes.Contains(near.line, with) {
			return likelySpaced
		}
		if bytes.Contains(near.line, without) {
			return likelyGlued
		}
	}
	return apart
}

// separation says how much the text alone speaks for a space between tail and head, or against it.
func (w *Wording) separation(tail, head []byte) int {
	const certain, likely = 8, 3
	last, first := ascii.At(tail, len(tail)-1), ascii.At(head, 0)
	switch {
	case among(last, `([{/\=_@<`), among(first, `.,:;)]}=_@`), w.partsOneWord(tail, head):
		return -certain
	case among(last, ",:") && among(first, `"/`) && ascii.At(tail, len(tail)-2) == '"':
		return -1
	case last == ':' && ascii.IsDigit(first), last == '.' && !ascii.IsUpper(first), ascii.IsDigit(last) && ascii.IsDigit(first):
		return -likely
	case among(last, ".,:;)]"):
		return likely
	}
	// Only letters that stand alone can be a word: "asia-south" is not "south".
	left, right := w.knows(bytes.TrimLeft(tail, `"'([`)), w.knows(bytes.TrimRight(head, `"')].,:;`))
	switch {
	case left && right:
		return certain
	case left && (len(tail) > 2 || !ascii.IsLetter(first)), right && (len(head) > 2 || !ascii.IsLetter(last)):
		return likely - 1
	case among(last, `"'`) && ascii.IsLetter(first) && len(tail) > 1, among(first, `"'([`) && len(head) > 2, !ascii.IsUpper(last) && ascii.IsUpper(first):
		return 1
	}
	return 0
}

// partsOneWord reports whether the letters either side of a line break make a known word, and
// are not both words themselves.
func (w *Wording) partsOneWord(before, after []byte) bool {
	left, right := before[len(before)-ascii.SpanBack(before, ascii.IsLetter):], after[:ascii.Span(after, ascii.IsLetter)]
	return len(left) > 0 && len(right) > 0 && w.knows(slices.Concat(left, right)) && (!w.knows(left) || !w.knows(right))
}

func (w *Wording) knows(word []byte) bool { return w.words()[string(bytes.ToLower(word))] }

func among(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }
