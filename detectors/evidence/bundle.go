// Package evidence holds the typed facts that collectors gather and detectors judge.
// It is plain data: a saved bundle gives the same findings as the live run.
package evidence

import "time"

// Bundle is everything known about one failure.
type Bundle struct {
	// CollectedAt is the only "now" that a detector may use.
	CollectedAt time.Time `json:"collectedAt"`
	Logs        []Log     `json:"logs,omitempty"`
	Hosts       []Host    `json:"hosts,omitempty"`
	Clouds      []Cloud   `json:"clouds,omitempty"`
	Kube        []Kube    `json:"kube,omitempty"`
	// PlannedNodes is how many nodes each of the clouds' groups is to have, where that is to be checked.
	PlannedNodes int    `json:"plannedNodes,omitempty"`
	Skipped      []Skip `json:"skipped,omitempty"`
}

// Skip is evidence that could not be collected. It never counts as healthy.
type Skip struct {
	Source string `json:"source"`
	Reason string `json:"reason"`
}

// Add appends the evidence of other to b.
func (b *Bundle) Add(other *Bundle) {
	b.Logs = append(b.Logs, other.Logs...)
	b.Hosts = append(b.Hosts, other.Hosts...)
	b.Clouds = append(b.Clouds, other.Clouds...)
	b.Kube = append(b.Kube, other.Kube...)
	b.PlannedNodes = max(b.PlannedNodes, other.PlannedNodes)
	b.Skipped = append(b.Skipped, other.Skipped...)
}

// Empty reports whether b holds nothing to judge.
func (b *Bundle) Empty() bool {
	return len(b.Logs) == 0 && len(b.Hosts) == 0 && len(b.Clouds) == 0 && len(b.Kube) == 0
}
