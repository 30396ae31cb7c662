package detectors

import (
	"cmp"
	"slices"

	"github.com/falterlab/falter/detectors/evidence"
)

// Diagnose runs every detector on the evidence. Live evidence outranks logs, a cause hides its
// consequences, and a symptom is reported only where no finding explains it.
func Diagnose(bundle *evidence.Bundle) Report {
	b := newScene(bundle)
	verdicts, ruledOut := map[Cause]Verdict{}, map[Cause]bool{}
	measuredOne := false
	for _, d := range knowable(b) {
		verdicts[d.Cause] = d.judge(b)
		ruledOut[d.Cause] = verdicts[d.Cause].RuledOut
		measuredOne = measuredOne || verdicts[d.Cause].Findings != nil
	}
	var claims []claim
	explained := map[SymptomID]bool{}
	for _, d := range knowable(b) {
		verdict, seen := verdicts[d.Cause], b.logged(d.Cause)
		if verdict.Findings == nil {
			// A cause that was looked for on every machine, where another was found, is that one's echo in the logs.
			echo := measuredOne && d.OnNode != nil && b.allExamined()
			seen = seen.where(func(s *sighting) bool { return !echo && !b.outdates(s, d.Measured) })
		}
		for _, c := range d.claims(verdict, seen) {
			claims = append(claims, c)
			for _, id := range d.Explains {
				explained[id] = true
			}
		}
	}
	report := Report{
		Schema:   ReportSchema,
		Findings: []Finding{},
		Symptoms: openSymptoms(b, explained, ruledOut),
		Skipped:  orEmpty(b.Skipped),
		Notes:    slices.Concat(startingNotes(b), scaleUpNotes(b)),
		Examined: examined(b),
	}
	if b.beforeInstall() {
		// Nothing else can be expected to answer yet.
		report.Symptoms = slices.DeleteFunc(report.Symptoms, func(s OpenSymptom) bool { return s.Symptom != SSHUnavailable })
		report.Checks = checks(b, claims)
	}
	for _, c := range claims {
		if !slices.ContainsFunc(claims, c.hiddenBy) {
			report.Findings = append(report.Findings, c.finding())
		}
	}
	slices.SortStableFunc(report.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.Node, b.Node))
	})
	return report
}

// judge gives what the live evidence says. Findings from several nodes that name one machine are joined.
func (d *Detector) judge(b *scene) (verdict Verdict) {
	if d.Live != nil {
		verdict = d.Live(b)
	}
	for _, node := range b.known.Nodes {
		if d.OnNode == nil || !node.Access.Entered {
			continue
		}
		found := d.OnNode(b, node)
		if found == nil {
			continue
		}
		found.Node, verdict.RuledOut = cmp.Or(found.Node, node.Name), false
		if !slices.ContainsFunc(verdict.Findings, func(f Finding) bool { return f.Node == found.Node }) {
			verdict.Findings = append(verdict.Findings, *found)
		}
	}
	return verdict
}

// claim is a finding that may yet prove to be the consequence of another.
type claim struct {
	Finding
	detector *Detector
	live     bool
	yields   bool
}

func (d *Detector) claims(verdict Verdict, seen reading) []claim {
	var claims []claim
	for _, f := range verdict.Findings {
		own := seen.where(func(s *sighting) bool { return len(verdict.Findings) == 1 || agree(d.nodeOf(s), f.Node) })
		f.Evidence = appendNew(slices.Clone(f.Evidence), own.quotes()...)
		claims = append(claims, claim{Finding: f, detector: d, live: true})
	}
	if len(claims) > 0 || verdict.RuledOut || len(seen) == 0 {
		return claims
	}

	var nodes []string
	for _, s := range seen {
		if node := d.nodeOf(s); node != "" {
			nodes = appendNew(nodes, node)
		}
	}
	if nodes == nil {
		nodes = []string{""}
	}
	for _, node := range nodes {
		own := seen.where(func(s *sighting) bool { return agree(d.nodeOf(s), node) })
		claims = append(claims, claim{Finding: d.findingFromLogs(node, own), detector: d, yields: own.yields()})
	}
	return claims
}

// nodeOf gives the machine where the fix for a sighting belongs, if that is known.
func (d *Detector) nodeOf(s *sighting) string {
	if d.Local {
		return cmp.Or(s.Fields["node"], s.machine)
	}
	return s.Fields["node"]
}

func (d *Detector) findingFromLogs(node string, seen reading) Finding {
	f := Finding{Node: node, Evidence: seen.quotes()}
	for _, s := range seen {
		s.facts["node"] = cmp.Or(node, s.machine)
	}
	f.Summary = cmp.Or(seen.summary(), d.Page.Title+".")

	// A message's own fix is sharper than the detector's, which serves only when none has one.
	specific := seen.where(func(s *sighting) bool { return s.message.Fix != nil })
	for _, s := range specific[:min(len(specific), maxFixed)] {
		f.Fix = appendNew(f.Fix, s.message.Fix(s.facts)...)
	}
	if len(specific) == 0 && d.Fix != nil {
		f.Fix = d.Fix(seen[0].facts)
	}
	return f
}

// hiddenBy reports whether c is a consequence of other. Two measured faults on different nodes
// are independent, while a log may show the consequence of a fault anywhere.
func (c claim) hiddenBy(other claim) bool {
	givesWay := c.yields && !other.yields && c.detector != other.detector &&
		(other.live || !slices.Contains(c.detector.Hides, other.detector.Cause))
	switch {
	case c.independent, !givesWay && !slices.Contains(other.detector.Hides, c.detector.Cause):
		return false
	case c.live:
		return other.live && other.Node == c.Node
	}
	return other.live || agree(other.Node, c.Node)
}

func (c claim) finding() Finding {
	f := c.Finding
	f.Cause, f.Explanation = c.detector.Cause, cmp.Or(f.Explanation, c.detector.Page.What)
	f.Evidence, f.Fix = orEmpty(f.Evidence), orEmpty(f.Fix)
	return f
}

func examined(b *scene) Examined {
	e := Examined{Logs: len(b.Logs)}
	for _, log := range b.Logs {
		e.Lines += log.Lines
	}
	for i := range b.Hosts {
		e.Hosts = appendNew(e.Hosts, b.Hosts[i].Name)
	}
	for i := range b.Clouds {
		e.Clouds = appendNew(e.Clouds, string(b.Clouds[i].Provider))
	}
	for _, kube := range b.Kube {
		if !slices.Contains(e.Hosts, kube.Source) {
			e.Clusters = appendNew(e.Clusters, kube.Source)
		}
	}
	return e
}

// orEmpty copies a list, so that JSON shows [] and never null.
func orEmpty[T any](list []T) []T { return append([]T{}, list...) }
