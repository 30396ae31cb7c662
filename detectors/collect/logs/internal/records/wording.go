package records

import (
	"bytes"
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
	u.skeleton = phrases.AppendSkeleton(u.skeleton[:0], before)
	middle := len(u.skeleton)
	u.skeleton = phrases.AppendSkeleton(u.skeleton, after)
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

// spacing judges whether a space was lost where a line was wrapped.
func (w *Wording) spacing(before, after []byte, f fit) joint {
	tail, head := lastWord(before), after[:wordLength(after)]
	hyphenated := len(tail) > 1 && tail[len(tail)-1] == '-' && ascii.IsAlnum(tail[len(tail)-2])
	switch {
	case hyphenated:
		return likelyGlued
	case f.slack > 0:
		return likelySpaced
	case f.exact >= 3 && f.ragged == 0:
		return likelyGlued
	case len(tail)+len(head) > f.width:
		// Even a program that wraps at spaces cuts a word that is longer than a line.
		return likelyGlued
	case f.ragged >= 2 && f.ragged > f.exact || w.separates(tail, head, f.ragged > f.exact):
		return likelySpaced
	}
	return likelyGlued
}

// separates judges by the text alone whether tail and head are two words.
func (w *Wording) separates(tail, head []byte, otherwise bool) bool {
	last, first := ascii.At(tail, len(tail)-1), ascii.At(head, 0)
	switch {
	case strings.IndexByte(`([{/\=_@<`, last) >= 0, strings.IndexByte(`.,:;)]}=_@`, first) >= 0:
		return false
	case strings.IndexByte(",;)]", last) >= 0:
		return first != '"' || last != ','
	case last == ':':
		return !ascii.IsDigit(first) && first != '/' && first != '"' || ascii.IsLetter(ascii.At(tail, len(tail)-2)) && first != '/' && otherwise
	case last == '.':
		return ascii.IsUpper(first)
	case ascii.IsDigit(last) && ascii.IsDigit(first):
		return false
	}
	// Only letters that stand alone can be a word: "asia-south" is not "south".
	left := tail[len(tail)-ascii.SpanBack(tail, ascii.IsLetter):]
	right := head[:ascii.Span(head, ascii.IsLetter)]
	known := func(parts ...[]byte) bool { return w.words()[string(bytes.ToLower(bytes.Join(parts, nil)))] }
	if len(left) > 0 && len(right) > 0 && known(left, right) {
		return false
	}
	leftIsWord := len(left) == len(bytes.TrimLeft(tail, `"'([`)) && known(left)
	rightIsWord := len(right) == len(bytes.TrimRight(head, `"')].,:;`)) && known(right)
	return leftIsWord && (rightIsWord || len(left) > 2 || len(right) == 0) || rightIsWord && (len(right) > 2 || len(left) == 0) || otherwise
}
