package detectors

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// figures sums up the sightings of one message in one log.
func (r reading) figures() (count int, facts Facts) {
	first, last := r[0].First, r[0].Last
	var fastest, slowest, total time.Duration
	timed := 0
	for _, s := range r {
		count += s.Count
		if s.First.Number < first.Number {
			first = s.First
		}
		if s.Last.Number > last.Number {
			last = s.Last
		}
		if s.Took.Max > 0 {
			if timed == 0 || s.Took.Min < fastest {
				fastest = s.Took.Min
			}
			slowest, total, timed = max(slowest, s.Took.Max), total+s.Took.Total, timed+s.Count
		}
	}

	facts = Facts{"count": strconv.Itoa(count), "times": fmt.Sprintf("%d times", count), "span": ""}
	if count == 1 {
		facts["times"] = "once"
	}
	if gap, known := between(first.Time, last.Time); known && gap.Abs() >= time.Second {
		facts["period"] = gap.Abs().String()
		facts["span"] = " in " + roughly(gap.Abs().Round(time.Second))
	}
	if timed > 0 {
		facts["fastest"], facts["slowest"] = roughly(fastest), roughly(slowest)
		facts["mean"] = roughly(total / time.Duration(timed))
		facts["range"] = strings.Join(slices.Compact([]string{facts["fastest"], facts["slowest"]}), " to ")
	}
	return count, facts
}

// roughly writes a duration with no more digits than a reader wants.
func roughly(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d >= 2*day:
		return fmt.Sprintf("%d days", d/day)
	case d >= time.Hour:
		return strings.TrimSuffix(d.Round(time.Minute).String(), "0s")
	case d >= time.Minute:
		return d.Round(time.Second).String()
	case d >= time.Second:
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Millisecond).String()
}

// How much of a long log a report repeats.
const (
	maxQuotes    = 6
	maxSentences = 3
	maxFixed     = 6
)

// quotes gives the last line of each sighting, each message having its turn before any has two.
func (r reading) quotes() []Quote {
	var quotes []Quote
	groups := r.byMessage()
	for turn := range maxQuotes {
		for _, group := range groups {
			if turn < len(group) {
				s := group[turn]
				quotes = appendNew(quotes, Quote{Source: s.log.Source, Line: s.Last.Number, Text: s.Last.Text})
			}
		}
	}
	for _, s := range r[:min(len(r), maxQuotes)] {
		quotes = appendNew(quotes, Quote{Source: s.log.Source, Line: s.First.Number, Text: s.First.Text})
	}
	quotes = quotes[:min(len(quotes), maxQuotes)]
	slices.SortStableFunc(quotes, func(a, b Quote) int {
		if a.Source != b.Source {
			return strings.Compare(a.Source, b.Source)
		}
		return a.Line - b.Line
	})
	return quotes
}

// summary joins what the most telling messages say.
func (r reading) summary() string {
	var sentences []string
	for _, s := range r {
		says := s.message.Says
		if s.message.Tells != nil {
			says = s.message.Tells(s.facts)
		}
		if says != "" && len(sentences) < maxSentences {
			sentences = appendNew(sentences, strings.TrimSuffix(s.facts.Text(says), ".")+".")
		}
	}
	return strings.Join(sentences, " ")
}

// appendNew appends the items that list does not hold yet.
func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
