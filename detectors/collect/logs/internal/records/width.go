package records

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/falterlab/falter/detectors/collect/logs/internal/ascii"
	"github.com/falterlab/falter/detectors/collect/logs/internal/clean"
)

const (
	// reach is how many lines either way are asked at what width the text was wrapped.
	reach = 12
	// minWidth is the narrowest wrapping that is recognised.
	minWidth = 10
	// minLoneWidth is the same where no second line bears it out.
	minLoneWidth = 32
)

// Programs that wrap text measure it in different ways.
const (
	inRunes   = iota
	inColumns // bytes, with tab stops, as fold does
	asShown   // without the escapes and colours that were added afterwards
	measures
)

// outline is what a line tells about wrapping.
type outline struct {
	known bool
	width [measures]int
	// nextWord is the length of the word that starts the next line.
	nextWord int
	// breakable is false for a single word, which may be left longer than the width.
	breakable bool
	// open is set when nothing says that the next line starts a record.
	open bool
	// runsOn is set when, moreover, the text reads as if it went on.
	runsOn bool
	// next is the opening of the next line.
	next opening
	// nextMargin is the length of its margin, and hangs is set when that is deeper than this line's.
	nextMargin int
	hangs      bool
}

func (u *unwrapper) outline(i int) *outline {
	o := &u.outlines[i]
	if o.known {
		return o
	}
	line := &u.lines[i]
	*o = outline{known: true, width: u.measure(i), breakable: bytes.IndexByte(trimBlanks(line.Text()), ' ') > 0}
	if i+1 < len(u.lines) {
		next := &u.lines[i+1]
		o.nextWord, o.next = wordLength(next.Text()), openingOf(next)
		o.nextMargin = shownMargin(next.line[:next.margin])
		o.hangs = o.nextMargin > shownMargin(line.line[:line.margin])+1
		o.open = !next.afterGap && next.header == noHeader && !alike(line, next)
		o.runsOn = o.open && (o.next == midSentence || dangles(line, next))
	}
	return o
}

func (u *unwrapper) measure(i int) [measures]int {
	line := u.lines[i].line
	if isPadded(line) && (i > 0 && isPadded(u.lines[i-1].line) || i+1 < len(u.lines) && isPadded(u.lines[i+1].line)) {
		line = trimBlanks(line)
	}
	runes := utf8.RuneCount(line)
	width := [measures]int{inRunes: runes, inColumns: columns(line), asShown: runes}
	if clean.Alters(line) || bytes.IndexByte(line, '\\') >= 0 {
		margin := u.lines[i].margin
		width[asShown] = shownMargin(line[:margin]) + utf8.RuneCount(u.cleaner.Clean(line[margin:]))
	}
	if width[inColumns] != runes || width[asShown] != runes {
		u.measuresDiffer = true
	}
	return width
}

// isPadded recognises a line that a terminal filled up with spaces.
func isPadded(line []byte) bool { return ascii.SpanBack(line, ascii.IsBlank) >= 3 }

func columns(line []byte) int {
	column := 0
	for {
		tab := bytes.IndexByte(line, '\t')
		if tab < 0 {
			return column + len(line)
		}
		column, line = (column+tab)/8*8+8, line[tab+1:]
	}
}

func shownMargin(margin []byte) int {
	shown := 0
	for len(margin) > 0 {
		size := clean.Colour(margin)
		if size == 0 {
			_, size = utf8.DecodeRune(margin)
			shown++
		}
		margin = margin[size:]
	}
	return shown
}

// fit is how well one wrapping width explains a line's length and those of its neighbours.
type fit struct {
	width int
	// slack is how much shorter than the width the line is.
	slack int
	// exact counts the neighbours that are cut at the very width, and ragged those that end a
	// word short of it. support counts those of either kind that run on.
	exact, ragged, support int
	// longer counts the neighbours that the width would have cut at a space, and longWords those
	// that have none. unexplained counts those that run on although they had room.
	longer, longWords, unexplained int
	// margin is the deepest with which a supporting line goes on.
	margin int
}

func (f fit) score() int { return 2*f.support + f.exact - 2*f.longer - f.unexplained }

// bestFit tries the widths at which line i would have been broken where it ends.
func (u *unwrapper) bestFit(i int) fit {
	from, to := max(0, i-reach), min(len(u.lines), i+reach+1)
	for j := from; j < to; j++ {
		u.outline(j)
	}
	near, own := u.outlines[from:to], &u.outlines[i]
	best := fitAt(near, own, inRunes, own.width[inRunes])
	for measure := range measures {
		length := own.width[measure]
		for j := range near {
			width := near[j].width[measure]
			// A terminal drops the spaces at the end of a row, of which there may be two.
			if width > length && width <= length+max(own.nextWord, 2) || &near[j] == own && measure != inRunes {
				if f := fitAt(near, own, measure, width); f.score() > best.score() {
					best = f
				}
			}
		}
		if !u.measuresDiffer {
			break
		}
	}
	return best
}

func fitAt(near []outline, own *outline, measure, width int) fit {
	f := fit{width: width, slack: width - own.width[measure]}
	for j := range near {
		o := &near[j]
		switch length := o.width[measure]; {
		case o == own:
		case length > width && o.breakable:
			f.longer++
		case length > width:
			f.longWords++
		case length == width && o.open && o.next != item:
			f.exact++
			if o.runsOn {
				f.support, f.margin = f.support+1, max(f.margin, o.nextMargin)
			}
		case !o.runsOn || o.hangs:
		case length+o.nextWord < width:
			f.unexplained++
		case o.breakable && 3*length >= width:
			f.support, f.margin = f.support+1, max(f.margin, o.nextMargin)
			// A terminal drops a space at the end of a row.
			if length < width-1 {
				f.ragged++
			}
		}
	}
	return f
}

// cutAtWidth reports whether the text is cut at a fixed column, and this line with it.
func (f fit) cutAtWidth() bool {
	return f.width >= minWidth && f.slack == 0 && f.exact > f.longer+f.longWords && f.exact > f.ragged &&
		(f.support > 0 || f.width >= minLoneWidth)
}

// wrapped reports whether the neighbours are wrapped at the width.
func (f fit) wrapped() bool {
	return f.width >= minWidth && 2*f.support > 2*f.longer+f.unexplained && (f.support > f.longWords || f.width >= minLoneWidth)
}

// longest reports whether the line is as full as any.
func (f fit) longest() bool {
	return f.width >= minLoneWidth && f.longer == 0 && 3*f.slack <= 2*f.width
}

// atUsualWidth reports whether the line ends where terminals and editors are commonly set to wrap.
func (f fit) atUsualWidth() bool {
	return f.slack == 0 && f.longWords == 0 && slices.Contains([]int{40, 60, 64, 72, 76, 80, 100, 120, 132, 160, 200}, f.width)
}
