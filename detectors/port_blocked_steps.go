package detectors

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
	"github.com/falterlab/falter/detectors/internal/firewall"
)

// openPortSteps mends the node's live rules, and says how to make that last.
func openPortSteps(node *cluster.Node, flows []cluster.Flow) []Step {
	var packets []firewall.Packet
	operator := operatorAPIFlows(node, flows)
	for _, flow := range slices.Concat(flows, operator) {
		for _, stop := range flow.Stops {
			packets = append(packets, stop.Packet)
		}
	}
	repair := node.Rules().Repair(packets)
	why := "Accept just these connections, ahead of what blocks them. Everything else stays closed."
	if repair.Adds == 0 {
		why = "Delete what blocks the port. It blocks nothing else."
	} else if repair.Removes > 0 {
		why = "Delete the rules that block only these ports, and accept just these connections ahead of the rest."
	}
	if operator != nil && repair.Adds > 0 {
		why += fmt.Sprintf(" Your own machine (%s) gets to the API server too.", operator[0].From)
	}
	via := viaOf(node.Host)
	lasting := lastingFirewallStep(flows[0].Stops[0].Manager(), packets)
	lasting.Where, lasting.Via, lasting.Effect = node.Name, via, Manual
	return []Step{{Where: node.Name, Via: via, Effect: Repairs, Why: why, Command: strings.Join(repair.Commands, " &&\n")}, lasting}
}

// operatorAPIFlows adds the operator's machine to an API port that is being opened: installers
// run there, and wait on the API server.
func operatorAPIFlows(node *cluster.Node, flows []cluster.Flow) []cluster.Flow {
	operator := evidence.HostIdentity.Get(node.Host).Operator
	i := slices.IndexFunc(flows, func(f cluster.Flow) bool { return f.Service == cluster.API && f.Server == node })
	if i < 0 || !operator.IsValid() {
		return nil
	}
	if flow, ok := cluster.FromOutside(cluster.API, operator, node, flows[i].To.Port()); ok && flow.Blocked() {
		return []cluster.Flow{flow}
	}
	return nil
}

func lastingFirewallStep(manager firewall.Manager, packets []firewall.Packet) Step {
	var commands []string
	for _, p := range packets {
		var command string
		switch peer := p.Peer().WithZone(""); {
		case p.Reply:
		case manager == firewall.UFW && p.Outbound:
			command = fmt.Sprintf("ufw prepend allow out proto %s to %s port %d", p.Protocol, addressOr(peer, "any"), p.Port())
		case manager == firewall.UFW:
			command = fmt.Sprintf("ufw prepend allow proto %s from %s to any port %d", p.Protocol, addressOr(peer, "any"), p.Port())
		case manager == firewall.Firewalld && !p.Outbound:
			command = fmt.Sprintf("firewall-cmd --permanent --add-rich-rule='rule priority=-100 family=%s source address=%s port port=%d protocol=%s accept'",
				map[bool]string{false: "ipv4", true: "ipv6"}[peer.Is6()], addressOr(peer, "0.0.0.0/0"), p.Port(), p.Protocol)
		}
		if command != "" && !slices.Contains(commands, command) {
			commands = append(commands, command)
		}
	}
	if manager == firewall.Firewalld && commands != nil {
		commands = append(commands, "firewall-cmd --reload")
	}
	if commands != nil {
		return Step{Why: fmt.Sprintf("Make it last: %s loads these rules, and would undo the change.", manager), Command: strings.Join(commands, " &&\n")}
	}
	return Step{
		Why:     "Make it last: make the same change in whatever loads the rules at boot. This lists the files that may.",
		Command: "grep -rlsiE 'drop|reject' /etc/nftables* /etc/iptables /etc/sysconfig/*tables* /etc/ufw /etc/firewalld /etc/rc.local",
	}
}

func addressOr(addr netip.Addr, anywhere string) string {
	if addr.IsValid() {
		return addr.String()
	}
	return anywhere
}

// openSSHPortCommand accepts SSH first in every filter of a host whose rules could not be read.
func openSSHPortCommand(from netip.Addr, port uint16) string {
	tool, family, iptablesSource, nftSource := "iptables", "ip", "", ""
	if from.Is6() {
		tool, family = "ip6tables", "ip6"
	}
	if from = from.WithZone(""); from.IsValid() {
		iptablesSource, nftSource = fmt.Sprintf("-s %s ", from), fmt.Sprintf("%s saddr %s ", family, from)
	}
	return fmt.Sprintf(`for tool in %[1]s-legacy %[1]s-nft $(command -v %[1]s-nft >/dev/null || echo %[1]s); do
  $tool-save 2>/dev/null | awk '/^\*/ { table = substr($1, 2) } /^:(PREROUTING|INPUT) / && table != "nat" { print table, substr($1, 2) }' |
    while read -r table chain; do $tool -w -t "$table" -I "$chain" -p tcp %[3]s--dport %[5]d -j ACCEPT; done
done
nft list chains 2>/dev/null | awk '$1 == "table" { family = $2; table = $3 } $1 == "chain" { chain = $2 }
  /type filter hook (ingress|prerouting|input)/ && family ~ /^(%[2]s|inet|netdev)$/ && (family != "%[2]s" || chain !~ /^(PREROUTING|INPUT)$/) { print family, table, chain }' |
  while read -r family table chain; do nft insert rule "$family" "$table" "$chain" %[4]stcp dport %[5]d accept; done`,
		tool, family, iptablesSource, nftSource, port)
}
