package report

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/falterlab/falter/internal/rewrite"
)

// Visible spells out, as Go escapes, the characters that a terminal or a browser would act on
// and not show: control characters, escape codes and bidi overrides. Newlines and tabs stay.
func Visible(text string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if hidden(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func hidden(r rune) bool {
	return r != '\n' && r != '\t' && (unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) || r == 0xFFFE || r == 0xFFFF)
}

// displayable returns a copy of value fit for people to read. Only quoted text, commands and
// reasons keep their line breaks, so that a name from a log cannot forge a line of the report.
func displayable[T any](value T) T {
	return rewrite.Strings(value, func(field, text string) string {
		text = Visible(text)
		if field == "Text" || field == "Command" || field == "Reason" {
			return strings.TrimRight(text, "\n")
		}
		return strings.Join(strings.Fields(text), " ")
	})
}

// count gives "1 line" or "1,234 lines".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits + " " + noun + "s"
}

// joinAnd gives "a, b and c".
func joinAnd(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

func seconds(s float64) string { return fmt.Sprintf("%.1fs", s) }
