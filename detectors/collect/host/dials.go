package host

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

const (
	// A silence that the rules explain needs only a glance. One that they do not must outlast
	// a lost packet and a busy machine.
	expectedSilence   = 400 * time.Millisecond
	unexpectedSilence = 3 * time.Second
	// outsideSilence follows the silence that SSH has already met.
	outsideSilence = 1500 * time.Millisecond
	// maxDials bounds the processes started on one host in a diagnosis. A check tries every pair.
	maxDials = 64
	// maxWitnesses is how many hosts look at one that cannot be entered.
	maxWitnesses = 2
)

// dialScript defines `dial ADDRESS PORT SECONDS`, and two variants. When compare gets no answer it
// tries another port, which tells a filtered port from a broken path. When examine is refused it
// tries again, to see whether an ICMP message arrives too: if none does, it was a TCP reset.
const dialScript = `
have timeout || skip "timeout is not installed"
if have bash; then connect() { within "$3" bash -c 'exec 4<>"/dev/tcp/$0/$1"' "$1" "$2"; }
elif have nc; then connect() { within "$3" nc -vz "$1" "$2"; }
else skip "neither bash nor nc is installed"; fi
icmp() { awk '$1 == "Icmp:" { if (column) print $column; else for (i = NF; i; i--) if ($i == "InDestUnreachs") column = i }
	$1 == "Icmp6InDestUnreachs" { print $2 }' /proc/net/snmp /proc/net/snmp6; }
try() {
	error=$(connect "$@" 2>&1)
	case $?:$error in
	0:*) result=open ;;
	*refused*) result=refused ;;
	*'No route'* | *unreachable* | *'not permitted'* | *'ermission denied'* | *'not available'* | *'Invalid argument'*) result=unreachable ;;
	124:* | 143:*) result=silent ;;
	*) result=unknown ;;
	esac
}
dial() { try "$@"; say "$1 $2 $3 $result"; }
compare() { dial "$@"; case $result in silent | unreachable) dial "$1" "$4" 0.5 ;; esac; }
examine() {
	try "$@"
	for _ in 1 2; do
		case $result in refused | rejected) ;; *) break ;; esac
		before=$(icmp); try "$@"
		if [ $result != refused ] || [ -z "$before" ]; then break; elif [ "$before" = "$(icmp)" ]; then result=reset; else result=rejected; fi
	done
	say "$1 $2 $3 $result"
}
`

var _ = register(probe{
	name: "dials",
	followUp: func(node *cluster.Node, known *cluster.Cluster) string {
		var script strings.Builder
		var planned []netip.AddrPort
		plan := func(function string, to netip.AddrPort, wait time.Duration, other string) {
			if (len(planned) < maxDials || node.Planned) && !slices.Contains(planned, to) {
				planned = append(planned, to)
				fmt.Fprintf(&script, "%s %s %d %g %s &\n", function, to.Addr().WithZone(""), to.Port(), wait.Seconds(), other)
			}
		}
		if slices.Contains(witnesses(known), node) {
			for _, closed := range known.Nodes {
				for _, to := range outsideTargets(closed) {
					if !to.Addr().IsLoopback() { // the operator's tunnel means nothing on another machine
						plan("examine", to, outsideSilence, "")
					}
				}
			}
		}
		for _, flow := range known.FlowsFrom(node) {
			switch {
			case flow.Protocol != "tcp" && node.Planned && flow.Server != nil:
				plan("dial", netip.AddrPortFrom(flow.To.Addr(), cmp.Or(flow.Server.Access.Port, cluster.SSHPort)), unexpectedSilence, "")
			case flow.Protocol != "tcp":
			case flow.Blocked():
				plan("dial", flow.To, expectedSilence, "")
			case flow.Server == nil || flow.Server == node:
				plan("dial", flow.To, unexpectedSilence, "")
			default:
				plan("compare", flow.To, unexpectedSilence, strconv.Itoa(int(cmp.Or(flow.Server.Access.Port, cluster.SSHPort))))
			}
		}
		if len(planned) == 0 {
			return ""
		}
		return dialScript + script.String() + "wait"
	},
	parse: func(g *gathered, out output) error {
		var dials evidence.Dials
		for line := range out.lines() {
			words := strings.Fields(line)
			addr, err := netip.ParseAddr(words[0])
			if err != nil || len(words) != 4 || words[3] == "unknown" {
				continue
			}
			dial := evidence.Dial{To: netip.AddrPortFrom(addr, parsePort(words[1])), Result: evidence.DialResult(words[3])}
			if dial.Result == evidence.DialSilent {
				dial.Waited = parseSeconds(words[2])
			}
			dials = append(dials, dial)
		}
		slices.SortFunc(dials, func(a, b evidence.Dial) int { return a.To.Compare(b.To) })
		evidence.HostDials.Set(&g.Host, dials)
		return nil
	},
})

// witnesses are the hosts that look at those that cannot be entered. The operator's machine is a witness already.
func witnesses(known *cluster.Cluster) []*cluster.Node {
	var nodes []*cluster.Node
	for _, node := range known.Nodes {
		if node.Access.Entered && node.Access.Transport != evidence.TransportLocal && len(nodes) < maxWitnesses {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// outsideTargets are the SSH port of a host that took no connection, and two ports that tell whether it is there at all.
func outsideTargets(node *cluster.Node) []netip.AddrPort {
	access := node.Access
	if access.Failure != evidence.AccessNoConnection || !access.Address.IsValid() {
		return nil
	}
	targets := []netip.AddrPort{netip.AddrPortFrom(access.Address, access.Port)}
	if !access.Address.IsLoopback() {
		targets = append(targets, netip.AddrPortFrom(access.Address, cluster.APIPort), netip.AddrPortFrom(access.Address, cluster.KubeletPort))
	}
	return targets
}
