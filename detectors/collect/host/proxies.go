package host

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

// Of an environment only the proxy settings leave the host. A unit's files are read, not its
// process, so that a unit which keeps failing is seen too. Later lines win.
var _ = register(probe{
	name:      "proxies",
	needsRoot: true,
	script: `
only() { grep -v '^ *#' | grep -oiE "\b(https|no)_proxy=[\"']?[^\"' ]*"; }
section login; only </etc/environment
[ -d /run/systemd/system ] || exit
manager=$(within 2 systemctl show-environment)
for unit in kubelet containerd crio docker k3s k3s-agent rke2-server rke2-agent; do
	[ -f /etc/systemd/system/$unit.service ] || [ -f /lib/systemd/system/$unit.service ] || [ -f /usr/local/lib/systemd/system/$unit.service ] || continue
	section $unit
	settings=$(within 2 systemctl show -p Environment -p EnvironmentFiles $unit)
	{ echo "$manager"; echo "$settings"; echo "$settings" | sed -n 's/^EnvironmentFiles=\([^ ]*\).*/\1/p' | xargs cat /dev/null; } | only
done`,
	parse: func(g *gathered, out output) error {
		var proxies []evidence.Proxy
		for scope, body := range out.sections() {
			set := body.pairs("=")
			if url := cmp.Or(set["HTTPS_PROXY"], set["https_proxy"]); url != "" {
				proxies = append(proxies, evidence.Proxy{Scope: scope, URL: url, NoProxy: cmp.Or(set["NO_PROXY"], set["no_proxy"])})
			}
		}
		evidence.HostProxies.Set(&g.Host, proxies)
		return nil
	},
})

// A proxy is asked for each of the cluster's own servers that NO_PROXY leaves to it. Its URL goes
// through the environment, since it can hold a password.
var _ = register(probe{
	name: "proxy-answers",
	followUp: func(node *cluster.Node, known *cluster.Cluster) string {
		script := ""
		for _, proxy := range evidence.HostProxies.Get(node.Host) {
			script += fmt.Sprintf("reach %s %s &\n", proxy.Scope, shellescape.Quote(proxy.URL))
			for _, server := range known.APIServerNames(node) {
				if proxy.Serves(server) && (proxy.Scope == "kubelet" || proxy.Scope == evidence.LoginScope) {
					script += fmt.Sprintf("through %s %s %s &\n", proxy.Scope, shellescape.Quote(proxy.URL), shellescape.Quote(server))
				}
			}
		}
		if script == "" {
			return ""
		}
		return `have curl || skip "curl is not installed"
ask() (export https_proxy="$1" no_proxy='' NO_PROXY=''; fetch 3 -S -o /dev/null "$2" "$3" "$4" 2>&1)
through() { say "$1 $3 $(ask "$2" --retry 0 "https://$3/version" | head -n 1)"; }
reach() {
	error=$(ask "$2" -w '\n%{time_connect}' https://127.0.0.1:1/)
	case $error in 'curl: ('[57]')'*resolve* | 'curl: (7)'* | 'curl: (28)'*0.000000) say "$1 - ${error%%
*}" ;; *) say "$1 -" ;; esac
}
` + script + "wait"
	},
	parse: func(g *gathered, out output) error {
		var answers []evidence.ProxyAnswer
		for _, line := range slices.Sorted(out.lines()) {
			words := append(strings.SplitN(line, " ", 3), "", "")
			answers = append(answers, evidence.ProxyAnswer{Scope: words[0], Target: strings.TrimPrefix(words[1], "-"), Error: words[2]})
		}
		evidence.HostProxyAnswers.Set(&g.Host, answers)
		return nil
	},
})
