package detectors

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
	Fix: steps(onNode(etcdNode, Manual, "Find the slow link. Then move that member nearer, or raise --heartbeat-interval and --election-timeout on every member.", "ss -tin '( dport = :2380 )'; tc -s qdisc")),
})
