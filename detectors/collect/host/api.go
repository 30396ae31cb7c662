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
			if flow.Service == cluster.API && !flow.Blocked() && !node.Planned {
				fmt.Fprintf(&script, "ask '%s' &\n", netip.AddrPortFrom(flow.To.Addr().WithZone(""), flow.To.Port()))
			}
		}
		if script.Len() == 0 {
			return ""
		}
		return `have curl || skip "curl is not installed"
ask() {
	answer=$(fetch 3 --noproxy '*' -w '\n%{http_code}' "https://$1/version" | sed -n 's/.*"gitVersion": *"\([^"]*\).*/\1/p; $p' | tr '\n' ' ')
	say "$1 $answer"
	case $answer in 000*) ;; *) say "$1 certificate $(within 2 openssl s_client -connect "$1" 2>&1 | sed -n '/^-----BEGIN/,/^-----END/p' | tr '\n' ,)" ;; esac
}
` + script.String() + "wait"
	},
	parse: func(g *gathered, out output) error {
		var answers []evidence.APIAnswer
		for line := range out.lines() {
			words := strings.Fields(line)
			to, err := netip.ParseAddrPort(words[0])
			if err != nil || len(words) < 2 {
				continue
			}
			if i := slices.IndexFunc(answers, func(a evidence.APIAnswer) bool { return a.To == to }); i >= 0 {
				_, text, _ := strings.Cut(line, " certificate ")
				if served := parseCertificates([]byte(strings.ReplaceAll(text, ",", "\n"))); served != nil {
					answers[i].Certificate = served[0]
				}
				continue
			}
			answers = append(answers, evidence.APIAnswer{To: to, Status: parseInt(words[len(words)-1]), Version: strings.Join(words[1:len(words)-1], " ")})
		}
		slices.SortFunc(answers, func(a, b evidence.APIAnswer) int { return a.To.Compare(b.To) })
		evidence.HostAPIAnswers.Set(&g.Host, answers)
		return nil
	},
})
