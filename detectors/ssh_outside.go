package detectors

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

// outsideView is what other machines met at a host that takes no SSH connection.
type outsideView struct {
	// ssh holds each machine's result on the SSH port, the operator's first.
	ssh []evidence.DialResult
	// answers is set when another port is open, or resets.
	answers bool
	quotes  []Quote
	// operator is the address that the other hosts see the operator's connections come from.
	operator netip.Addr
}

func viewFromOutside(known *cluster.Cluster, node *cluster.Node) outsideView {
	var view outsideView
	if node.Access.Failure != evidence.AccessNoConnection {
		return view
	}
	var others []Quote
	look := func(from string, dials evidence.Dials) {
		for _, dial := range dials {
			switch {
			case dial.To.Addr() != node.Access.Address:
			case dial.To.Port() == node.Access.Port:
				view.ssh = append(view.ssh, dial.Result)
				view.quotes = append(view.quotes, quoteDial(from, dial))
			case !view.answers && (dial.Result == evidence.DialOpen || dial.Result == evidence.DialReset):
				view.answers, others = true, []Quote{quoteDial(from, dial)}
			}
		}
	}
	look(operatorMachine, evidence.OperatorDials.Get(node.Host))
	for _, witness := range known.Nodes {
		if witness.Access.Transport != evidence.TransportLocal { // that is the operator's machine again
			look(witness.Name, evidence.HostDials.Get(witness.Host))
			view.operator = cmp.Or(view.operator, evidence.HostIdentity.Get(witness.Host).Operator)
		}
	}
	view.quotes = append(view.quotes, others...)
	return view
}

func (v outsideView) count(results ...evidence.DialResult) (machines int) {
	for _, result := range v.ssh {
		if slices.Contains(results, result) {
			machines++
		}
	}
	return machines
}

// sshBlockedFromOutside needs two machines to meet silence or ICMP on the SSH port, and none to meet anything else.
func sshBlockedFromOutside(known *cluster.Cluster, node *cluster.Node) (Finding, bool) {
	view := viewFromOutside(known, node)
	filtered := view.count(evidence.DialSilent, evidence.DialRejected, evidence.DialUnreachable)
	if filtered < 2 || !view.answers || view.count(evidence.DialOpen, evidence.DialReset) > 0 {
		return Finding{}, false
	}
	port := node.Access.Port
	return Finding{
		Node: node.Name,
		Summary: fmt.Sprintf("A firewall keeps TCP %d (SSH) from reaching %s: %d machines cannot connect to that port, while another port answers.",
			port, describeEnd(node, node.Access.Address), filtered),
		Evidence: view.quotes,
		Fix: []Step{{
			Where: node.Name, Via: ViaConsole, Effect: Repairs,
			Why:     fmt.Sprintf("The rule cannot be read from outside, so accept SSH from %s first in each of the node's filters.", addressOr(view.operator, "anywhere")),
			Command: openSSHPortCommand(view.operator, port),
		}, {
			Where: node.Name, Via: ViaConsole, Effect: Manual,
			Why:     "Make it last: find the rule, and change whatever loads it at boot. If there is none, allow the port in the node's security group or network ACL.",
			Command: "{ iptables-legacy-save; nft list ruleset; } 2>/dev/null | grep -iE 'drop|reject'",
		}},
	}, true
}
