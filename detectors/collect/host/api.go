package host

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

// An open port does not show that the API server answers. The request carries no credentials, so
// the certificate is not checked; a refusal with 401 is an answer too.
var _ = register(probe{
	name: "api",
	followUp: func(node *cluster.Node, known *cluster.Cluster) string {
		var script strings.Builder
		for _, flow := range known.FlowsFrom(node) {
			if flow.Service == cluster.API && !flow.Blocked() {
				fmt.Fprintf(&script, "ask '%s' &\n", netip.AddrPortFrom(flow.To.Addr().WithZone(""), flow.To.Port()))
			}
		}
		if script.Len() == 0 {
			return ""
		}
		return `have curl || skip "curl is not installed"
ask() { say "$1 $(curl -q -gsk --noproxy '*' --max-time 3 -o /dev/null -w '%{http_code}' "https://$1/livez/ping")"; }
` + script.String() + "wait"
	},
	parse: func(g *gathered, out output) error {
		var answers []evidence.APIAnswer
		for address, status := range out.pairs(" ") {
			if to, err := netip.ParseAddrPort(address); err == nil {
				answers = append(answers, evidence.APIAnswer{To: to, Status: parseInt(status)})
			}
		}
		slices.SortFunc(answers, func(a, b evidence.APIAnswer) int { return a.To.Compare(b.To) })
		evidence.HostAPIAnswers.Set(&g.Host, answers)
		return nil
	},
})
