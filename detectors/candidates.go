package detectors

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// shownSymptom is a symptom with what shows it.
type shownSymptom struct {
	*Symptom
	live Observation
	seen reading
}

func (s shownSymptom) isLive() bool { return len(s.live.Shown) > 0 }

func openSymptoms(b *scene, explained map[SymptomID]bool, ruledOut map[Cause]bool) []OpenSymptom {
	// A node that is Ready can still have a slow etcd.
	logs := b.logs.where(func(s *sighting) bool { return s.owner == string(EtcdSlow) || !b.outdates(s, false) })
	var shown []shownSymptom
	for _, symptom := range Symptoms() {
		s := shownSymptom{Symptom: symptom, seen: logs.of(string(symptom.ID)).firm()}
		s.seen = append(s.seen, logs.where(func(h *sighting) bool { return h.message.Shows == symptom.ID })...)
		if symptom.Live != nil {
			s.live = symptom.Live(b)
		}
		if s.isLive() || len(s.seen) > 0 && !s.live.Absent {
			shown = append(shown, s)
		}
	}
	open := []OpenSymptom{}
	for _, s := range shown {
		if !explained[s.ID] && !slices.ContainsFunc(shown, s.hiddenBy) {
			open = append(open, s.open(logs, ruledOut))
		}
	}
	return open
}

// hiddenBy reports whether s follows from other. Logs alone do not show that two symptoms belong
// to one incident, so there a symptom with a telling line of its own stays.
func (s shownSymptom) hiddenBy(other shownSymptom) bool {
	return slices.Contains(other.Hides, s.ID) && (other.isLive() || !s.isLive() && s.seen.yields())
}

func (s shownSymptom) open(logs reading, ruledOut map[Cause]bool) OpenSymptom {
	candidates := orEmpty(s.Candidates)
	for _, seen := range s.seen {
		if seen.message.Shows == s.ID {
			candidates = appendNew(candidates, Cause(seen.owner))
		}
	}
	candidates = slices.DeleteFunc(candidates, func(c Cause) bool {
		return ruledOut[c] || slices.ContainsFunc(s.seen, func(seen *sighting) bool { return slices.Contains(seen.message.Excludes, c) })
	})
	ownHints := logs.of(string(s.ID)).hints().where(func(h *sighting) bool { return h.message.Hint })
	causeHints := logs.hints().where(func(h *sighting) bool { return slices.Contains(candidates, Cause(h.owner)) })
	s.rank(candidates, slices.Concat(s.seen, ownHints), causeHints)

	open := OpenSymptom{
		Symptom:    s.ID,
		Summary:    cmp.Or(s.live.Summary, slices.Concat(s.seen, ownHints).summary(), s.Page.Title+"."),
		Candidates: candidates,
		Evidence:   appendNew(orEmpty(s.live.Shown), slices.Concat(s.seen, ownHints, causeHints).quotes()...),
		Next:       []Step{},
	}
	facts := Facts{}
	for _, seen := range slices.Backward(slices.Concat(s.seen, ownHints)) {
		known := maps.Clone(seen.facts)
		known["node"] = cmp.Or(known["node"], seen.machine)
		maps.DeleteFunc(known, func(_, value string) bool { return value == "" })
		maps.Copy(facts, known)
	}
	if len(s.live.Nodes) > 0 {
		facts["node"] = strings.Join(s.live.Nodes, ", ")
	}
	for _, cause := range candidates {
		open.Next = append(open.Next, s.check(cause, facts))
	}
	return open
}

// What each kind of evidence adds to a candidate's rank.
const (
	liveWeight  = 100
	hintWeight  = 20
	favorWeight = 10
)

// rank orders the candidates by the evidence for each; ties keep the symptom's own order.
func (s shownSymptom) rank(candidates []Cause, own, causeHints reading) {
	score := map[Cause]int{}
	for i, cause := range s.live.Favors {
		score[cause] += liveWeight - i
	}
	for _, group := range causeHints.byMessage() {
		score[Cause(group[0].owner)] += hintWeight
	}
	for _, group := range own.byMessage() {
		for i, cause := range group[0].message.Favors {
			score[cause] += max(favorWeight-i, 1)
		}
		for _, cause := range group[0].message.Against {
			score[cause] -= favorWeight
		}
	}
	slices.SortStableFunc(candidates, func(a, b Cause) int { return score[b] - score[a] })
}

// check gives the step that would settle a candidate, and names the machine where it can.
func (s shownSymptom) check(cause Cause, facts Facts) Step {
	step, sharper := s.Checks[cause]
	for _, seen := range slices.Backward(s.seen) {
		if own, ok := seen.message.Checks[cause]; ok {
			step, sharper = own, true
		}
	}
	if sharper {
		step = facts.Step(step)
	} else if i := slices.IndexFunc(allDetectors, func(d *Detector) bool { return d.Cause == cause }); i >= 0 {
		step = allDetectors[i].Check
		if len(s.live.Nodes) > 0 && (step.Via == ViaSSH || step.Via == ViaConsole) {
			step.Where = facts["node"]
		}
	}
	step.Effect = cmp.Or(step.Effect, Inspects)
	return step
}
