package detectors

import (
	"cmp"
	"fmt"

	"github.com/falterlab/falter/detectors/evidence"
)

var (
	etcdBack  = []Ref{etcdServing, apiServerUp, clusterBuilt, kubeadmJoined, serverUp}
	peersBack = []Ref{peerActive}
)

var _ = registerSymptom(Symptom{
	ID: EtcdUnreachable,
	Page: Page{
		Title:      "etcd does not answer",
		What:       "A client or a peer cannot reach etcd, or etcd has no leader. The API server cannot start without it, so kubectl does not work either.",
		LookAlikes: "A refused connection means that the member is not running, and its own log says why. A timeout or `no route to host` points to a firewall. Some seconds of either are normal while a server starts.",
		Fix:        "Log in to each etcd node and give etcd's own log to `falter diagnose`: `docker logs etcd` on RKE, `/var/log/pods/kube-system_etcd-*` on kubeadm and RKE2, `journalctl -u k3s` on k3s.",
	},
	Candidates: []Cause{EtcdQuorumLost, PortBlocked, StaleState, EtcdCorrupt, DiskFull, WrongAddress, CertExpired, SELinuxDenied, EtcdDBFull, EtcdSlowNetwork},
	Checks:     map[Cause]Step{PortBlocked: onNode("another etcd node", Inspects, "A timeout or \"No route to host\" is a firewall; \"refused\" means that the port is open and etcd is not running.", "nc -vz -w 5 {host|ETCD_NODE} {port|2380}")},
	Hides:      []SymptomID{APIServerUnreachable, NodesMissing, NodeNotReady},
	ClearedBy:  etcdBack,
	Messages: []Message{
		{Name: "silent", Phrases: []string{":2379: i/o timeout", ":2380: i/o timeout", ":2379: connect: no route", ":2380: connect: no route", ":2379: getsockopt: no route", ":2380: getsockopt: no route", ":2379: connect: connection timed", ":2380: connect: connection timed"},
			Regexp: `dial tcp (?P<host>` + hostName + `):(?P<port>23[78][09])`, ClearedBy: peersBack, Says: "Connections to etcd at {host}:{port} get no answer", Favors: []Cause{PortBlocked, EtcdSlowNetwork}},
		{Name: "refused", Phrases: []string{":2379: connect: connection refused", ":2380: connect: connection refused", ":2379: getsockopt: connection refused", ":2380: getsockopt: connection refused", ":2379: connection refused", ":2380: connection refused", ":4001: getsockopt: connection refused", ":4001: connection refused"},
			Regexp: `(?P<host>` + hostName + `|\[[\da-f:]+\]):(?P<port>\d+): (?:\w+: )?connection refused`, ClearedBy: peersBack, Says: "Nothing listens on etcd's port at {host}:{port}", Against: []Cause{PortBlocked, EtcdSlowNetwork}},
		{Name: "peer", Phrases: []string{"could not connect: ", "prober detected unhealthy status", "failed to reach the peer URL", "failed to reach the peerURL", "peer became inactive", `"remote-peer-active":false`, "cannot fetch cluster info from peer urls", "could not get cluster response from", "failed to get cluster response"},
			Regexp: `(?i)peer|cluster response`, Unless: `"rtt": ?"\d{3}`, ClearedBy: peersBack, Says: "An etcd member cannot reach a peer"},
		{Name: "no-leader", Phrases: []string{"failed to publish local member to cluster through raft", "publish error: etcdserver", "etcdserver: unhealthy cluster", "etcdserver: server stopped"}, ClearedBy: []Ref{leaderElected}, Says: "etcd cannot agree with enough members to serve", Favors: []Cause{EtcdQuorumLost}},
		{Name: "elections", Phrases: []string{"is starting a new election at term"}, Min: 3, ClearedBy: []Ref{leaderElected}, Says: "etcd called {count} elections{span} without finding a leader", Favors: []Cause{EtcdQuorumLost}},
		{Name: "unhealthy", Phrases: []string{"etcd cluster is unhealthy", "etcd cluster is not healthy", "etcd cluster is unavailable", "Failed to bring up Etcd Plane", "is unhealthy: failed to", "Error: unhealthy cluster", "failed to check health for etcd", "Failed to get /health for host", "failed to check the health of member",
			"error execution phase check-etcd", "timeout waiting for etcd cluster", "EtcdMembersDegraded: ", "[-]etcd failed", "[-]etcd-readiness failed", "etcd is not running on host", "failed to get etcd status", "Failed to get status of endpoint", "failed to connect to etcd", "unable to connect to etcd", "could not connect to etcd", "error syncing endpoints with etc", "failed to get etcd MemberList", "could not establish a connection to any etcd", "etcd member is not healthy", "Error while dialing etcd", "etcdMembersDown",
			"are all unreachable", "etcd-0 Unhealthy"},
			Unless: `No unhealthy members`, Says: "etcd fails its health check"},
		{Name: "hosts", Phrases: []string{"failed to connect to the following etcd host"}, Without: []Ref{hostDropped}, Says: "The installer reaches no etcd host"},
		{Name: "client", Phrases: []string{"Unable to create storage backend", "error creating storage factory", "Error creating leases: ", "Failed to test data store connection", "Failed to check local etcd status", "error while creating etcd client", "Failed to test etcd connection", "failed to create etcd client", "error waiting for etcd connection"}, Says: "The control plane cannot open a connection to etcd"},
		{Name: "retries", Phrases: []string{"retrying of unary invoker failed"}, Regexp: `DeadlineExceeded|Unavailable`, Unless: `request timed out|leader changed`, Says: "Requests to etcd get no answer"},
		{Name: "waiting", Phrases: []string{"Waiting for etcd server to become available", "waiting for etcd to start", "Waiting for other members to finish joining etcd", "Waiting for etcd to be healthy", "Pod for etcd not synced", "waiting for etcd to be running"}, Min: 3, Says: "The wait for etcd does not end"},
		{Name: "probe", Phrases: []string{"waiting for probes: "}, Regexp: `(?i)probes: [\w, -]*\betcd\b`, Says: "Rancher's probe of etcd does not pass"},
		{Name: "exits", Phrases: []string{"etcd.service: Failed with result", "etcd.service: Main process exited", "Failed to start Etcd", "Job for etcd.service failed", "Unit etcd.service entered failed", "Error running Containerd(etcd)", "restarting failed container=etcd ", "restarting failed container etcd ", "service[etcd](Failed)", `service "etcd" to be "up"`},
			Unless: `status=0/|\[talos\] task `, Says: "etcd does not stay up", Favors: []Cause{EtcdCorrupt, StaleState, WrongAddress}, Against: []Cause{PortBlocked, EtcdSlowNetwork}},
		{Name: "rejected", Phrases: []string{"rejected connection"}, Regexp: `bad certificate|unknown authority|failed to verify`, Min: 2, Says: "etcd and a client or peer refuse each other's certificates", Favors: []Cause{StaleState, CertExpired}},
		{Name: "request", Phrases: []string{"addrConn.createTransport failed", "Timeout when waiting for", "TLS handshake timeout", "exceeded header timeout", "context deadline exceeded"}, Regexp: `(?P<host>` + hostName + `):(?P<port>2379)\b`,
			Unless: `canceled|use of closed`, Says: "Requests to etcd at {host}:{port} get no answer"},
	},
	Live: etcdDoesNotAnswer,
})

func etcdDoesNotAnswer(b *scene) (seen Observation) {
	members, answering := 0, 0
	for _, node := range b.known.Nodes {
		etcd, load := evidence.HostEtcd.Get(node.Host), evidence.HostEtcdLoad.Get(node.Host)
		if node.Etcd || !node.Access.Entered {
			members++
		}
		switch {
		case len(load.Reads) > 0:
			answering++
		case !node.Etcd || starting(node) != "" || etcd.PID != 0 && (load.Unhealthy == "" || warmingUp(node, "etcd")):
		default:
			seen.show(node.Name, measured(node, "etcd health check", "%s", cmp.Or(load.Unhealthy, "etcd does not run"))...)
			seen.Summary = fmt.Sprintf("etcd on %s does not answer.", someOf(seen.Nodes))
		}
	}
	seen.Absent = members > 0 && answering == members
	return seen
}
