package records

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/falterlab/falter/detectors/collect/logs/internal/ascii"
	"github.com/falterlab/falter/detectors/collect/logs/internal/clean"
)

// joint is how a line connects to the one before it.
type joint uint8

const (
	apart joint = iota
	glued
	spaced
	likelyGlued
	likelySpaced
)

func (j joint) hasSpace() bool { return j == spaced || j == likelySpaced }

// remembered is how many earlier records show how a record of this log starts.
const remembered = 6

// unwrapper joins the lines that were one before something wrapped them.
type unwrapper struct {
	wording *Wording

	lines          []Record
	outlines       []outline
	measuresDiffer bool
	// starts are the lines that began a record.
	starts []int
	// joined holds the records that took more than one line, in order.
	joined   []Record
	cleaner  clean.Cleaner
	skeleton []byte
}

// unwrap joins lines in place.
func (u *unwrapper) unwrap(lines []Record) []Record {
	u.lines, u.outlines, u.measuresDiffer = lines, u.outlines[:0], false
	u.starts, u.joined = u.starts[:0], u.joined[:0]
	for i := 0; i < len(lines); i++ {
		u.starts = append(u.starts, i)
		if i+1 < len(lines) && !follows(&lines[i], &lines[i], &lines[i+1]) {
			i = u.gather(i)
		}
	}
	if len(u.joined) == 0 {
		return lines
	}
	joined := u.joined
	for n, start := range u.starts {
		end := len(lines)
		if n+1 < len(u.starts) {
			end = u.starts[n+1]
		}
		if lines[n] = lines[start]; end > start+1 {
			lines[n], joined = joined[0], joined[1:]
		}
	}
	return lines[:len(u.starts)]
}

// gather joins the record that starts at a line, and returns its last line.
func (u *unwrapper) gather(start int) int {
	if len(u.outlines) == 0 {
		u.outlines = append(u.outlines, make([]outline, len(u.lines))...)
	}
	record, quotes, last := u.lines[start], 0, start
	// Appending must copy, and not run into the next line of the input.
	record.line, record.seams = slices.Clip(record.line), slices.Clip(record.seams)
	for ; last+1 < len(u.lines); last++ {
		quotes += bytes.Count(u.lines[last].Text(), []byte(`"`))
		how := u.jointAfter(&record, last, quotes%2 == 1)
		if how == apart {
			break
		}
		record.extend(&u.lines[last+1], how)
	}
	if last > start {
		u.joined = append(u.joined, record)
	}
	return last
}

// extend appends next to the record.
func (r *Record) extend(next *Record, how joint) {
	r.line = slices.Grow(r.line, len(next.line)+1)
	r.line = r.line[:int(r.margin)+len(trimBlanks(r.Text()))]
	r.seams = append(r.seams, seam{offset: len(r.Text()), number: next.Number, joint: how})
	if how.hasSpace() {
		r.line = append(r.line, ' ')
	}
	r.line = append(r.line, r.continuation(next)...)
	for _, s := range next.seams {
		s.offset += len(r.Text()) - len(next.Text())
		r.seams = append(r.seams, s)
	}
	r.header = cmp.Or(headerOf(r.Text()), r.header)
}

// continuation returns the text that next adds to the record. What looks like a margin is text
// when the record has none, as when a line was cut before a ">" or a colour code.
func (r *Record) continuation(next *Record) []byte {
	if len(trimBlanks(r.line[:r.margin])) == 0 {
		return next.line[ascii.Span(next.line, ascii.IsBlank):]
	}
	return next.Text()
}

// jointAfter decides whether the line after line i continues the record, which ends with line i.
func (u *unwrapper) jointAfter(record *Record, i int, inQuotes bool) joint {
	line, next := &u.lines[i], &u.lines[i+1]
	if next.afterGap || follows(record, line, next) || !sameSpeaker(line, next) {
		return apart
	}
	if how := folded(record, line, next, inQuotes); how != apart {
		return how
	}
	if alike(record, next) || slices.ContainsFunc(u.starts[max(0, len(u.starts)-remembered):], func(start int) bool { return alike(&u.lines[start], next) }) {
		return apart
	}
	f := u.bestFit(i)
	wraps := u.wraps(record, i, f, inQuotes)
	before, after := trimBlanks(record.Text()), record.continuation(next)
	if wraps && (ascii.IsBlank(line.line[len(line.line)-1]) || record.indents(next)) {
		return spaced
	}
	if wraps || next.header == noHeader {
		if how := u.phraseAcross(before, after); how != apart {
			return how
		}
	}
	switch {
	case wraps:
		return u.spacing(before, after, i, f)
	case f.longest() && f.slack == 0 && line.envelope == nil && u.wording.partsOneWord(before, after):
		return likelyGlued
	}
	return apart
}

// indents reports whether next starts with a space beyond the margin that the record's lines share.
func (r *Record) indents(next *Record) bool {
	own, shared := next.line[:len(next.line)-len(r.continuation(next))], r.line[:r.margin]
	if len(trimBlanks(own)) == 0 {
		return len(own) == 1 || len(own) > 1 && !bytes.Equal(own, shared)
	}
	return shownMargin(own) > shownMargin(shared)
}

// wraps weighs the length of line i against how much the next line looks like a record of its own.
func (u *unwrapper) wraps(record *Record, i int, f fit, inQuotes bool) bool {
	line, next, o := &u.lines[i], &u.lines[i+1], &u.outlines[i]
	unfinished := inQuotes || dangles(line, next)
	lone := f.longest() && line.envelope == nil
	wrapped := f.wrapped() && (o.nextMargin <= f.margin+1 || o.runsOn && o.hangs)
	switch {
	case o.next == item && o.nextMargin > f.margin+1:
		return false
	case !unfinished && isKubeadmLine(next.Text()):
		return false
	case !unfinished && isLogged(next) && next.header != roundISO && !ascii.IsBlank(line.line[len(line.line)-1]):
		return false
	case f.cutAtWidth() && (f.exact > 1 || f.support > 0 && next.header == noHeader):
		return true
	case record.header == object && !endsObject(line) && next.header != object && (line.envelope == nil || inQuotes && isLogged(record)):
		return true
	case len(record.seams) > 0 && !o.breakable && o.runsOn && f.longer == 0:
		// A word that is longer than the width has a line to itself.
		return true
	case next.header == roundISO:
		return wrapped || lone
	case next.header != noHeader:
		return wrapped && (unfinished || !isLogged(next))
	case wrapped && f.exact > 1 && f.ragged == 0 && f.slack > 1:
		// Every other line is cut at the very width, so this one has most likely ended by itself.
		return unfinished || o.runsOn && (f.exact < 4 || record.header != noHeader)
	case o.next == item:
		return wrapped && (unfinished || record.header != noHeader) || lone && o.runsOn
	case wrapped, lone && f.atUsualWidth() && !bytes.HasSuffix(line.line, []byte(".")):
		return true
	case inQuotes && record.header != noHeader && line.envelope == nil:
		return o.runsOn || lone
	default:
		return (o.runsOn || inQuotes) && (lone && f.unexplained == 0 || f.cutAtWidth()) ||
			o.next == midSentence && isBoxed(line) && isBoxed(next) && o.width[asShown] >= minBoxWidth
	}
}

// minBoxWidth is the shortest line that Terraform wraps in its box of 78 columns, short of very long words.
const minBoxWidth = 50

func isBoxed(r *Record) bool { return bytes.Contains(r.line[:r.margin], []byte("│")) }

// minFoldWidth is short of the 80 columns at which YAML is folded.
const minFoldWidth = 50

// folded recognises a YAML or JSON value that goes on in lines indented below its key.
func folded(record, line, next *Record, inQuotes bool) joint {
	if next.margin <= record.margin+1 {
		return apart
	}
	text, keyColumn := record.Text(), record.margin
	if entry, ok := bytes.CutPrefix(text, []byte("- ")); ok {
		text, keyColumn = entry, keyColumn+2
	}
	if isKey(text) && inQuotes && !isKey(next.Text()) {
		return spaced
	}
	value, ok := bytes.CutPrefix(text[ascii.Span(text, isNamePart):], []byte(": "))
	if !ok || ascii.IsUpper(text[0]) || next.margin != keyColumn+2 && next.margin != keyColumn+4 || ascii.HasPrefix(next.Text(), "* ") {
		return apart
	}
	switch {
	case len(record.line) < minFoldWidth && !ascii.HasPrefix(value, ">"):
		return apart
	case bytes.HasSuffix(line.line, []byte(`\`)):
		// In double quotes a backslash hides the line break, and "\ " starts the next line with a space.
		return glued
	}
	return spaced
}
