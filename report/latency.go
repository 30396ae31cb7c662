package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/falterlab/falter/detectors/evidence"
)

const (
	// slowRequest is the time past which etcd warns that a request took too long.
	slowRequest = 100 * time.Millisecond
	// slowSync is what etcd's documentation allows the 99th percentile of its log's syncs.
	slowSync = 10 * time.Millisecond
)

// latencyCharts draws what the evidence holds on etcd's speed.
func latencyCharts(b *evidence.Bundle) []chart {
	var charts []chart
	for _, h := range b.Hosts {
		probe := evidence.HostEtcdSync.Get(h)
		charts = append(charts, measuredLatency("Synced writes to "+probe.Folder+" on "+h.Name, probe.Synced, probe.Pending, slowSync)...)
		charts = append(charts, measuredLatency("Reads from etcd on "+h.Name, evidence.HostEtcdLoad.Get(h).Reads, 0, slowRequest)...)
	}
	for _, log := range b.Logs {
		charts = append(charts, loggedLatency(log)...)
	}
	return charts
}

// measuredLatency draws operations that falter made one after another. Pending is how long
// a further one had waited when time ran out.
func measuredLatency(title string, finished []time.Duration, pending, limit time.Duration) []chart {
	samples := slices.Clone(finished)
	if pending > 0 {
		samples = append(samples, pending)
	}
	if len(samples) == 0 {
		return nil
	}
	sorted := slices.Sorted(slices.Values(samples))
	c := newChart(sorted[0], sorted[len(sorted)-1], limit)
	var length, elapsed time.Duration
	for _, d := range samples {
		length += d
	}
	for _, d := range samples {
		elapsed += d
		c.Dots = append(c.Dots, dot{plotX(elapsed, length), c.y(d), d > limit, brief(d)})
	}
	c.Title, c.Start, c.End = title, "0s", brief(length)
	c.Caption = fmt.Sprintf("%s by falter, one after another: median %s, slowest %s.",
		count(len(samples), "measurement"), brief(sorted[len(sorted)/2]), brief(sorted[len(sorted)-1]))
	if pending > 0 {
		c.Caption += " The last had not finished when time ran out."
	}
	return []chart{c}
}

// loggedLatency draws the durations that etcd logged. Evidence keeps a summary of each
// kind of message and not every line, so each kind is a band from its first line to its last.
func loggedLatency(log evidence.Log) []chart {
	seen := slices.DeleteFunc(slices.Clone(log.Sightings), func(s evidence.Sighting) bool {
		return !strings.HasPrefix(s.Pattern, "etcd-") || s.Count == 0 || s.Took.Max == 0 || s.First.Time.IsZero() || s.Last.Time.Before(s.First.Time)
	})
	if len(seen) == 0 {
		return nil
	}
	fastest, slowest, start, end := seen[0].Took.Min, seen[0].Took.Max, seen[0].First.Time, seen[0].Last.Time
	for _, s := range seen {
		fastest, slowest = min(fastest, s.Took.Min), max(slowest, s.Took.Max)
		start = slices.MinFunc([]time.Time{start, s.First.Time}, time.Time.Compare)
		end = slices.MaxFunc([]time.Time{end, s.Last.Time}, time.Time.Compare)
	}
	c := newChart(fastest, slowest, slowRequest)
	c.Title, c.Start, c.End = "Delays that etcd logged in "+log.Source, start.Format(time.Stamp), end.Format(time.Stamp)
	c.Caption = fmt.Sprintf("From %s to %s. A box spans one kind of warning, first to last and fastest to slowest; "+
		"its line is the mean. etcd does not log fast requests.", brief(fastest), brief(slowest))
	const thinnest = 3
	for _, s := range seen {
		left, right := plotX(s.First.Time.Sub(start), end.Sub(start)), plotX(s.Last.Time.Sub(start), end.Sub(start))
		mean := s.Took.Total / time.Duration(s.Count)
		c.Bands = append(c.Bands, band{
			X: left, Width: tenths(max(right-left, thinnest)),
			Y: c.y(s.Took.Max), Height: tenths(max(c.y(s.Took.Min)-c.y(s.Took.Max), thinnest)), MeanY: c.y(mean),
			Label: fmt.Sprintf("%s: %s, %s to %s, mean %s", s.Pattern, count(s.Count, "line"), brief(s.Took.Min), brief(s.Took.Max), brief(mean)),
		})
	}
	return []chart{c}
}
