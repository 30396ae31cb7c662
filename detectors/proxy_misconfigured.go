package detectors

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
			Unless: optionalLookup, Says: "The proxy does not pass the request on"},
		{Name: "answers", Phrases: []string{": Forbidden", ": Service Unavailable", ": Bad Gateway", ": Gateway Timeout", ": Gateway Time-out", ": cannotconnect", ": URLBlocked", ": notresolvable"},
			Regexp: `(?:Get|Post|Put|Patch|Head) "?https://(?P<host>[\w.-]+)(?::(?:6443|8443|9345|10250)/|(?::443)?/(?:api|version|healthz))[^\s"]*"?: ` + proxyStatus + `|Unable to connect to the server: ` + proxyStatus,
			Says:   "A proxy answered in place of {host|the API server}, so NO_PROXY does not cover that address"},
		{Name: "preflight", Phrases: []string{"[WARNING HTTPProxy", "does not include the minikube IP"}, Hint: true},
	},
	Fix: steps(
		onNode(thisNode, Inspects, "Find where the proxy is set, and check its scheme, host and port.", "env | grep -i _proxy; grep -risE '(https?|no)_proxy' /etc/environment /etc/default /etc/sysconfig /etc/systemd/system"),
		onNode(thisNode, Manual, "Exempt the cluster's own traffic in each of those places, then restart the runtime and the kubelet.", "export NO_PROXY=localhost,127.0.0.0/8,10.0.0.0/8,172.16.0.0/12,192.168.0.0/16,.svc,.cluster.local,{host|CONTROL_PLANE}")),
})
