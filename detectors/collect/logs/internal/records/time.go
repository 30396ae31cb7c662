package records

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/falterlab/falter/detectors/collect/logs/internal/ascii"
)

const (
	isoTime   = `(\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[-+]\d\d:?\d\d\b)?)`
	epochTime = `(\d{10}(?:\.\d+|\d{3}|\d{6})?)\b`
	klogTime  = `[IWEF](\d{4} \d\d:\d\d:\d\d\.\d+)`
)

// timePatterns find a record's own time, and not one that its message speaks of. The first
// group that matches, of the first pattern that matches, is the time.
var timePatterns = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`^(?:([A-Z][a-z]{2} \d\d? \d\d:\d\d:\d\d(?:\.\d+)?)|` + klogTime + `|\D{0,8}` + isoTime + `|` + epochTime + `)`),
		regexp.MustCompile(`^(?:\S+ ){1,3}(?:` + klogTime + `|(?:time="|\[)` + isoTime + `)`),
		regexp.MustCompile(`"(?:ts|time|timestamp|@timestamp)": ?"?(?:` + isoTime + `|` + epochTime + `)`),
		regexp.MustCompile(`audit\(` + epochTime),
		regexp.MustCompile(`^(?:\S+ ){1,3}` + isoTime + ` [A-Z] \| `),
	}
})

// Time returns the time in a record's Stamp or clean text: in UTC where it names no zone, in
// year 0 where it names no year, and zero where there is none.
func Time(text string) time.Time {
	if result, output, _ := strings.Cut(text, "]: "); ascii.HasPrefix([]byte(result), ansibleResults...) {
		text = output
	}
	for _, pattern := range timePatterns() {
		for i, written := range pattern.FindStringSubmatch(text) {
			if i > 0 && written != "" {
				return parseTime(written)
			}
		}
	}
	return time.Time{}
}

func parseTime(written string) time.Time {
	layouts := []string{"Jan 2 15:04:05"}
	switch {
	case !strings.Contains(written, ":"):
		digits := strings.Replace(written, ".", "", 1) + "000000000"
		seconds, _ := strconv.ParseInt(digits[:10], 10, 64)
		nanoseconds, _ := strconv.ParseInt(digits[10:19], 10, 64)
		return time.Unix(seconds, nanoseconds).UTC()
	case written[4] == '-' || written[4] == '/':
		written = strings.ReplaceAll(written[:10], "/", "-") + "T" + strings.ReplaceAll(written[11:], " ", "")
		layouts = []string{"2006-01-02T15:04:05Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04:05Z0700"}
	case written[4] == ' ':
		layouts = []string{"0102 15:04:05"}
	}
	for _, layout := range layouts {
		// JSON cannot hold a year outside 0 to 9999.
		if t, err := time.Parse(layout, written); err == nil && t.UTC().Year() >= 0 && t.UTC().Year() <= 9999 {
			return t.UTC()
		}
	}
	return time.Time{}
}
