package logs

import (
	"cmp"
	"math"
	"time"

	"github.com/falterlab/falter/detectors/collect/logs/internal/records"
	"github.com/falterlab/falter/detectors/evidence"
)

// maxDistinct bounds the sightings of one pattern in one log. Further records go into one that is Mixed.
const maxDistinct = 64

// tally sums up the hits of one log. Its zero value is ready.
type tally struct {
	sums     []*sum
	byFields map[sumKey]*sum
	distinct map[*pattern]int
}

type sumKey struct {
	pattern *pattern
	values  values
	// overflow marks the sum that takes what has none of its own.
	overflow bool
}

type sum struct {
	first line
	last  hit
	count int
	mixed bool
	took  evidence.Durations
}

func (t *tally) add(hits []hit) {
	for i := range hits {
		h := &hits[i]
		s := t.sumFor(h)
		s.mixed = s.mixed || s.count > 0 && s.last.values != h.values
		s.last = *h
		s.count++
		s.took = addDurations(s.took, evidence.Durations{Min: h.took, Max: h.took, Total: h.took})
	}
}

func (t *tally) sumFor(h *hit) *sum {
	key := sumKey{pattern: h.pattern, values: h.values}
	s := t.byFields[key]
	if s == nil && t.distinct[h.pattern] == maxDistinct {
		key = sumKey{pattern: h.pattern, overflow: true}
		s = t.byFields[key]
	}
	if s != nil {
		return s
	}
	if t.byFields == nil {
		t.byFields, t.distinct = map[sumKey]*sum{}, map[*pattern]int{}
	}
	if !key.overflow {
		t.distinct[h.pattern]++
	}
	s = &sum{first: h.line}
	t.sums, t.byFields[key] = append(t.sums, s), s
	return s
}

func addDurations(a, b evidence.Durations) evidence.Durations {
	if a.Max <= 0 || b.Max <= 0 {
		return evidence.Durations{Min: max(a.Min, b.Min), Max: max(a.Max, b.Max), Total: max(a.Total, b.Total)}
	}
	return evidence.Durations{Min: min(a.Min, b.Min), Max: max(a.Max, b.Max), Total: a.Total + min(b.Total, time.Duration(math.MaxInt64)-a.Total)}
}

// sightings are in the order of their first records.
func (t *tally) sightings() []evidence.Sighting {
	var sightings []evidence.Sighting
	for _, s := range t.sums {
		sighting := evidence.Sighting{
			Pattern: s.last.pattern.id, Fields: s.last.matcher.named(s.last.values),
			Count: s.count, Mixed: s.mixed, First: s.first.evidence(), Took: s.took,
		}
		if sighting.Last = sighting.First; s.count > 1 {
			sighting.Last = s.last.line.evidence()
		}
		sightings = append(sightings, sighting)
	}
	return sightings
}

func (l line) evidence() evidence.Line {
	return evidence.Line{Number: l.number, Part: l.part, Text: l.text, Time: records.Time(cmp.Or(l.stamp, l.text))}
}

// condense leaves one sighting for each pattern.
func condense(sightings []evidence.Sighting) []evidence.Sighting {
	var condensed []evidence.Sighting
	position := map[string]int{}
	for _, s := range sightings {
		i, seen := position[s.Pattern]
		if !seen {
			position[s.Pattern], condensed = len(condensed), append(condensed, s)
			continue
		}
		all := &condensed[i]
		all.Count, all.Mixed, all.Took = all.Count+s.Count, true, addDurations(all.Took, s.Took)
		if all.Last.Before(s.Last) {
			all.Last, all.Fields = s.Last, s.Fields
		}
	}
	return condensed
}
