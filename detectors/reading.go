package detectors

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/falterlab/falter/detectors/evidence"
)

// sighting is a message as one log shows it.
type sighting struct {
	*evidence.Sighting
	log     *evidence.Log
	owner   string
	message *Message
	// machine is who logged it, where the log or the line says so.
	machine string
	facts   Facts
	// firm is set when the sighting settles its cause or shows its symptom; else it is a hint.
	firm bool
}

// reading is what the logs show once every failure that later passed is left out.
// It is ordered as the catalogue of messages is.
type reading []*sighting

func read(logs []evidence.Log) reading {
	byPattern := map[string]reading{}
	for i := range logs {
		log := &logs[i]
		distro := distroOf(log)
		for j := range log.Sightings {
			seen := &log.Sightings[j]
			s := &sighting{Sighting: seen, log: log, machine: machineOf(log, seen), facts: Facts{"distro": distro}}
			maps.Copy(s.facts, seen.Fields)
			byPattern[seen.Pattern] = append(byPattern[seen.Pattern], s)
		}
	}

	var all reading
	clearedBy := map[*Message][]Ref{}
	for c, m := range allMessages() {
		clearedBy[m] = slices.Concat(c.clearedBy, m.ClearedBy)
		for _, s := range byPattern[patternID(c.owner, m)] {
			s.owner, s.message = c.owner, m
			if m.When == nil || m.When(s.facts) {
				all = append(all, s)
			}
		}
	}

	var standing reading
	for _, group := range all.byMessage() {
		successes := all.named(clearedBy[group[0].message]...)
		standing = append(standing, group.where(func(s *sighting) bool {
			return !slices.ContainsFunc(successes, s.clearedBy)
		})...)
	}
	for _, group := range standing.byMessage() {
		m := group[0].message
		with, without := standing.named(m.With...), standing.named(m.Without...)
		for _, inLog := range runs(group, func(s *sighting) *evidence.Log { return s.log }) {
			count, figures := inLog.figures()
			for _, s := range inLog {
				for name, value := range figures {
					if _, captured := s.facts[name]; !captured {
						s.facts[name] = value
					}
				}
				s.firm = !m.Hint && count >= m.Min && (m.Enough == nil || m.Enough(s.facts)) &&
					(len(m.With) == 0 || slices.ContainsFunc(with, s.sameMachine)) &&
					!slices.ContainsFunc(without, s.sameMachine)
			}
		}
	}
	return standing
}

func (r reading) where(keep func(*sighting) bool) reading {
	var kept reading
	for _, s := range r {
		if keep(s) {
			kept = append(kept, s)
		}
	}
	return kept
}

func (r reading) named(refs ...Ref) reading {
	return r.where(func(s *sighting) bool {
		return slices.ContainsFunc(refs, func(ref Ref) bool { return ref.covers(s.owner, s.message) })
	})
}

func (r reading) of(owner string) reading {
	return r.where(func(s *sighting) bool { return s.owner == owner })
}

func (r reading) firm() reading { return r.where(func(s *sighting) bool { return s.firm }) }

func (r reading) hints() reading { return r.where(func(s *sighting) bool { return !s.firm }) }

func (r reading) yields() bool {
	return !slices.ContainsFunc(r, func(s *sighting) bool { return !s.message.Yields })
}

func (r reading) byMessage() []reading {
	return runs(r, func(s *sighting) *Message { return s.message })
}

// runs splits r wherever the key changes.
func runs[K comparable](r reading, key func(*sighting) K) []reading {
	var groups []reading
	for i, s := range r {
		if i == 0 || key(s) != key(r[i-1]) {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], s)
	}
	return groups
}

// sameMachine reports whether nothing shows that two sightings come from different machines.
func (s *sighting) sameMachine(other *sighting) bool { return agree(s.machine, other.machine) }

func agree(a, b string) bool { return a == "" || b == "" || a == b }

// clearedBy reports whether success is about the same thing as s, and came after it.
func (s *sighting) clearedBy(success *sighting) bool {
	sameSubject := false
	for name, value := range success.Fields {
		if !agree(value, s.Fields[name]) {
			return false
		}
		sameSubject = sameSubject || value != "" && value == s.Fields[name]
	}
	if !s.sameMachine(success) {
		return false
	}
	if s.log == success.log {
		// Pastes and event lists are not always in order, so times outrank line numbers.
		gap, timed := between(s.Last.Time, success.Last.Time)
		if timed && gap.Abs() >= time.Second && sameClock(s.Last.Time, success.Last.Time) {
			return gap > 0
		}
		return s.Last.Before(success.Last)
	}
	gap, timed := between(s.Last.Time, success.Last.Time)
	return timed && gap > 0 && (sameSubject || s.machine != "" && s.machine == success.machine)
}

// sameClock is false for a time with no year, which is local, beside one with a year and a zone.
func sameClock(a, b time.Time) bool { return (a.Year() == 0) == (b.Year() == 0) }

// between gives the time from a to b. A time with no year takes the year that is nearest.
func between(a, b time.Time) (gap time.Duration, known bool) {
	if a.IsZero() || b.IsZero() {
		return 0, false
	}
	if a.Year() != 0 && b.Year() != 0 {
		return b.Sub(a), true
	}
	const year = 365 * 24 * time.Hour
	gap = b.AddDate(-b.Year(), 0, 0).Sub(a.AddDate(-a.Year(), 0, 0))
	return gap - gap.Round(year), true
}

// speaker matches the host in an Ansible result or a syslog header.
var speaker = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:fatal|failed|ok|changed): \[([\w.-]+)|^[A-Z][a-z]{2} \d\d? [\d:.]{8,} ([\w.-]+) [\w.@-]+(?:\[\d+\])?:`)
})

func machineOf(log *evidence.Log, s *evidence.Sighting) string {
	if log.Node != "" {
		return log.Node
	}
	if m := speaker().FindStringSubmatch(s.Last.Text); m != nil && !strings.HasPrefix(m[1]+m[2], "localhost") {
		return m[1] + m[2]
	}
	return ""
}

// distroOf tells the distribution by its name in the log's name or in the lines that matched.
func distroOf(log *evidence.Log) string {
	for _, d := range []struct{ distro, mark string }{
		{"rke2", "rke2"}, {"k3s", "k3s"}, {"rke", "rancher/rke"}, {"rke", "/etc/kubernetes/ssl/kube-"},
		{"microk8s", "microk8s"}, {"minikube", "minikube"}, {"k0s", "k0s"}, {"talos", "[talos]"},
	} {
		if strings.Contains(log.Source, d.mark) || slices.ContainsFunc(log.Sightings, func(s evidence.Sighting) bool {
			return strings.Contains(s.Last.Text, d.mark)
		}) {
			return d.distro
		}
	}
	return ""
}
