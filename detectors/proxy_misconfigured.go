package detectors

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

// proxyStatus matches what Go reports when a proxy refuses a tunnel: the bare text of its status.
const proxyStatus = `(?:Forbidden|Service Unavailable|Bad Gateway|Gateway Time-?out|cannotconnect|URLBlocked|notresolvable)\b`

var _ = register(Detector{
	Cause: ProxyMisconfigured,
	Page: Page{
		Title:      "An HTTP proxy setting breaks the cluster's traffic",
		What:       "Go programs send every request through `HTTPS_PROXY` unless `NO_PROXY` covers its address. A proxy that is down, wants a login, or cannot reach the cluster's private addresses then fails requests that never needed it.",
		LookAlikes: "`proxyconnect` names the proxy, not the server behind it. kubeadm's warning that a connection `uses proxy` settles nothing unless that connection then fails. kube-proxy and nginx-proxy are not HTTP proxies.",
		Fix:        "Put the nodes' addresses, the pod and service ranges, `.svc` and `.cluster.local` in `NO_PROXY`: in the shell, and in the units of the runtime and the kubelet. The proxy's own URL nearly always starts with `http://`.",
	},
	Explains:  brokenNetwork,
	Hides:     []Cause{RegistryUnreachable, DNSFailure, CNIMissing, EtcdQuorumLost},
	Check:     onNode(failingNode, Inspects, "If a proxy is set, NO_PROXY must cover the nodes' addresses and the pod and service ranges.", "env | grep -i _proxy; grep -risE '(https?|no)_proxy' /etc/environment /etc/default /etc/sysconfig /etc/systemd/system"),
	Local:     true,
	ClearedBy: []Ref{kubeadmJoined, clusterBuilt, nodeRegistered, imagePulled},
	Messages: []Message{
		{Name: "scheme", Phrases: []string{"proxyconnect tcp: tls: ", "proxyconnect tcp: EOF"}, Says: "The proxy does not speak TLS: its URL should start with http://"},
		{Name: "connect", Phrases: []string{"proxyconnect tcp"}, Regexp: mayHold(`proxyconnect tcp: dial tcp:? (?:lookup )?(?P<proxy>[\w.:-]*\w)`), Unless: `tcp: (?:tls: |EOF)|` + optionalLookup, Says: "Requests go to the proxy {proxy|that is set}, which cannot be reached"},
		{Name: "refuses", Phrases: []string{"Proxy Authentication Required", "from proxy after CONNECT", "CONNECT tunnel failed", "Tunnel connection failed: ", "Cannot connect to proxy", "Unable to connect to proxy", "Could not resolve proxy", "invalid proxy address", "Unsupported proxy syntax", "X-Squid-Error", "ERR_ACCESS_DENIED", "The requested URL could not be retrieved",
			"Proxy CONNECT aborted", "TCP_DENIED/40", "Failed to connect to proxy", "Failed connect to proxy", "ProxyError("},
			// To Rancher's agents, and those of RKE2 and k3s, "proxy" is their tunnel to the server.
			Unless: optionalLookup + `|Failed to connect to proxy(?:"|\. )`, Says: "The proxy does not pass the request on"},
		{Name: "answers", Phrases: []string{": Forbidden", ": Service Unavailable", ": Bad Gateway", ": Gateway Timeout", ": Gateway Time-out", ": cannotconnect", ": URLBlocked", ": notresolvable"},
			Regexp: `(?:Get|Post|Put|Patch|Head) "?https://(?P<host>[\w.-]+)(?::(?:6443|8443|9345|10250)/|(?::443)?/(?:api|version|healthz))[^\s"]*"?: ` + proxyStatus + `|Unable to connect to the server: ` + proxyStatus,
			Says:   "A proxy answered in place of {host|the API server}, so NO_PROXY does not cover that address"},
		{Name: "preflight", Phrases: []string{"[WARNING HTTPProxy", "does not include the minikube IP"}, Hint: true},
	},
	Fix: steps(
		onNode(thisNode, Inspects, "Find where the proxy is set, and check its scheme, host and port.", "env | grep -i _proxy; grep -risE '(https?|no)_proxy' /etc/environment /etc/default /etc/sysconfig /etc/systemd/system"),
		onNode(thisNode, Manual, "Exempt the cluster's own traffic in each of those places, then restart the runtime and the kubelet.", "export NO_PROXY=localhost,127.0.0.0/8,10.0.0.0/8,172.16.0.0/12,192.168.0.0/16,.svc,.cluster.local,{host|CONTROL_PLANE}")),
	OnNode: proxyIsInTheWay,
})

func proxyIsInTheWay(b *scene, node *cluster.Node) *Finding {
	_, joined := b.registered[node]
	var f *Finding
	for _, proxy := range evidence.HostProxies.Get(node.Host) {
		// Logins matter to kubeadm, and so only until the node has joined.
		if !node.NeedsAPI || proxy.Scope == evidence.LoginScope && (joined || evidence.HostKubelet.Get(node.Host).Healthy) {
			continue
		}
		var exempt []string
		var quotes []Quote
		dead := false
		for _, answer := range evidence.HostProxyAnswers.Get(node.Host) {
			if answer.Scope != proxy.Scope || answer.Error == "" {
				continue
			}
			quotes = append(quotes, measured(node, "request through "+proxy.URL, "%s", strings.TrimSpace(answer.Target+" "+answer.Error))...)
			// A server that is down fails without the proxy too.
			if host, _, err := net.SplitHostPort(answer.Target); err == nil && (apiAnswer(node).Status != 0 || node.Planned && refusedByProxy(answer.Error)) {
				exempt = append(exempt, host)
			}
			dead = dead || answer.Target == "" && proxy.Scope != "kubelet" && proxy.Scope != evidence.LoginScope
		}
		if exempt == nil && !dead {
			continue
		}
		summary := fmt.Sprintf("%s on %s is told to use the proxy %s, which cannot be reached.", proxy.Scope, node.Name, proxy.URL)
		fix := at(node, Manual, "Correct the proxy's address where the unit sets it, or start the proxy. Then restart the unit.", "systemctl cat %s | grep -iE '^#|proxy|EnvironmentFile'", proxy.Scope)
		if exempt != nil {
			summary = fmt.Sprintf("Requests from %s to the API server %s go to the proxy %s, which fails them: NO_PROXY does not name it.", node.Name, exempt[0], proxy.URL)
			fix = exemptFromProxy(b, node, proxy, exempt)
		}
		f = cmp.Or(f, &Finding{Summary: summary})
		f.Evidence = slices.Concat(f.Evidence, measured(node, "environment of "+proxy.Scope, "HTTPS_PROXY=%s NO_PROXY=%s", proxy.URL, proxy.NoProxy), quotes)
		f.Fix = append(f.Fix, fix)
	}
	return f
}

func exemptFromProxy(b *scene, node *cluster.Node, proxy evidence.Proxy, servers []string) Step {
	names := appendNew(strings.FieldsFunc(proxy.NoProxy, func(r rune) bool { return r == ',' }), slices.Concat(servers, []string{"localhost", "127.0.0.1", ".svc", ".cluster.local"})...)
	for _, other := range b.controlPlanes() {
		for _, address := range other.Addresses() {
			names = appendNew(names, address.String())
		}
	}
	const why = "Exempt the cluster's own servers. Add its pod and service ranges too."
	if proxy.Scope == evidence.LoginScope {
		return at(node, Repairs, why+" It holds from the next login.", `printf '%%s=%%s\n' NO_PROXY %s no_proxy %[1]s >>/etc/environment`, strings.Join(names, ","))
	}
	// What a file sets outranks Environment=, and the last file the others.
	step := overrideUnit(node, why, proxy.Scope, "no-proxy", "EnvironmentFile=/etc/no-proxy.env")
	step.Command = shell(`echo %s >/etc/no-proxy.env && `, "NO_PROXY="+strings.Join(names, ",")) + step.Command
	return step
}

// refusedByProxy tells from curl's error that no tunnel came about. What fails inside one, before an install, is only that nothing speaks TLS yet.
func refusedByProxy(message string) bool {
	return !strings.HasPrefix(message, "curl: (35)")
}
