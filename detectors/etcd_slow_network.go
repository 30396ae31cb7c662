package detectors

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

// slowRoundTrip matches the prober's round trip time from 100 ms, etcd's heartbeat interval.
const slowRoundTrip = `"rtt": ?"(?P<took>\d{3}(?:\.\d+)?ms|[1-9]\d*(?:\.\d+)?s)"`

var _ = register(Detector{
	Cause: EtcdSlowNetwork,
	Page: Page{
		Title:      "The network between etcd's members is slow or loses packets",
		What:       "Every write, and every consistent read, waits for most members to answer. When a round trip nears the heartbeat interval of 100 ms, requests are slow and members call needless elections.",
		LookAlikes: "`sending buffer is full (overloaded network)` also appears when the peer is down, and a busy peer answers probes late. A cluster of one member never has this fault. Measure the round trip on the peer connections.",
		Fix:        "Put the members in one region, on a link that nothing saturates. If they must be far apart, set `--heartbeat-interval` to about the round trip and `--election-timeout` to ten times that, on every member.",
	},
	Explains: brokenEtcd,
	Hides:    []Cause{EtcdQuorumLost},
	Check:    onNode(etcdNode, Inspects, "Shows the round trip to each peer: rtt above 50 ms, or a growing retrans, is too much. No connection means a single member, which rules this out.", "ss -tin '( dport = :2380 )'"),
	Messages: []Message{
		{Name: "alert", Phrases: []string{"member communication with"}, Regexp: `communication with \S+ is taking (?P<latency>\d+(?:\.\d+)?s)`, Says: "A round trip between etcd members takes {latency}, and the heartbeat interval is 100ms"},
		{Name: "round-trip", Phrases: []string{"prober found high clock drift", "prober detected unhealthy status"}, Regexp: slowRoundTrip, Unless: `connection refused|no route to host`,
			Hint: true, Shows: EtcdSlow, Says: "etcd's probes of a peer took {range} there and back"},
		{Name: "buffer-full", Phrases: []string{"sending buffer is full"}, Regexp: `"remote-peer-active": ?true`, Hint: true, Shows: EtcdSlow, Says: "etcd drops messages to a peer that is up but does not keep pace"},
		{Name: "stream-timeout", Phrases: []string{"lost TCP streaming connection", "lost the TCP streaming connection"}, Regexp: `i/o timeout`, Hint: true},
	},
	Fix:  steps(onNode(etcdNode, Manual, "Find the slow link. Then move that member nearer, or raise --heartbeat-interval and --election-timeout on every member.", "ss -tin '( dport = :2380 )'; tc -s qdisc")),
	Live: peersAreFarApart,
})

const (
	// slowTrip is half of etcd's default heartbeat interval.
	slowTrip     = 50 * time.Millisecond
	lossyPercent = 15
)

// peersAreFarApart takes the fastest request to each peer, less the time that the peer takes to answer its own machine.
func peersAreFarApart(b *scene) Verdict {
	var pairs [][2]*cluster.Node
	var quotes []Quote
	var worst time.Duration
	for _, node := range b.known.Nodes {
		for _, seen := range evidence.HostEtcdPeers.Get(node.Host) {
			peer := b.known.Holder(node, seen.To.Addr())
			if peer == nil || peer == node {
				continue
			}
			trip, local := fastestTrip(node, seen.To), fastestTrip(peer, seen.To)
			// Peers that are meant to be far apart have a longer heartbeat.
			heartbeat, _ := strconv.Atoi(evidence.HostEtcd.Get(node.Host).Settings["heartbeat-interval"])
			switch {
			case local > 0 && trip-3*local >= max(slowTrip, time.Duration(heartbeat)*time.Millisecond/2):
				worst, quotes = max(worst, trip), append(quotes, measured(node, "requests to "+seen.To.String(), "the fastest took %s; from %s itself, %s", inMilliseconds(trip), peer.Name, inMilliseconds(local))...)
			case seen.LostPercent >= lossyPercent && seen.LostPercent < 100:
				quotes = append(quotes, measured(node, "ping "+seen.To.Addr().String(), "%d%% of the packets were lost", seen.LostPercent)...)
			default:
				continue
			}
			pairs = append(pairs, [2]*cluster.Node{node, peer})
		}
	}
	if pairs == nil {
		return Verdict{}
	}
	node, problem := commonEnd(b, pairs), "loses packets"
	if worst > 0 {
		problem = fmt.Sprintf("takes %s for a round trip; etcd needs well under its heartbeat interval, 100 ms by default", inMilliseconds(worst))
	}
	f := Finding{
		Node: node.Name, Summary: fmt.Sprintf("The network between the etcd on %s and its peers %s.", node.Name, problem), Evidence: quotes,
		Fix: []Step{at(node, Manual, "Look for a full or shaped link, and move the members close to each other. If the distance must stay, raise --heartbeat-interval to the round trip and --election-timeout to ten times that, on every member.", "tc -s qdisc; ip -s link")},
	}
	if slices.ContainsFunc(pairs, func(pair [2]*cluster.Node) bool { return pair[0] != node && pair[1] != node }) {
		f.Node, f.Summary = "", fmt.Sprintf("The network between the etcd members %s.", problem)
	}
	return Verdict{Findings: []Finding{f}}
}

func fastestTrip(from *cluster.Node, to netip.AddrPort) time.Duration {
	for _, seen := range evidence.HostEtcdPeers.Get(from.Host) {
		if seen.To == to && len(seen.Trips) > 0 {
			return slices.Min(seen.Trips)
		}
	}
	return 0
}
