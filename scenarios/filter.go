package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/falterlab/falter/detectors"
	"github.com/falterlab/falter/internal/spelling"
	"github.com/falterlab/falter/report"
)

// Filter narrows a selection. Its zero value keeps everything.
type Filter struct {
	// Causes keeps the scenarios that expect one of them, and Fidelities those that have one.
	Causes, Fidelities []string
}

// Apply returns what is left, and fails when that is nothing.
func (f Filter) Apply(list []*Scenario) ([]*Scenario, error) {
	var known []string
	for _, d := range detectors.All() {
		known = append(known, string(d.Cause))
	}
	if i := slices.IndexFunc(f.Causes, func(c string) bool { return !slices.Contains(known, c) }); i >= 0 {
		return nil, spelling.Unknown("cause", f.Causes[i], known)
	}
	known = []string{string(Real), string(Emulated), string(Replayed)}
	if i := slices.IndexFunc(f.Fidelities, func(c string) bool { return !slices.Contains(known, c) }); i >= 0 {
		return nil, spelling.Unknown("fidelity", f.Fidelities[i], known)
	}
	list = slices.DeleteFunc(slices.Clone(list), func(s *Scenario) bool {
		expected := slices.ContainsFunc(s.Expect.Causes(), func(c detectors.Cause) bool { return slices.Contains(f.Causes, string(c)) })
		return len(f.Causes) > 0 && !expected || len(f.Fidelities) > 0 && !slices.Contains(f.Fidelities, string(s.Fidelity))
	})
	if len(list) == 0 {
		return nil, errors.New("no scenario is left after --cause and --fidelity")
	}
	return list, nil
}

// ParseShard reads I/N. Empty text is the zero Shard, which is the whole.
func ParseShard(text string) (shard report.Shard, err error) {
	if text == "" {
		return shard, nil
	}
	_, err = fmt.Sscanf(text+"\n", "%d/%d\n", &shard.Index, &shard.Count)
	if err != nil || shard.Index < 1 || shard.Index > shard.Count || shard.Count > 1000 {
		return shard, fmt.Errorf("--shard %q: give I/N, with I from 1 to N, as in 2/4", text)
	}
	return shard, nil
}

// Share deals the scenarios out in the order of their names, so that the shards differ by at most one and like scenarios are spread.
func Share(list []*Scenario, shard report.Shard) (share []*Scenario) {
	if shard.Count == 0 {
		return list
	}
	for i, s := range slices.SortedFunc(slices.Values(list), func(a, b *Scenario) int { return cmp.Compare(a.Name, b.Name) }) {
		if i%shard.Count == shard.Index-1 {
			share = append(share, s)
		}
	}
	return share
}
