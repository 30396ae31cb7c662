package host

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/falterlab/falter/detectors/collect/kube"
	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

// maxAsked is how many control planes are asked about the cluster.
const maxAsked = 2

// A control plane's own kubectl and kubeconfig spare the user both. A token's secret stays on the host.
var _ = register(probe{
	name:      "cluster",
	needsRoot: true,
	followUp: func(node *cluster.Node, known *cluster.Cluster) string {
		servers := slices.DeleteFunc(slices.Clone(known.Nodes), func(n *cluster.Node) bool { return !n.ControlPlane || n.Planned })
		if i := slices.Index(servers, node); i < 0 || i >= maxAsked {
			return ""
		}
		return fmt.Sprintf(`PATH=$PATH:/var/lib/rancher/rke2/bin
for config in /etc/kubernetes/admin.conf /etc/rancher/rke2/rke2.yaml /etc/rancher/k3s/k3s.yaml /etc/kubernetes/ssl/kubecfg-kube-node.yaml; do
	[ -f $config ] && break
done
if have kubectl; then set -- kubectl; elif have k3s; then set -- k3s kubectl; else set -- docker exec kubelet kubectl; fi
set -- env -u HTTPS_PROXY -u https_proxy "$@" --kubeconfig $config --cache-dir '' --request-timeout $((2 * pace))s get
nodes=$(within 3 "$@" --raw %s) || skip "the API server did not list its nodes"
section nodes; printf '%%s\n' "$nodes"
section pods; within 3 "$@" --raw '%s&limit=300'
`, kube.NodesPath, kube.PendingPath) + tokensScript(known)
	},
	parse: func(g *gathered, out output) error {
		var nodes corev1.NodeList
		var pods corev1.PodList
		if err := json.Unmarshal([]byte(out.section("nodes")), &nodes); err != nil {
			return err
		}
		if json.Unmarshal([]byte(out.section("pods")), &pods) != nil {
			g.skip("pods", "the API server did not list them")
		}
		seen := evidence.Kube{Source: g.Name, Nodes: kube.Nodes(nodes.Items), Pending: kube.Pods(pods.Items)}
		if out.has("tokens") {
			seen.Tokens = &[]evidence.BootstrapToken{}
			for line := range out.section("tokens").lines() {
				id, encoded, _ := strings.Cut(strings.TrimPrefix(line, "bootstrap-token-"), " ")
				text, _ := base64.StdEncoding.DecodeString(encoded)
				expires, _ := time.Parse(time.RFC3339, string(text))
				*seen.Tokens = append(*seen.Tokens, evidence.BootstrapToken{ID: id, Expires: expires})
			}
		}
		g.kube = append(g.kube, seen)
		return nil
	},
})

// tokensScript lists the bootstrap tokens, if some node is trying to join with one.
func tokensScript(known *cluster.Cluster) string {
	for _, node := range known.Nodes {
		if slices.ContainsFunc(evidence.HostEndpoints.Get(node.Host), func(e evidence.Endpoint) bool { return e.TokenID != "" }) {
			return `tokens=$(within 3 "$@" secrets --namespace kube-system --field-selector type=bootstrap.kubernetes.io/token \
	--output 'jsonpath={range .items[*]}{.metadata.name} {.data.expiration}{"\n"}{end}') && section tokens && echo "$tokens"`
		}
	}
	return ""
}
