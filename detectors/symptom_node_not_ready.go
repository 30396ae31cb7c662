package detectors

import (
	"fmt"
	"slices"
	"time"

	"github.com/falterlab/falter/detectors/evidence"
)

var _ = registerSymptom(Symptom{
	ID: NodeNotReady,
	Page: Page{
		Title:      "A registered node is NotReady",
		What:       "The node has joined, but its kubelet reports that it cannot run pods, or has stopped reporting. The reason is in the node's Ready condition and in the kubelet's log.",
		LookAlikes: "Every node is NotReady for its first seconds, until the network plugin starts. `Kubelet stopped posting node status` means that the kubelet is down or cut off; `NetworkPluginNotReady` that it runs and has no network plugin.",
		Fix:        "Give `kubectl describe node NAME`, or the node's `journalctl -u kubelet`, to `falter diagnose`.",
	},
	Candidates: []Cause{CNIMissing, RuntimeDown, PortBlocked, DiskFull, NodeUndersized, RegistryUnreachable, CertExpired, SwapEnabled, LimitsExhausted},
	Hides:      []SymptomID{PodUnschedulable},
	ClearedBy:  []Ref{nodeReady, listedReady},
	Messages: []Message{
		{Name: "silent", Phrases: []string{"Kubelet stopped posting node status", "Kubelet never posted node status", "NodeStatusUnknown"}, Says: "A kubelet has stopped reporting to the API server",
			Favors: []Cause{NodeUndersized, PortBlocked, RuntimeDown, CertExpired, SwapEnabled}, Against: []Cause{CNIMissing}},
		{Name: "listed", Phrases: []string{" NotReady"}, Regexp: `(?P<node>` + hostName + `) NotReady(?:,\w+)? (?:\S+ )?(?:\d+[smhdy])+\b`, Says: "{node} is NotReady"},
		{Name: "pleg", Phrases: []string{"PLEG is not healthy"}, Unless: startingUp, Says: "The node is NotReady because its container runtime answers too slowly", Favors: []Cause{RuntimeDown, NodeUndersized, LimitsExhausted}, Against: []Cause{CNIMissing}},
		{Name: "condition", Phrases: []string{"KubeletNotReady", "NodeNotReady", "Node became not ready", "Node is not ready", "KubeNodeNotReady", "nodes are not ready", "Unhealthy nodes in the kubernetes cluster", "Node condition Ready is"}, Unless: startingUp + `|Ready is True`, Says: "A node reports that it is not ready"},
		{Name: "installer", Phrases: []string{`" is not ready`, "] is not ready", "to be Ready: ", "timed out waiting for the condition on nodes/", "not ready: timed out"}, Regexp: `(?i)\b(?:node|host) ["\[]?[\w.-]+["\]]?(?: of role "[\w-]+")? (?:is not ready|not ready|to be Ready: )|on nodes/`, Says: "The installer waited in vain for a node to be Ready"},
		{Name: "taint", Phrases: []string{"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable", "node(s) were not ready"}, Regexp: `node\(s\) (?:had|were)|^Taints:`, Unless: `trigger scale-up`, Yields: true, Says: "Pods cannot be placed because nodes are not ready"},
		{Name: "probe", Phrases: []string{"waiting for probes: "}, Regexp: `(?i)probes: (?:calico|cilium|canal)\b[^,]*$`, Says: "Rancher's probe of the network plugin does not pass", Favors: []Cause{CNIMissing, PortBlocked}},
		statement("The installer waited in vain for a node to be Ready",
			`(?:timed? ?out|gave up|failed)`+gap+`wait(?:ing)? (?:for|on)`+gap+`\bnodes?\b`+gap+`\bready`,
			"become ready", "to be ready").unless(`to join`),
	},
	Live: nodesAreNotReady,
})

var listedReady = signal(Message{Name: "listed-ready", Phrases: []string{" Ready <none>", " Ready control-plane", " Ready master", " Ready worker", " Ready agent", " Ready node", " Ready controlplane", " Ready etcd"},
	Regexp: `(?P<node>` + hostName + `) Ready \S+ (?:\d+[smhdy])+ v\d`})

// gettingReady is how long a node may be NotReady after a start or a restart.
const gettingReady = 2 * time.Minute

func nodesAreNotReady(b *scene) (seen Observation) {
	listed, ready := 0, 0
	for _, kube := range b.Kube {
		for _, node := range kube.Nodes {
			if listed++; node.Ready {
				ready++
			} else if since := b.CollectedAt.Sub(node.Since); since > gettingReady && !slices.Contains(seen.Nodes, node.Name) {
				seen.show(node.Name, Quote{Source: "node " + node.Name, Text: fmt.Sprintf("NotReady for %s: %s", roughly(since), node.Message)})
				seen.Summary = fmt.Sprintf("NotReady: %s.", someOf(seen.Nodes))
			}
		}
	}
	seen.Absent = listed > 0 && ready == listed && !b.managesOthers()
	return seen
}

// managesOthers reports whether a given kubeconfig is that of a management cluster, whose own nodes are not the ones in question.
func (b *scene) managesOthers() bool {
	return slices.ContainsFunc(b.Kube, func(k evidence.Kube) bool { return k.Managed != nil })
}
