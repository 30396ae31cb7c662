package detectors

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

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
			for _, at := range known.Nodes {
				if here := stopsAt(at, stops); len(here) > 0 {
					flow.Stops = here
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

func blockedByRule(node *cluster.Node, flows []cluster.Flow) Finding {
	// Connections between machines lead: they are what the user saw fail.
	flows = slices.Concat(
		slices.DeleteFunc(slices.Clone(flows), func(f cluster.Flow) bool { return f.Client == f.Server }),
		slices.DeleteFunc(slices.Clone(flows), func(f cluster.Flow) bool { return f.Client != f.Server }))
	var quotes []Quote
	for _, flow := range flows {
		for _, stop := range flow.Stops {
			quote := Quote{Source: node.Name + ": " + stop.Source(), Text: stop.Text()}
			if stop.ByPolicy() {
				quote.Text += " (and no rule accepts the connection)"
			}
			quotes = appendNew(quotes, quote)
		}
	}
	verb := "drops"
	if flows[0].Stops[0].Rejects {
		verb = "rejects"
	}
	return Finding{
		Node:     node.Name,
		Summary:  fmt.Sprintf("The firewall on %s %s %s.", node.Name, verb, describeFlows(flows)),
		Evidence: append(quotes, quoteFlowDials(flows)...),
		Fix:      openPortSteps(node, flows),
	}
}

func blockedOnTheWay(node *cluster.Node, flows []cluster.Flow) Finding {
	first := flows[0]
	where := "No iptables or nftables rule on either machine does it, so it is a security group, a network ACL or another filter on the way."
	_, server := evidence.HostFirewall.Of(node.Host)
	if _, client := evidence.HostFirewall.Of(first.Client.Host); !server || !client {
		where = "The machines' own rules could not be read, so it is one of those, or a security group or network ACL."
	}
	listener, _ := evidence.HostListeners.Get(node.Host).Accepting(first.To)
	quotes := []Quote{{Source: node.Name + ": ss -lntp", Text: fmt.Sprintf("%s listens on %s", cmp.Or(listener.Process, "a program"), listener.Address)}}
	for _, dial := range evidence.HostDials.Get(first.Client.Host) {
		if dial.To.Addr() == first.To.Addr() {
			quotes = append(quotes, quoteDial(first.Client.Name, dial))
		}
	}
	return Finding{
		Node:     node.Name,
		Summary:  fmt.Sprintf("Something filters %s, while another port of %s answers. %s", describeFlows(flows), node.Name, where),
		Evidence: quotes,
		Fix: []Step{{
			Where: first.Client.Name, Via: ViaSSH, Effect: Manual,
			Why:     fmt.Sprintf("Allow %s in whatever filters between the machines. This then succeeds.", describeFlows(flows)),
			Command: fmt.Sprintf("timeout 3 bash -c ': </dev/tcp/%s/%d'", first.To.Addr().WithZone(""), first.To.Port()),
		}},
	}
}

// describeFlows gives such as "TCP 6443 (the API server) from worker1 (10.0.0.3) to cp1 (10.0.0.2)", once for each port.
func describeFlows(flows []cluster.Flow) string {
	var ports []string
	clients, servers := map[string][]string{}, map[string][]string{}
	for _, flow := range flows {
		port := fmt.Sprintf("%s %d (%s)", strings.ToUpper(flow.Protocol), flow.To.Port(), flow.Service)
		if clients[port] == nil {
			ports = append(ports, port)
		}
		clients[port] = append(clients[port], describeEnd(flow.Client, flow.From))
		servers[port] = append(servers[port], describeEnd(flow.Server, flow.To.Addr()))
	}
	for i, port := range ports {
		ports[i] = fmt.Sprintf("%s from %s to %s", port, someOf(clients[port]), someOf(servers[port]))
	}
	return strings.Join(ports, "; and ")
}

func describeEnd(node *cluster.Node, addr netip.Addr) string {
	switch {
	case !addr.IsValid():
		return "any other machine"
	case node == nil || node.Name == addr.String():
		return addr.String()
	}
	return fmt.Sprintf("%s (%s)", node.Name, addr)
}

// maxNamed keeps a finding about a large cluster readable.
const maxNamed = 4

// someOf lists the first few distinct names, and counts the rest.
func someOf(names []string) string {
	distinct := appendNew(nil, names...)
	if len(distinct) > maxNamed {
		distinct = append(distinct[:maxNamed-1], fmt.Sprintf("%d more", len(distinct)-maxNamed+1))
	}
	if last := len(distinct) - 1; last > 0 {
		return strings.Join(distinct[:last], ", ") + " and " + distinct[last]
	}
	return strings.Join(distinct, "")
}

func quoteFlowDials(flows []cluster.Flow) []Quote {
	var quotes []Quote
	for _, flow := range flows {
		if dial := dialOf(flow); dial.Result != "" && len(quotes) < maxNamed {
			quotes = append(quotes, quoteDial(flow.Client.Name, dial))
		}
	}
	return quotes
}
