package detectors

import (
	"fmt"
	"slices"
	"time"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

// etcdSlowRequest is where etcd starts to warn that a request took too long.
const etcdSlowRequest = 100 * time.Millisecond

// etcdSlowLive goes by reads made now, since etcd's metrics count from its start.
func etcdSlowLive(b *evidence.Bundle) Observation {
	var seen Observation
	members, well := 0, 0
	for _, h := range b.Hosts {
		if _, member := evidence.HostEtcd.Of(h); member || !h.Access.Entered {
			members++
		}
		load := evidence.HostEtcdLoad.Get(h)
		if len(load.Reads) == 0 {
			continue
		}
		throttled := slices.ContainsFunc(load.Cgroups, func(c evidence.CgroupLimit) bool { return c.After.Throttled > c.Before.Throttled })
		switch fastest := slices.Min(load.Reads); {
		case fastest >= etcdSlowRequest && len(load.Reads) > 1:
			seen.show(h.Name, Quote{Source: h.Name + ": etcd health check", Text: fmt.Sprintf("the fastest of %d reads took %s", len(load.Reads), inMilliseconds(fastest))})
		case fastest < etcdSlowRequest && !throttled && !etcdIOLimited(h) && paceOf(evidence.HostEtcdSync.Get(h)) != paceSlow:
			well++
		}
	}
	if seen.Shown != nil {
		seen.Summary = fmt.Sprintf("etcd on %s is slow to answer.", someOf(seen.Nodes))
	}
	seen.Absent = members > 0 && well == members
	return seen
}

func sshUnavailableLive(b *evidence.Bundle) Observation {
	seen := Observation{Absent: allEnteredBySSH(b)}
	known := cluster.New(b.Hosts)
	for _, node := range known.Nodes {
		if access := node.Access; access.Transport == evidence.TransportSSH && !access.Entered && access.Failure != evidence.AccessNotTried {
			seen.show(node.Name, Quote{Source: "ssh " + node.Name, Text: access.Error})
			seen.show(node.Name, viewFromOutside(known, node).quotes...)
			seen.Summary = fmt.Sprintf("SSH does not get into %s.", someOf(seen.Nodes))
		}
	}
	return seen
}

// apiServerUnreachableLive counts the API server as reached by a node when one of its endpoints answers it.
func apiServerUnreachableLive(b *evidence.Bundle) Observation {
	var seen Observation
	known := cluster.New(b.Hosts)
	clients, served, crossed := 0, 0, false
	for _, node := range known.Nodes {
		if !node.NeedsAPI {
			continue
		}
		clients++
		var failures []Quote
		answered := false
		for _, flow := range known.FlowsFrom(node) {
			if flow.Service != cluster.API {
				continue
			}
			if failure, failed := apiFailure(flow); failed {
				failures = append(failures, failure)
			} else if dialOf(flow).Result == evidence.DialOpen {
				answered, crossed = true, crossed || flow.Server != node
			}
		}
		if answered {
			served++
		} else if failures != nil {
			seen.show(node.Name, failures...)
			seen.Summary = fmt.Sprintf("The API server does not answer %s.", someOf(seen.Nodes))
		}
	}
	// A server that answers itself says nothing of the machine that a given log came from.
	seen.Absent = clients > 0 && served == clients && known.AllEntered() && (crossed || !givenLogsShow(b, APIServerUnreachable))
	return seen
}

func apiFailure(flow cluster.Flow) (Quote, bool) {
	answers := evidence.HostAPIAnswers.Get(flow.Client.Host)
	i := slices.IndexFunc(answers, func(a evidence.APIAnswer) bool { return a.To == flow.To })
	switch dial := dialOf(flow); {
	case i >= 0 && answers[i].Status != 0, dial.Result == "":
		return Quote{}, false
	case dial.Result != evidence.DialOpen:
		return quoteDial(flow.Client.Name, dial), true
	}
	return Quote{Source: flow.Client.Name + ": HTTPS probe", Text: fmt.Sprintf("%s: connected, but no HTTPS answer came", flow.To)}, i >= 0
}

// show adds evidence from one node, and quotes only the first few nodes.
func (o *Observation) show(node string, quotes ...Quote) {
	o.Nodes = appendNew(o.Nodes, node)
	if len(o.Nodes) <= maxNamed {
		o.Shown = append(o.Shown, quotes...)
	}
}
