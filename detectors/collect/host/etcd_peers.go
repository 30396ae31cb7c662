package host

import (
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

var _ = register(probe{
	name:      "etcd-peers",
	needsRoot: true,
	followUp: func(node *cluster.Node, known *cluster.Cluster) string {
		etcd := evidence.HostEtcd.Get(node.Host)
		own, err := url.Parse(strings.Split(etcd.Settings["initial-advertise-peer-urls"], ",")[0])
		script := ""
		for _, flow := range known.FlowsFrom(node) {
			if flow.Service == cluster.EtcdPeer && !flow.Blocked() {
				script += fmt.Sprintf("trips %s & loss %[1]s %s &\n", shellescape.Quote(flow.To.String()), flow.To.Addr().WithZone(""))
			}
		}
		if err != nil || script == "" || etcd.PID == 0 {
			return ""
		}
		curl := []string{"fetch", "2", "--http1.1", "--noproxy", "*", "--fail-early"}
		if cert, key := etcd.Settings["peer-cert-file"], etcd.Settings["peer-key-file"]; cert != "" && key != "" {
			curl = append(curl, "--cert", etcdPath(etcd, cert), "--key", etcdPath(etcd, key))
		}
		return fmt.Sprintf(`have curl || skip "curl is not installed"
trips() {
	url=%s://$1/version
	%s -w '\n%%{http_code} %%{time_pretransfer} %%{time_total}\n' "$url" "$url" "$url" |
		while read -r status before total; do [ "$status" = 200 ] && say "$1 $before $total"; done
}
loss() { say "$1 $(within 2 ping -nq -c 20 -i 0.01 -W 1 "$2" | sed -n 's/.* \([0-9]*\)[.0-9]*%% packet loss.*/\1/p')"; }
trips %s &
%swait`, shellescape.Quote(own.Scheme), shellescape.QuoteCommand(curl), shellescape.Quote(own.Host), script)
	},
	parse: func(g *gathered, out output) error {
		byPeer := map[netip.AddrPort]evidence.PeerTrips{}
		for line := range out.lines() {
			words := strings.Fields(line)
			to, err := netip.ParseAddrPort(words[0])
			if err != nil {
				continue
			}
			peer := byPeer[to]
			switch peer.To = to; len(words) {
			case 2:
				peer.LostPercent = parseInt(words[1])
			case 3:
				peer.Trips = append(peer.Trips, parseSeconds(words[2])-parseSeconds(words[1]))
			}
			byPeer[to] = peer
		}
		evidence.HostEtcdPeers.Set(&g.Host, slices.SortedFunc(maps.Values(byPeer), func(a, b evidence.PeerTrips) int { return a.To.Compare(b.To) }))
		return nil
	},
})
