package host

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

// A duplicate address probe, as DHCP clients send, changes no neighbour's table. iputils and BusyBox have it.
var _ = register(probe{
	name:      "rivals",
	needsRoot: true,
	followUp: func(node *cluster.Node, _ *cluster.Cluster) string {
		script := ""
		for _, a := range node.Network.Addresses {
			if own := a.Prefix.Addr(); own.Is4() && a.Link != "lo" && slices.Contains(node.Addresses(), own) {
				script += fmt.Sprintf("ask %s %s &\n", shellescape.Quote(a.Link), own)
			}
		}
		if script == "" {
			return ""
		}
		return `have arping || exit
ask() { say "$2 $(within 0.25 arping -D -c 1 -I "$1" "$2" | sed -n 's/.*reply from .*\[\([0-9A-Fa-f:]*\)\].*/\1/p' | head -n 1)"; }
` + script + "wait"
	},
	parse: func(g *gathered, out output) error {
		var rivals []evidence.Rival
		for text, mac := range out.pairs(" ") {
			mac = strings.ToLower(mac)
			own := slices.ContainsFunc(evidence.HostNetwork.Get(g.Host).Links, func(l evidence.Link) bool { return l.MAC == mac })
			if address, err := netip.ParseAddr(text); err == nil && !own {
				rivals = append(rivals, evidence.Rival{Address: address, MAC: mac})
			}
		}
		slices.SortFunc(rivals, func(a, b evidence.Rival) int { return a.Address.Compare(b.Address) })
		evidence.HostRivals.Set(&g.Host, rivals)
		return nil
	},
})
