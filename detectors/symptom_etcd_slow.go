package detectors

import (
	"fmt"
	"slices"
	"time"

	"github.com/falterlab/falter/detectors/evidence"
)

var _ = registerSymptom(Symptom{
	ID: EtcdSlow,
	Page: Page{
		Title:      "etcd's requests take too long",
		What:       "Every object of the cluster is kept in etcd, which warns about any request that takes over 100 ms. Even a read must wait for earlier writes to reach the disk and for the peers to agree, so the warning alone does not name what is slow.",
		LookAlikes: "A few warnings while a cluster starts are normal. Delays of some hundred milliseconds make a cluster sluggish but do not stop it: if provisioning is stuck as well, look for a blocked port, leftovers of an earlier install, SELinux, or a role that no node has.",
		Fix:        "Log in to each etcd node; kubectl is not needed. Time synced writes beside etcd's data, then look at the CPU, then at the round trip to the peers. `falter diagnose --ssh NODE` does all of these.",
	},
	Candidates: []Cause{EtcdSlowDisk, EtcdCPUStarved, EtcdSlowNetwork, NodeUndersized},
	Hides:      []SymptomID{APIServerUnreachable, NodeNotReady},
	Messages: []Message{
		{Name: "slow-requests", Phrases: []string{"took too long (", "apply request took too long", "entries took too long", "took too long ["},
			Regexp: `(?:took too long ?[(\[]|"?took"?[:=] ?"?)(?P<took>` + duration + `)`, Enough: sustained, Tells: tellSlowRequests},
		{Name: "late-heartbeats", Phrases: []string{"failed to send out heartbeat on time", "server is likely overloaded"}, Min: 2, Enough: frequent,
			Says: "etcd's leader warned {times}{span} that its heartbeats were late", Against: []Cause{EtcdSlowNetwork}},
		{Name: "read-index", Phrases: []string{"waiting for ReadIndex response took too long", "timed out waiting for read index response", "ignored out-of-date read index response"}, Min: 2, Enough: frequent,
			Says: "Reads waited too long for etcd's leader {times}{span}"},
		{Name: "timed-out", Phrases: []string{"etcdserver: request timed out", "etcdserver: leader changed", "etcdserver: too many requests"}, Unless: `publish|not ready to serve`, Enough: frequent,
			Says: "etcd gave up on a request {times}{span}"},
		{Name: "traces", Phrases: []string{"(total time: "}, Regexp: `Trace\[.*\(total time: (?P<took>` + duration + `)`, Unless: `Reflector|DeltaFIFO|CONNECT|(?i:watch|webhook|iptables)|/log\b`, Enough: longAndSustained,
			Says: "The API server traced {count} slow requests{span}, of {range}"},
		{Name: "etcd-traces", Phrases: []string{`"msg":"trace[`, "traceutil: trace["}, Regexp: `duration"?: ?"?(?P<took>` + duration + `)`, Enough: longAndSustained},
		{Name: "slow-sql", Phrases: []string{"Slow SQL (started", "Slow SQL: "}, Min: 2, Enough: frequent, Says: "The SQL store that stands in for etcd logged {count} slow queries{span}", Against: []Cause{EtcdSlowNetwork}},
		{Name: "benchmark", Phrases: []string{"FAIL: Throughput too low", "Slowest request took too long"}, Says: "etcd failed its own performance check"},
		{Name: "rancher-server", Phrases: []string{"[INFO] [mgmt-", "[INFO] Rancher version", "[INFO] [planner]"}, Hint: true,
			Says: "This is the Rancher server's log, so these warnings are from Rancher's own etcd, on the machine that runs Rancher. The new cluster's etcd logs on its own node (`docker logs etcd` on RKE)"},
	},
	Live: etcdSlowLive,
})

// sustained tells a run of slow requests from the one or two that a healthy start logs.
func sustained(f Facts) bool {
	return frequent(f) && (f.Int("count") >= 3 || f.Int("count") == 2 && f.Duration("slowest") >= 300*time.Millisecond)
}

func longAndSustained(f Facts) bool { return sustained(f) && f.Duration("slowest") >= time.Second }

func tellSlowRequests(f Facts) string {
	const figures = "etcd logged {count} slow requests{span}: they took {range}, {mean} on average, where it expects under 100ms. " +
		"The warning is the same whether etcd waited for its disk, a CPU or its peers"
	if f.Duration("slowest") < time.Second {
		return figures + ". Delays this short do not stop a cluster: if it is stuck, also check for a blocked port, " +
			"leftovers of an earlier install, SELinux and a missing node role (`falter diagnose --ssh NODE` checks them all)"
	}
	return figures
}

// etcdSlowRequest is where etcd starts to warn that a request took too long.
const etcdSlowRequest = 100 * time.Millisecond

// etcdSlowLive goes by reads made now, since etcd's metrics count from its start.
func etcdSlowLive(b *scene) Observation {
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
		case fastest < etcdSlowRequest && !throttled && !etcdIOLimited(h) && paceOf(evidence.HostEtcdSync.Get(h), etcdSyncLimit) != paceSlow:
			well++
		}
	}
	if seen.Shown != nil {
		seen.Summary = fmt.Sprintf("etcd on %s is slow to answer.", someOf(seen.Nodes))
	}
	seen.Absent = members > 0 && well == members
	return seen
}
