package detectors

import (
	"fmt"
	"slices"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

// apiRequest matches a line about a request to the API server or to the k3s and RKE2 supervisor.
const apiRequest = `:(?:6443|6444|8443|9345|16443)\b|/apis?/[\w.]+/|/api\?|/version\b|/cacerts|\.0\.1\]?:443|(?i:connect to the server|api ?server|kubernetes\.default|cluster unreachable)`

// notAPIServer matches failed requests that the API server itself, or a probe, made to something else.
const notAPIServer = `(?i)webhook|metrics\.k8s\.io|probe failed|error dialing backend|trying to reach service|failing or missing response|:(?:2379|2380|10250|10248|1025[1279])\b|->[\d.]+:53\b|:53: `

// dialled captures the address of a failed connection, where the line gives one.
const dialled = `(?:dial tcp (?P<host>` + hostName + `):(?P<port>\d+)|https://(?P<host>` + hostName + `):(?P<port>\d+))`

var _ = registerSymptom(Symptom{
	ID: APIServerUnreachable,
	Page: Page{
		Title:      "The API server does not answer",
		What:       "A node, an installer or kubectl cannot reach the API server. Either it is not running, or something on the way stops the connection; the client's error looks much the same in both cases.",
		LookAlikes: "`connection refused` means that the host answers and nothing listens. A timeout or `no route to host` points to a firewall, a route or a wrong address. A handshake that times out points to the MTU, a proxy or an overloaded server. `localhost:8080` means that kubectl found no kubeconfig.",
		Fix:        "On a control plane node, run `curl -k https://127.0.0.1:6443/livez`. If it answers, the fault is on the way: try the same from the failing node. If not, give `journalctl -u kubelet` and the logs in `/var/log/pods` to `falter diagnose`.",
	},
	Candidates: []Cause{PortBlocked, WrongAddress, RuntimeDown, CgroupMisconfigured, RegistryUnreachable, ProxyMisconfigured, RouteMissing, CertExpired, StaleState, EtcdQuorumLost, SwapEnabled, NodeUndersized, MTUMismatch},
	Checks: map[Cause]Step{
		PortBlocked:  onNode("{node|the machine that logged this}", Inspects, "If this fails while https://127.0.0.1:6443/livez answers on the control plane node itself, something between them stops the port.", "curl -k -m 5 https://{host|CONTROL_PLANE}:{port|6443}/livez"),
		WrongAddress: onNode(controlPlaneNode, Inspects, "The API server must be listening, and {host|the address dialled} must be one of this node's addresses or lead to it.", "ss -ltnp '( sport = :6443 )'; ip -brief address"),
	},
	Hides:     []SymptomID{NodesMissing, NodeNotReady, PodUnschedulable},
	ClearedBy: []Ref{kubeadmJoined, clusterBuilt, serverUp, nodeRegistered, nodeReady, apiServerUp},
	Messages: []Message{
		{Name: "no-kubeconfig", Phrases: []string{"server localhost:8080 was refused", "http://localhost:8080/api", "http://localhost:8080/version", "http://localhost/api"}, Favors: []Cause{WrongAddress},
			Says: "The client dialled localhost, as it does when it finds no kubeconfig: set KUBECONFIG (on a node: /etc/kubernetes/admin.conf, /etc/rancher/k3s/k3s.yaml or /etc/rancher/rke2/rke2.yaml)"},
		{Name: "silent", Phrases: []string{": i/o timeout", "no route to host", "connection timed out", "operation timed out", "connectex: A connection attempt failed", "Client.Timeout exceeded", "context deadline exceeded"},
			Regexp: apiRequest, Unless: notAPIServer, Yields: true, Says: "Connections to the API server get no answer", Favors: []Cause{PortBlocked, RouteMissing, WrongAddress, ProxyMisconfigured}},
		{Name: "refused", Phrases: []string{"443: connect: connection refused", "443: getsockopt: connection refused", "6444: connect: connection refused", "9345: connect: connection refused", "8080: getsockopt: connection refused", "8080: connect: connection refused", "was refused - did you specify", "machine actively refused it", "443: Connection refused"},
			Regexp: apiRequest + `|port 6443`, Unless: notAPIServer + `|localhost:8080`, Yields: true, Says: "The API server's host answers, and nothing listens on its port",
			Favors: []Cause{RuntimeDown, WrongAddress, CgroupMisconfigured, CertExpired, EtcdQuorumLost}, Against: []Cause{PortBlocked, RouteMissing, MTUMismatch}},
		{Name: "handshake", Phrases: []string{"TLS handshake timeout"}, Regexp: apiRequest, Unless: notAPIServer, Says: "The connection to the API server opens, and the TLS handshake never ends",
			Favors: []Cause{MTUMismatch, NodeUndersized, ProxyMisconfigured}, Against: []Cause{RouteMissing}},
		{Name: "cut", Phrases: []string{"connection reset by peer", `": EOF`, "server: EOF", "unexpected EOF", "http2: client connection lost"}, Regexp: `(?:Get|Post|Put|Patch) "?https://\S*(?:` + apiRequest + `)|connect to the server`, Unless: notAPIServer + `|watch`, Yields: true,
			Says: "Connections to the API server are cut, as a load balancer does when nothing behind it is up"},
		{Name: "curl", Phrases: []string{"Failed to connect to ", "Failed connect to "}, Regexp: `connect to (?:(?P<host>` + hostName + `)(?: port |:)(?P<port>6443|9345)|(?P<host>[\d.]+\.0\.1)(?: port |:)(?P<port>443))\b`, Says: "{host}:{port} cannot be reached"},
		{Name: "client", Phrases: []string{"Unable to connect to the server", "Kubernetes cluster unreachable", "couldn't get current server API group list", "failed to get CA certs", "Unable to contact k8s api-server", "Could not contact APIServer", "Error while initiating a connection to the Kubernetes API", "Failed to contact API server", "Cluster health check failed", "Failed to communicate with API server", "Can't access KubeAPI port"}, Unless: `localhost:8080|metrics`, Yields: true},
		{Name: "discovery", Phrases: []string{"couldn't validate the identity of the API Server", "Failed to request cluster info", "Failed to request cluster-info", "failed to request the cluster-info"}, Says: "kubeadm join got no usable answer from the API server"},
		{Name: "never-up", Phrases: []string{"couldn't initialize a Kubernetes cluster", "could not initialize a Kubernetes cluster", "error execution phase wait-control-plane", "The API server is not healthy after", "kube-apiserver is not healthy after", "kube-apiserver check failed at", "[kubelet-check] Initial timeout of", "apiserver process never appeared", "apiserver healthz never reported healthy", "K8S_APISERVER_MISSING",
			"Failed waiting for Kubernetes API", "Service [kube-apiserver] is not healthy", "for service [kube-apiserver] on host", "timed out waiting for apiserver", "apiServer is not running", "restarting failed container=kube-apiserver", "restarting failed container kube-apiserver", "failed to wait for apiserver being healthy", "apiserver: Stopped", "control plane is not ready", "waiting for the kube-apiserver to be"},
			Unless: `Start Healthcheck`, Yields: true, Says: "The control plane did not come up in time",
			Favors: []Cause{CgroupMisconfigured, RuntimeDown, RegistryUnreachable, WrongAddress, SwapEnabled}, Against: []Cause{RouteMissing, MTUMismatch}},
		{Name: "waiting", Phrases: []string{"Waiting for API server to become available", "Still waiting for the Kubernetes API", "waiting for the control plane to become ready", "Waiting for kube-apiserver to be"}, Min: 3, Yields: true, Says: "The wait for the API server does not end"},
		{Name: "probe", Phrases: []string{"waiting for probes: "}, Regexp: `(?i)probes: [\w, -]*kube-apiserver`, Says: "Rancher's probe of the API server does not pass"},
		{Name: "address", Phrases: []string{":6443: ", ":6443/api", ":9345: ", ":9345/cacerts", ".0.1:443: "}, Regexp: dialled, Unless: `//(?:127\.0\.0\.1|localhost)`, Hint: true},
		{Name: "overloaded", Phrases: []string{"unable to return a response in the time allotted", "the server is currently unable to handle the request", "apiserver not ready", "apiserver is shutting down"}, Regexp: `Error from server|apiserver not ready`,
			Unless: `\w\.k8s\.io|metrics|level=info`, Yields: true, Says: "The API server takes connections, and does not serve requests", Favors: []Cause{EtcdQuorumLost, NodeUndersized}, Against: []Cause{PortBlocked, RouteMissing, WrongAddress}},
		{Name: "port", Phrases: []string{"6443: connect: ", "port 6443 (tcp) failed", "Timeout when waiting for", "Status code was -1", "Unable to connect to remote host"}, Regexp: `(?P<host>` + hostName + `)(?::| port )(?P<port>6443|9345)\b`,
			Unless: `6443: connect: (?:connection|no route|operation timed)`, Yields: true, Says: "{host}:{port} cannot be reached"},
		statement("The installer gave up on the API server",
			`(?:timed? ?out|gave up|failed)`+gap+`wait(?:ing)? (?:for|on)`+gap+`(?:api.?server|kubernetes api|control.?plane)|(?:api.?server|kubernetes api)`+gap+`(?:is (?:not reachable|unreachable|not responding)|did not (?:start|come up|become))`,
			"apiserver to", "API server", "Kubernetes API", "control plane to"),
	},
	Live: apiServerUnreachableLive,
})

// apiServerUnreachableLive counts the API server as reached by a node when one of its endpoints answers it.
func apiServerUnreachableLive(b *scene) Observation {
	var seen Observation
	known := b.known
	clients, served, crossed := 0, 0, false
	for _, node := range known.Nodes {
		if !node.NeedsAPI {
			continue
		}
		clients++
		var failures []Quote
		answered := false
		for _, flow := range known.FlowsFrom(node) {
			if flow.Service != cluster.API {
				continue
			}
			if failure, failed := apiFailure(flow); failed {
				failures = append(failures, failure)
			} else if dialOf(flow).Result == evidence.DialOpen {
				answered, crossed = true, crossed || flow.Server != node
			}
		}
		if answered {
			served++
		} else if failures != nil && !slices.ContainsFunc(b.controlPlanes(), func(n *cluster.Node) bool {
			return warmingUp(n, "kube-apiserver") && !evidence.HostListeners.Get(n.Host).OnPort(cluster.APIPort)
		}) {
			seen.show(node.Name, failures...)
			seen.Summary = fmt.Sprintf("The API server does not answer %s.", someOf(seen.Nodes))
		}
	}
	// A server that answers itself says nothing of the machine that a given log came from.
	seen.Absent = clients > 0 && served == clients && known.AllEntered() && (crossed || !givenLogsShow(b, APIServerUnreachable))
	return seen
}

func apiFailure(flow cluster.Flow) (Quote, bool) {
	answers := evidence.HostAPIAnswers.Get(flow.Client.Host)
	i := slices.IndexFunc(answers, func(a evidence.APIAnswer) bool { return a.To == flow.To })
	switch dial := dialOf(flow); {
	case i >= 0 && answers[i].Status != 0, dial.Result == "":
		return Quote{}, false
	case dial.Result != evidence.DialOpen:
		return quoteDial(flow.Client.Name, dial), true
	}
	return Quote{Source: flow.Client.Name + ": HTTPS probe", Text: fmt.Sprintf("%s: connected, but no HTTPS answer came", flow.To)}, i >= 0
}
