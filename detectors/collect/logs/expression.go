package logs

import (
	"regexp"

	"github.com/falterlab/falter/detectors/collect/logs/internal/earliest"
)

// finderAfter is how often a scanner runs an expression before an automaton for it pays off.
const finderAfter = 20

// expressions runs regular expressions for one scanner.
type expressions map[*regexp.Regexp]*usage

type usage struct {
	runs   int
	finder *earliest.Finder
}

// find returns where the groups of an expression first match, as offsets in rest, or nil.
func (e expressions) find(expression *regexp.Regexp, text string) (rest string, groups []int) {
	u := e[expression]
	if u == nil {
		u = &usage{}
		e[expression] = u
	}
	if u.runs++; u.runs == finderAfter {
		// The expression has been compiled before, so this cannot fail.
		u.finder, _ = earliest.New(expression.String())
	}
	if u.finder != nil {
		var possible bool
		if text, possible = u.finder.Rest(text); !possible {
			return "", nil
		}
	}
	return text, expression.FindStringSubmatchIndex(text)
}

func (e expressions) match(expression *regexp.Regexp, text string) bool {
	_, groups := e.find(expression, text)
	return groups != nil
}
