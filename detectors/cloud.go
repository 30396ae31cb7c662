package detectors

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/falterlab/falter/detectors/evidence"
)

// cloudGroup is a node group, with the cloud that it belongs to.
type cloudGroup struct {
	*evidence.NodeGroup
	cloud *evidence.Cloud
	now   time.Time
}

func cloudGroups(b *scene) iter.Seq[cloudGroup] {
	return func(yield func(cloudGroup) bool) {
		for i := range b.Clouds {
			cloud := &b.Clouds[i]
			for j := range cloud.Groups {
				if !yield(cloudGroup{&cloud.Groups[j], cloud, b.CollectedAt}) {
					return
				}
			}
		}
	}
}

// cloudQuote cites what the cloud says about one of its resources.
func cloudQuote(cloud *evidence.Cloud, resource, format string, args ...any) Quote {
	return Quote{Source: fmt.Sprintf("%s %s", cloud.Provider, resource), Text: fmt.Sprintf(format, args...)}
}

// wantsMachines is false for a group that is empty and is meant to stay so.
func (g cloudGroup) wantsMachines() bool {
	return g.Size == nil || g.Size.Target > 0 || g.Autoscaling != nil && g.Autoscaling.Max > 0
}

// trouble quotes how the group falls short, if it does.
func (g cloudGroup) trouble() []Quote {
	var quotes []Quote
	if g.Missing() > 0 {
		quotes = append(quotes, cloudQuote(g.cloud, "group "+g.Name, "%d of %d machines exist", len(g.Machines), g.Size.Target))
	}
	if g.JoinFailure != "" {
		quotes = append(quotes, cloudQuote(g.cloud, "group "+g.Name, "%s", g.JoinFailure))
	}
	return quotes
}

func (g cloudGroup) quoteError(e evidence.LaunchError) Quote {
	if e.Time.IsZero() {
		return cloudQuote(g.cloud, "group "+g.Name, "%s", e.Message)
	}
	return cloudQuote(g.cloud, "group "+g.Name, "%s %s", e.Time.UTC().Format(time.RFC3339), e.Message)
}

const (
	// retryHorizon is longer than any cloud waits before it tries a missing machine again.
	retryHorizon = time.Hour
	// autoscalerBackoff is the longest that the cluster autoscaler leaves a failed group alone.
	autoscalerBackoff = 30 * time.Minute
	// launchSpread is how far apart the successes and failures of one attempt can lie.
	launchSpread = time.Minute
)

// stands reports whether a launch error still keeps the group from its machines.
func (g cloudGroup) stands(e evidence.LaunchError) bool {
	createdAfter := func(t time.Time, zone string) func(evidence.Machine) bool {
		return func(m evidence.Machine) bool { return m.CreatedAt.After(t) && (zone == "" || m.Zone == zone) }
	}
	age := g.now.Sub(e.Time)
	switch {
	case e.Time.IsZero():
		return g.Missing() > 0
	case g.Missing() > 0:
		return age < retryHorizon && !slices.ContainsFunc(g.Machines, createdAfter(e.Time.Add(launchSpread), e.Zone))
	case g.Size == nil || g.Autoscaling == nil:
		return false
	}
	// An autoscaler takes back the machines that it could not get, so none is missing
	// while pods wait, unless it has found machines elsewhere.
	return age < autoscalerBackoff && !slices.ContainsFunc(g.cloud.Groups, func(other evidence.NodeGroup) bool {
		return slices.ContainsFunc(other.Machines, createdAfter(e.Time, ""))
	})
}

// launchVerdict judges the launch errors of one kind. explain turns the standing errors of a
// group, latest first, into a finding, unless the cloud's figures show that their cause is gone.
func launchVerdict(b *scene, kind evidence.LaunchErrorKind, explain func(cloudGroup, []evidence.LaunchError) (Finding, bool)) Verdict {
	var verdict Verdict
	passed := false
	for g := range cloudGroups(b) {
		errors := slices.DeleteFunc(slices.Clone(g.LaunchErrors), func(e evidence.LaunchError) bool { return e.Kind != kind })
		passed = passed || len(errors) > 0 && g.Size != nil && g.Missing() == 0
		errors = slices.DeleteFunc(errors, func(e evidence.LaunchError) bool { return !g.stands(e) })
		if len(errors) == 0 {
			continue
		}
		slices.SortStableFunc(errors, func(a, b evidence.LaunchError) int { return b.Time.Compare(a.Time) })
		if f, found := explain(g, errors); found {
			f.Evidence = slices.Concat([]Quote{g.quoteError(errors[0])}, f.Evidence, g.trouble())
			verdict.Findings = append(verdict.Findings, f)
		}
	}
	verdict.RuledOut = passed && len(verdict.Findings) == 0
	return verdict
}

// shortfall says how a group stands, as the start of a sentence.
func (g cloudGroup) shortfall() string {
	if g.Missing() == 0 {
		return fmt.Sprintf("Node group %s cannot grow", g.Name)
	}
	return fmt.Sprintf("Node group %s has %d of its %d machines", g.Name, len(g.Machines), g.Size.Target)
}

// wanted is how many machines the group is trying to add.
func (g cloudGroup) wanted() int { return max(g.Missing(), 1) }

// nodesMissingCloud shows the groups that the cloud itself says have failed.
func nodesMissingCloud(b *scene) Observation {
	var o Observation
	for g := range cloudGroups(b) {
		if i := slices.IndexFunc(g.LaunchErrors, g.stands); i >= 0 && g.Missing() > 0 {
			o.Summary = g.shortfall() + ", and the cloud has failed to create the rest."
			o.Shown = slices.Concat(o.Shown, g.trouble(), []Quote{g.quoteError(g.LaunchErrors[i])})
		} else if g.JoinFailure != "" {
			o.Summary = fmt.Sprintf("The machines of node group %s have not all registered as nodes.", g.Name)
			o.Shown = append(o.Shown, g.trouble()...)
		}
	}
	return o
}

// plannedGroups yields each group as it would be if it were asked for the planned number of nodes.
func plannedGroups(b *scene) iter.Seq[cloudGroup] {
	return func(yield func(cloudGroup) bool) {
		for g := range cloudGroups(b) {
			planned := *g.NodeGroup
			planned.Size = &evidence.GroupSize{Target: b.PlannedNodes}
			// A group that has failed already is judged by its errors.
			if planned.Missing() > 0 && !slices.ContainsFunc(g.LaunchErrors, g.stands) && !yield(cloudGroup{&planned, g.cloud, g.now}) {
				return
			}
		}
	}
}
