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
	where := "No iptables or nftables rule on either machine was found to do it: look for a security group, a network ACL, or a tc or eBPF filter."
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
