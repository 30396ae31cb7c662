package detectors

import (
	"net/netip"
	"slices"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

// portBlockedLive gives one finding for each node that keeps a needed connection out, or in.
func portBlockedLive(b *evidence.Bundle) Verdict {
	known := cluster.New(b.Hosts)
	byRule, onTheWay := map[*cluster.Node][]cluster.Flow{}, map[*cluster.Node][]cluster.Flow{}
	allClear, crossed := known.AllEntered(), false
	for _, node := range known.Nodes {
		for _, flow := range slices.Concat(known.FlowsFrom(node), flowsFromAnywhere(b, known, node)) {
			stops := confirmedStops(flow)
			for _, at := range appendNew(nil, flow.Client, flow.Server) {
				if flow.Stops = stopsAt(at, stops); len(flow.Stops) > 0 {
					byRule[at] = append(byRule[at], flow)
				}
			}
			if len(stops) == 0 && filteredOnTheWay(flow) {
				onTheWay[flow.Server] = append(onTheWay[flow.Server], flow)
			}
			allClear = allClear && (flow.Protocol != "tcp" || flow.Client == nil || reachedHost(flow))
			crossed = crossed || flow.Client != nil && flow.Client != flow.Server
		}
	}
	var findings []Finding
	for _, node := range known.Nodes {
		if flows := byRule[node]; flows != nil {
			findings = append(findings, blockedByRule(node, flows))
		} else if flows := onTheWay[node]; flows != nil {
			findings = append(findings, blockedOnTheWay(node, flows))
		} else if finding, ok := sshBlockedFromOutside(known, node); ok {
			findings = append(findings, finding)
		}
	}
	return Verdict{Findings: findings, RuledOut: findings == nil && allClear && crossed}
}

// flowsFromAnywhere stands in for a client that the logs show failing, and that was not examined.
// Without such a log, a port that is closed to all others may be closed on purpose.
func flowsFromAnywhere(b *evidence.Bundle, known *cluster.Cluster, node *cluster.Node) []cluster.Flow {
	var flows []cluster.Flow
	add := func(service cluster.Service, port uint16) {
		if flow, ok := cluster.FromOutside(service, netip.Addr{}, node, port); ok && evidence.HostListeners.Get(node.Host).OnPort(port) {
			flows = append(flows, flow)
		}
	}
	if node.Access.Transport != evidence.TransportSSH && givenLogsShow(b, SSHUnavailable) {
		add(cluster.SSH, cluster.SSHPort)
	}
	hasClient := slices.ContainsFunc(known.Nodes, func(n *cluster.Node) bool { return n != node && n.NeedsAPI })
	if node.ControlPlane && !hasClient && givenLogsShow(b, APIServerUnreachable) {
		add(cluster.API, cluster.APIPort)
	}
	return flows
}

// confirmedStops returns the rules that stop a flow. A connection attempt overrules what the rules
// seem to say, and has to bear out a rule that only may apply.
func confirmedStops(flow cluster.Flow) []cluster.Stop {
	rejects := slices.ContainsFunc(flow.Stops, func(s cluster.Stop) bool { return s.Rejects })
	result := dialOf(flow).Result
	switch {
	case result == evidence.DialOpen, result == evidence.DialRefused && !rejects:
		return nil
	case flow.Blocked():
		return slices.DeleteFunc(slices.Clone(flow.Stops), func(s cluster.Stop) bool { return !s.Certain })
	case result == evidence.DialRefused && isAccepting(flow), unanswered(result) && (flow.Client == flow.Server || otherPortAnswers(flow)):
		return flow.Stops
	}
	return nil
}

func stopsAt(node *cluster.Node, stops []cluster.Stop) []cluster.Stop {
	return slices.DeleteFunc(slices.Clone(stops), func(s cluster.Stop) bool { return s.Node != node })
}

// filteredOnTheWay reports whether a port that is served gets no answer, while its machine does answer.
func filteredOnTheWay(flow cluster.Flow) bool {
	return flow.Client != flow.Server && unanswered(dialOf(flow).Result) && isAccepting(flow) && otherPortAnswers(flow)
}

func dialOf(flow cluster.Flow) evidence.Dial {
	if flow.Client == nil || flow.Protocol != "tcp" {
		return evidence.Dial{}
	}
	return evidence.HostDials.Get(flow.Client.Host).To(flow.To)
}

func unanswered(result evidence.DialResult) bool {
	return result == evidence.DialSilent || result == evidence.DialUnreachable
}

// reachedHost reports whether the flow's packets get there: it is open, or refused because nothing listens.
func reachedHost(flow cluster.Flow) bool {
	result := dialOf(flow).Result
	return result == evidence.DialOpen || result == evidence.DialRefused && flow.Server != nil && flow.Server.Access.Entered && !isAccepting(flow)
}

// isAccepting is false for a hung program too, whose full queue drops connections as a firewall would.
func isAccepting(flow cluster.Flow) bool {
	if flow.Server == nil {
		return false
	}
	listener, ok := evidence.HostListeners.Get(flow.Server.Host).Accepting(flow.To)
	return ok && listener.Queued == 0
}

func otherPortAnswers(flow cluster.Flow) bool {
	return slices.ContainsFunc(evidence.HostDials.Get(flow.Client.Host), func(d evidence.Dial) bool {
		return d.To.Addr() == flow.To.Addr() && (d.Result == evidence.DialOpen || d.Result == evidence.DialRefused)
	})
}
