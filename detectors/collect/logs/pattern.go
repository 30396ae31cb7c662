package logs

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/falterlab/falter/detectors/evidence"
)

// maxField bounds the value of a field.
const maxField = 500

type pattern struct {
	id string
	// position is the place in the list given to NewReader.
	position int
	compile  func() (*matcher, error)
}

// matcher is a pattern's expressions, compiled. Either may be nil.
type matcher struct {
	must, unless *regexp.Regexp
	// fields are the names of the groups, each once, without "took".
	fields []string
}

func newMatcher(p evidence.Pattern) (*matcher, error) {
	var m matcher
	var errMust, errUnless error
	if p.Regexp != "" {
		m.must, errMust = regexp.Compile(p.Regexp)
	}
	if p.Unless != "" {
		m.unless, errUnless = regexp.Compile(p.Unless)
	}
	if err := errors.Join(errMust, errUnless); err != nil {
		return nil, fmt.Errorf("pattern %s: %w", p.ID, err)
	}
	if m.must != nil {
		for _, name := range m.must.SubexpNames() {
			if name != "" && name != "took" && !slices.Contains(m.fields, name) {
				m.fields = append(m.fields, name)
			}
		}
	}
	return &m, nil
}

// values is the text of a record's fields, in the matcher's order, in a form that can be a map's key.
type values string

// separator cannot be part of clean text.
const separator = "\x00"

// capture returns the fields and the duration in text, given where the groups matched.
func (m *matcher) capture(text string, groups []int) (values, time.Duration) {
	if len(groups) <= 2 {
		return "", 0
	}
	// Of several groups with one name, the first that holds anything counts.
	group := func(wanted string) string {
		for i, name := range m.must.SubexpNames() {
			if name == wanted && groups[2*i+1] > groups[2*i] {
				return text[groups[2*i]:groups[2*i+1]]
			}
		}
		return ""
	}
	var joined strings.Builder
	for _, name := range m.fields {
		joined.WriteString(slice(group(name), 0, maxField))
		joined.WriteString(separator)
	}
	var took time.Duration
	if written := group("took"); written != "" {
		// What is no duration adds nothing to the sum.
		took, _ = time.ParseDuration(written)
	}
	return values(joined.String()), took
}

func (m *matcher) named(v values) map[string]string {
	fields := map[string]string{}
	for i, value := range strings.Split(string(v), separator) {
		if value != "" {
			fields[m.fields[i]] = value
		}
	}
	if len(fields) == 0 {
		return nil
	}
	return fields
}
