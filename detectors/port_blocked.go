package detectors

import (
	"net/netip"
	"slices"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

// clusterPorts matches the ports of etcd, the API server, the supervisor, the kubelet and the overlays.
const clusterPorts = `(?:2379|2380|6443|9345|10250|8472|4789)`

var _ = register(Detector{
	Cause: PortBlocked,
	Page: Page{
		Title:      "A firewall stops a port that the cluster needs",
		What:       "Nodes need TCP 6443 to the API server, 9345 on RKE2, 2379 and 2380 between etcd members, 10250 to each kubelet, and the network plugin's UDP port. A host firewall, security group or ACL that stops one leaves each program healthy on its own machine and unable to reach the other.",
		LookAlikes: "A timeout also comes from a wrong address, a missing route or a machine that is off, and `no route to host` from a firewall that rejects as well as from a host that is down. The port is blocked when it answers on the machine itself, the machine answers on other ports, and this one does not.",
		Fix:        "Allow the port from the cluster's own addresses, in the host's firewall and in the cloud's. In a shared VPC the rules are in the host project.",
	},
	Explains:  brokenNetwork,
	Hides:     []Cause{EtcdQuorumLost, EtcdSlowNetwork, CNIMissing},
	Check:     onNode(failingNode, Inspects, "Look for a rule or a default policy that drops or rejects 6443, 9345, 2379, 2380, 10250 or UDP 8472. Check the cloud's security groups too.", "ufw status verbose; firewall-cmd --list-all; iptables -S | grep -E 'DROP|REJECT'; nft list ruleset | grep -E 'drop|reject'"),
	ClearedBy: provisioned,
	Messages: []Message{
		{Name: "rke-check", Phrases: []string{"is not able to connect to the following ports"}, Regexp: mayHold(`Host \[(?P<from>[\w.-]+)\]`, `ports: \[(?P<host>[\w.-]+):(?P<port>\d+)`),
			Says: "RKE's port check found that {from|a node} cannot connect to {host|another node} on port {port|that the cluster needs}"},
		{Name: "kernel-log", Phrases: []string{"[UFW BLOCK]", "REJECT: IN=", "REJECT IN=", "DROP: IN=", "DROP IN=", "denied: IN=", "dropped: IN=", "blocked: IN="},
			Regexp: `SRC=(?P<from>` + privateIPv4 + `) DST=(?P<host>[\d.]+) .*PROTO=(?P<protocol>TCP|UDP) SPT=\d+ DPT=(?P<port>` + clusterPorts + `)\b`, Unless: ` (?:ACK|RST|FIN) `,
			Says: "The firewall of {host} stops {protocol} port {port} from {from}"},
		{Name: "prohibited", Phrases: []string{"admin prohibited", "Destination Host Prohibited"}, Regexp: mayHold(`(?P<host>` + ipv4 + `) (?:unreachable - admin|icmp_seq)`),
			Says: "A firewall rejects connections to {host|a node}"},
		{Name: "scan", Phrases: []string{"/tcp filtered"}, Regexp: `\b(?P<port>` + clusterPorts + `)/tcp filtered`, Says: "A port scan shows port {port} as filtered"},
		{Name: "azure-policy", Phrases: []string{"No rule matched. Proceeding with default action"}, Regexp: `Deny`, Says: "Azure Firewall denies the nodes' requests"},
		{Name: "firewalld", Phrases: []string{"firewalld is active"}, Hint: true},
		{Name: "unanswered", Phrases: []string{"no route to host", ":2380: i/o timeout"}, Regexp: `:` + clusterPorts + `: `, Hint: true},
		{Name: "rke-early-check", Phrases: []string{"Port check for ports"}, Regexp: `ports: \[(?P<host>[\w.-]+):(?P<port>\d+).* failed on host: \[(?P<from>[\w.-]+)`,
			Says: "RKE's port check found that {from} cannot connect to {host} on port {port}"},
		{Name: "flow-log", Phrases: []string{" REJECT OK"}, Regexp: `(?P<from>` + privateIPv4 + `) (?P<host>[\d.]+) \d+ (?P<port>` + clusterPorts + `|443) (?:6|17) `,
			Says: "The VPC's flow log shows that port {port} of {host} is closed to {from}"},
		statement("A check found that a firewall rule stops the cluster's traffic",
			`(?:firewall|security group|\bn?acl\b|\bnsg\b)`+gap+`\b(?:(?:is|are) (?:not allowing|blocking|denying|dropping)|(?:does not|do not|doesn.t) (?:allow|permit)|blocks|denies)\b`+gap+`(?:traffic|connection|port|access|egress|ingress|communication)|`+
				`(?:is|are|was|were|been|being) (?:blocked|denied|dropped) by`+gap+`(?:firewall|security group|\bn?acl\b|\bnsg\b)|`+
				`\bports? (?P<port>\d+)\S* (?:is|are) (?:blocked|filtered|not open)`,
			"firewall", "security group", "network ACL", "is blocked", "are blocked", "is filtered", "is not open", "blocked by", "denied by"),
	},
	Fix: steps(
		onNode("{host|the node that is dialled}", Manual, "Open the port to the other nodes, with whichever firewall runs here. Use udp for 8472 and 4789.",
			`firewall-cmd --permanent --add-port={port|PORT}/tcp && firewall-cmd --reload  # or: ufw allow from {from|NODE_RANGE} to any port {port|PORT}`),
		onNode("{from|the node that dials}", Inspects, "If this still times out, open the port in the security group or ACL between them. \"Refused\" means that the way is open.", `nc -vz -w 5 {host|NODE} {port|PORT}`)),
	Live: together(portBlockedLive, portBlockedCloud),
})

// portBlockedLive gives one finding for each node that keeps a needed connection out, or in.
func portBlockedLive(b *scene) Verdict {
	known := b.known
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
func flowsFromAnywhere(b *scene, known *cluster.Cluster, node *cluster.Node) []cluster.Flow {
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
	result := dialOf(flow).Result
	// Before an install the listener is falter's own, so a refusal is not its doing, and a UDP port is tried only if it has one.
	if flow.Client != nil && flow.Client.Planned && (result == evidence.DialRefused && isAccepting(flow) || flow.Protocol == "udp" && unanswered(result) && otherPortAnswers(flow)) {
		return true
	}
	return flow.Client != flow.Server && unanswered(result) && isAccepting(flow) && otherPortAnswers(flow)
}

func dialOf(flow cluster.Flow) evidence.Dial {
	if flow.Client == nil {
		return evidence.Dial{}
	}
	if flow.Protocol == "udp" {
		return evidence.HostEchoes.Get(flow.Client.Host).To(flow.To)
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

func otherPortAnswers(flow cluster.Flow) bool { return reaches(flow.Client, flow.To.Addr()) }
