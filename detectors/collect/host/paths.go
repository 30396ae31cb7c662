package host

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

// maxPaths bounds the paths of one host's own flows that are tried.
const maxPaths = 8

// pathScript defines `path ADDRESS`. A full packet counts as lost only if it is lost twice, with
// no word from a router, while small ones come back before and after.
const pathScript = `
have ip || skip "ip is not installed"
sized() { within "$3" ping -n -c 1 -M do -s $(($2 - header)) "$1" 2>&1; }
path() {
	route=$(ip route get "$1" 2>&1) || { say "$1 refusal ${route##*: }"; return; }
	say "$1 routed"
	case $route in local*) return ;; esac
	case $1 in *:*) header=48 ;; *) header=28 ;; esac
	link=${route#* dev }; link=${link%% *}
	have ping || return
	if ! sized "$1" 84 0.6 >/dev/null; then
		case $route in *' via '*) gateway=${route#* via }; gateway=${gateway%% *} ;; *) return ;; esac
		ip neighbour show "$gateway" dev "$link" | grep -qE 'FAILED|INCOMPLETE' && say "$1 dead $gateway"
		return
	fi
	say "$1 pinged"
	case $route in *' mtu '*) mtu=${route#* mtu }; mtu=${mtu#lock }; mtu=${mtu%%[!0-9]*} ;; *) read -r mtu <"/sys/class/net/$link/mtu" ;; esac
	for patience in 0.3 1; do
		answer=$(sized "$1" "$mtu" $patience) && return
		case $answer in *mtu* | *usage* | *nvalid* | *nrecognized*) return ;; esac
	done
	for size in 1500 1480 1460 1450 1420 1400 1350 1300 1280 1200 1100 1000 900 700 576 300; do
		[ $size -lt "$mtu" ] && sized "$1" $size 0.6 >/dev/null && say "$1 carries $size $mtu" &
	done
	wait
}
`

var _ = register(probe{
	name: "paths",
	followUp: func(node *cluster.Node, known *cluster.Cluster) string {
		var targets []netip.Addr
		for _, flow := range slices.Concat(node.Unrouted(), known.FlowsFrom(node)) {
			if to := flow.To.Addr().WithZone(""); len(targets) < maxPaths && !node.Network.Holds(to) && !slices.Contains(targets, to) {
				targets = append(targets, to)
			}
		}
		// SSH hangs at the key exchange where large packets vanish.
		if slices.Contains(witnesses(known), node) {
			for _, other := range known.Nodes {
				if to := other.Access.Address.WithZone(""); other.Access.Failure == evidence.AccessNoShell && to.IsValid() && !to.IsLoopback() && !slices.Contains(targets, to) {
					targets = append(targets, to)
				}
			}
		}
		if targets == nil {
			return ""
		}
		script := pathScript
		for _, to := range targets {
			script += fmt.Sprintf("path %s &\n", to)
		}
		return script + "wait"
	},
	parse: func(g *gathered, out output) error {
		byAddress := map[netip.Addr]evidence.Path{}
		for line := range out.lines() {
			words := append(strings.Fields(line), "", "", "")
			to, err := netip.ParseAddr(words[0])
			if err != nil {
				continue
			}
			path := byAddress[to]
			switch path.To = to; words[1] {
			case "refusal":
				path.Refusal = strings.TrimSpace(strings.Join(words[2:], " "))
			case "dead":
				path.DeadGateway, _ = netip.ParseAddr(words[2])
			case "pinged":
				path.Pinged = true
			case "carries":
				path.Carries, path.Lost = max(path.Carries, parseInt(words[2])), parseInt(words[3])
			}
			byAddress[to] = path
		}
		evidence.HostPaths.Set(&g.Host, slices.SortedFunc(maps.Values(byAddress), func(a, b evidence.Path) int { return a.To.Compare(b.To) }))
		return nil
	},
})
