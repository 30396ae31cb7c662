package detectors

import (
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

var peerDown = signal(Message{Name: "peer-down", Phrases: []string{":2380: connect: connection refused", ":2380: getsockopt: connection refused", ":2380: connection refused"}, ClearedBy: []Ref{leaderElected}})

var _ = register(Detector{
	Cause: EtcdQuorumLost,
	Page: Page{
		Title:      "Most of etcd's members are down",
		What:       "etcd needs more than half of its members to elect a leader. Without one it answers nothing, so the API server stops. A cluster of two stops when either member does.",
		LookAlikes: "A peer that refuses connections is stopped; one that times out may be behind a firewall. One member down out of three is no loss of quorum, and one election is routine.",
		Fix:        "Start the stopped members. If they are gone for good, restore a snapshot or make one survivor a cluster of its own, and join new members to it.",
	},
	Explains:  brokenEtcd,
	Check:     onNode(etcdNode, Inspects, "More than half of the members must be listening on the peer port.", "ss -ltnp '( sport = :2380 )'"),
	ClearedBy: []Ref{leaderElected, etcdServing, clusterBuilt, serverUp},
	Messages: []Message{
		{Name: "elections", Phrases: []string{"is starting a new election at term"}, Min: 3, With: []Ref{peerDown}, Yields: true,
			Says: "etcd called {count} elections{span} without finding a leader, while a peer refuses connections"},
		{Name: "stepped-down", Phrases: []string{"since quorum is not active"}, With: []Ref{peerDown}, Yields: true, Shows: EtcdUnreachable, Says: "etcd's leader stepped down because most members do not answer"},
		{Name: "no-leader", Phrases: []string{"etcdserver: no leader", "RAFT NO LEADER", "no leader at term"}, With: []Ref{peerDown}, Yields: true, Shows: EtcdUnreachable, Says: "etcd has no leader"},
		{Name: "members", Phrases: []string{"members are available"}, Regexp: `(?P<up>\d+) of (?P<members>\d+) members are available`,
			When: func(f Facts) bool { return 2*f.Int("up") <= f.Int("members") }, Says: "Only {up} of etcd's {members} members are available"},
		{Name: "stated", Phrases: []string{"etcd cluster has lost quorum", "etcd has lost quorum", "etcd quorum is lost", "etcd quorum lost", "etcd lost quorum", ": insufficient members (", "the etcd plane has been entirely replaced"},
			Unless: `(?i)\b(?:if|when|would|will)\b`, Says: "Too few etcd members are left for a quorum"},
	},
	Fix: func(f Facts) []Step {
		return append(steps(onNode("each etcd node that is down", Manual, "Read why the member stopped, and start it. The cluster recovers by itself once most members run.", etcdJournal))(f),
			fixes{"": steps(onNode("the surviving etcd node", Manual, "Only if the others are gone for good: copy the data as shown, then start etcd once with --force-new-cluster. That drops every other member, and any write that only they held.", "cp -a /var/lib/etcd /var/lib/etcd.before-recovery"))}.
				withRancher(steps(onNode("the surviving server", Manual, "Only if the others are gone for good: stop the service and make this server a cluster of its own. That drops every other member, and any write that only they held.", "{distro} server --cluster-reset"))).choose(f)...)
	},
	OnNode: memberOfLostQuorum,
})

// memberOfLostQuorum names each member that is down, when too few are left. A lone member counts only
// if it was stopped: one that keeps failing has a cause of its own.
func memberOfLostQuorum(b *scene, node *cluster.Node) *Finding {
	members, size := etcdMembers(b)
	down := slices.DeleteFunc(slices.Clone(members), func(n *cluster.Node) bool { return !etcdIsDown(n) })
	serves := slices.ContainsFunc(members, func(n *cluster.Node) bool { return len(evidence.HostEtcdLoad.Get(n.Host).Reads) > 0 })
	if !slices.Contains(down, node) || serves || size-len(down) > size/2 || starting(node) != "" {
		return nil
	}
	etcd, unit := evidence.HostEtcd.Get(node.Host), evidence.HostUnits.Get(node.Host)["etcd.service"]
	state, fix := "does not run", at(node, Manual, "Read why the member stopped, and start it. The cluster recovers by itself once most members run.", etcdJournal)
	switch {
	case etcd.PID != 0:
		state, fix = "has been stopped by a signal", at(node, Repairs, "Let it go on.", "kill -CONT %s", etcd.PID)
	case unit.Stopped():
		state, fix = "is stopped", at(node, Repairs, "Start it, now and for later boots. The cluster recovers by itself once most members run.",
			"systemctl unmask etcd; systemctl unmask --runtime etcd; systemctl enable etcd; systemctl start --no-block etcd")
	case size == 1:
		return nil
	}
	return &Finding{
		Summary:  fmt.Sprintf("etcd on %s %s. That leaves %d of %d members, and etcd needs %d.", node.Name, state, size-len(down), size, size/2+1),
		Evidence: measured(node, "etcd", "%s", state),
		Fix:      []Step{fix},
	}
}

// etcdMembers returns the examined machines that are members or that a member lists, and the size of the cluster.
func etcdMembers(b *scene) (members []*cluster.Node, size int) {
	for _, node := range b.known.Nodes {
		if unit := evidence.HostUnits.Get(node.Host)["etcd.service"]; node.Etcd || unit.Load == "masked" && node.ControlPlane {
			members = appendNew(members, node)
		}
		var names []string
		for member := range strings.SplitSeq(evidence.HostEtcd.Get(node.Host).Settings["initial-cluster"], ",") {
			name, peerURL, _ := strings.Cut(member, "=")
			names = appendNew(names, name)
			if u, err := url.Parse(peerURL); err == nil {
				if address, err := netip.ParseAddr(u.Hostname()); err == nil && b.known.Holder(node, address) != nil {
					members = appendNew(members, b.known.Holder(node, address))
				}
			}
		}
		size = max(size, len(names))
	}
	return members, max(size, len(members))
}

func etcdIsDown(node *cluster.Node) bool {
	etcd := evidence.HostEtcd.Get(node.Host)
	return examinedAsRoot(node) && (etcd.PID == 0 || evidence.HostProcesses.Get(node.Host)[etcd.PID].Frozen)
}
