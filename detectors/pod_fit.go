package detectors

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/falterlab/falter/detectors/evidence"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/resource"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
)

// berth is a node that a pod could go to: one that exists, or the next of a group.
type berth struct {
	evidence.KubeNode
	// group is nil for a node that exists.
	group *cloudGroup
	// members counts the group's registered nodes.
	members int
}

func (n berth) String() string {
	if n.group != nil {
		return "node group " + n.group.Name
	}
	return "node " + n.Name
}

func podName(pod *corev1.Pod) string { return "pod " + pod.Namespace + "/" + pod.Name }

// pendingPods yields each once, though several control planes have listed it.
func (b *scene) pendingPods() iter.Seq[*corev1.Pod] {
	return func(yield func(*corev1.Pod) bool) {
		seen := map[string]bool{}
		for _, kube := range b.Kube {
			for i := range kube.Pending {
				if pod := &kube.Pending[i]; !seen[podName(pod)] {
					if seen[podName(pod)] = true; !yield(pod) {
						return
					}
				}
			}
		}
	}
}

// rejection is a pod that the scheduler has turned down, set against every place that it could go.
type rejection struct {
	pod     *corev1.Pod
	verdict Quote
	waited  time.Duration
	// complete is set when berths holds every kind of node that the cluster can have.
	complete bool
	// berths is all of them; allowed those whose labels and taints suit the pod; roomy those of these that could hold it.
	berths, allowed, roomy []berth
	daemons                []corev1.Pod
}

func rejections(b *scene) []rejection {
	var found []rejection
	base := rejection{}
	for pod := range b.pendingPods() {
		i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Reason == corev1.PodReasonUnschedulable })
		// A DaemonSet's pod is bound to one node, so no other kind would help it.
		if i < 0 || slices.ContainsFunc(pod.OwnerReferences, func(o metav1.OwnerReference) bool { return o.Kind == "DaemonSet" }) {
			continue
		}
		if base.berths == nil {
			base = berthsOf(b)
		}
		r, condition := base, pod.Status.Conditions[i]
		r.pod, r.verdict, r.waited = pod, Quote{Source: podName(pod), Text: condition.Message}, b.CollectedAt.Sub(condition.LastTransitionTime.Time)
		r.allowed = slices.DeleteFunc(slices.Clone(r.berths), func(n berth) bool { return objection(pod, n) != "" })
		r.roomy = slices.DeleteFunc(slices.Clone(r.allowed), func(n berth) bool { return r.shortage(n) != "" })
		found = append(found, r)
	}
	return found
}

func berthsOf(b *scene) (r rejection) {
	var nodes []evidence.KubeNode
	for _, kube := range b.Kube {
		if len(kube.Nodes) > len(nodes) {
			nodes = kube.Nodes
		}
		r.daemons = append(r.daemons, kube.Daemons...)
	}
	for g := range cloudGroups(b) {
		next := berth{group: &g, KubeNode: evidence.KubeNode{Labels: map[string]string{}, Taints: g.Taints, Allocatable: maps.Clone(g.Shape.Allocatable)}}
		for _, node := range nodes {
			if isMember(node, g) {
				// A real node has what programs add after its start, such as devices and their labels.
				next.members++
				maps.Copy(next.Labels, node.Labels)
				for name, amount := range node.Allocatable {
					if _, known := next.Allocatable[name]; !known && next.Allocatable != nil {
						next.Allocatable[name] = amount
					}
				}
			}
		}
		maps.Copy(next.Labels, g.Labels)
		delete(next.Labels, corev1.LabelHostname)
		for _, zone := range append(slices.Clone(g.Zones), "")[:max(len(g.Zones), 1)] {
			next.Labels = maps.Clone(next.Labels)
			next.Labels[corev1.LabelTopologyZone] = zone
			r.berths = append(r.berths, next)
		}
	}
	// Nodes from a cloud whose groups were not read may have siblings of any kind.
	r.complete = len(nodes) > 0 && (r.berths != nil || !slices.ContainsFunc(nodes, func(n evidence.KubeNode) bool {
		return !slices.Contains([]string{"", "k3s", "rke2"}, n.Labels[corev1.LabelInstanceTypeStable])
	}))
	for _, node := range nodes {
		r.complete = r.complete && node.Labels["karpenter.sh/nodepool"] == ""
		r.berths = append(r.berths, berth{KubeNode: node})
	}
	return r
}

// isMember goes by the label in which a node names its group, or else by the machine's name or address.
func isMember(node evidence.KubeNode, g cloudGroup) bool {
	for key, value := range g.Labels {
		if value == g.Name && node.Labels[key] == value {
			return true
		}
	}
	return slices.ContainsFunc(g.Machines, func(m evidence.Machine) bool {
		return m.Name == node.Name || slices.Contains(node.Addresses, m.Address.String())
	})
}

// objection says which label or taint keeps a pod off a node, or nothing. The taints of a node that is unwell or new pass.
func objection(pod *corev1.Pod, n berth) string {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.Name, Labels: n.Labels}}
	if matches, err := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node); err == nil && !matches {
		for _, key := range slices.Sorted(maps.Keys(pod.Spec.NodeSelector)) {
			if n.Labels[key] != pod.Spec.NodeSelector[key] {
				return fmt.Sprintf("lacks the label %s=%s", key, pod.Spec.NodeSelector[key])
			}
		}
		return "does not meet the pod's node affinity"
	}
	for _, t := range n.Taints {
		taint := corev1.Taint{Key: t.Key, Value: t.Value, Effect: corev1.TaintEffect(t.Effect)}
		passing := taint.Effect == corev1.TaintEffectPreferNoSchedule || strings.HasPrefix(t.Key, "node.kubernetes.io/") || strings.HasPrefix(t.Key, "node.cloudprovider.") || strings.Contains(t.Key, "not-ready")
		if !passing && !slices.ContainsFunc(pod.Spec.Tolerations, func(o corev1.Toleration) bool { return o.ToleratesTaint(klog.Logger{}, &taint, true) }) {
			return "has the taint " + taint.ToString()
		}
	}
	return ""
}

// shortage says of what a node would have too little for the pod even if only DaemonSets ran on it, or nothing.
func (r rejection) shortage(n berth) string {
	requests := resource.PodRequests(r.pod, resource.PodResourcesOptions{})
	for _, name := range slices.Sorted(maps.Keys(requests)) {
		has, known := n.Allocatable[string(name)]
		if n.group != nil && !known && (len(n.Allocatable) == 0 || n.members == 0 && name != "nvidia.com/gpu") {
			continue // only a running node would tell
		}
		taken := int64(0)
		for i := range r.daemons {
			if objection(&r.daemons[i], n) == "" {
				taken += evidence.Amount(name, resource.PodRequests(&r.daemons[i], resource.PodResourcesOptions{})[name])
			}
		}
		if wants := evidence.Amount(name, requests[name]); wants > has-taken {
			return fmt.Sprintf("asks for %s of %s, and %s can give %s (%s allocatable, less %s for DaemonSets)",
				amountOf(name, wants), name, n, amountOf(name, max(0, has-taken)), amountOf(name, has), amountOf(name, taken))
		}
	}
	return ""
}

func amountOf(name corev1.ResourceName, amount int64) string {
	switch name {
	case corev1.ResourceCPU:
		return fmt.Sprintf("%dm", amount)
	case corev1.ResourceMemory, corev1.ResourceEphemeralStorage:
		return inMebibytes(amount)
	}
	return fmt.Sprint(amount)
}

// growing returns a group that could hold the pod, and has been asked for more nodes than have registered.
func (r rejection) growing() (berth, bool) {
	i := slices.IndexFunc(r.roomy, func(n berth) bool {
		return n.group != nil && n.group.Size != nil && n.group.Size.Target > n.members && n.group.JoinFailure == "" && !slices.ContainsFunc(n.group.LaunchErrors, n.group.stands)
	})
	if i < 0 {
		return berth{}, false
	}
	return r.roomy[i], true
}

// podVerdict gives the finding of the first pod that judge explains, and counts the others.
func podVerdict(b *scene, judge func(rejection) *Finding) (verdict Verdict) {
	more := 0
	for _, r := range rejections(b) {
		f := judge(r)
		switch {
		case f == nil || !r.complete:
		case verdict.Findings == nil:
			f.Evidence = append([]Quote{r.verdict}, f.Evidence...)
			verdict.Findings = []Finding{*f}
		default:
			more++
		}
	}
	if more > 0 {
		verdict.Findings[0].Summary += fmt.Sprintf(" So it is with %d more.", more)
	}
	return verdict
}

func scaleUpNotes(b *scene) (notes []string) {
	for _, r := range rejections(b) {
		if n, ok := r.growing(); ok && r.waited < provisioning && len(notes) < maxNamed {
			notes = append(notes, fmt.Sprintf("%s is growing from %d to %d nodes, and %s has waited %s for one.", n, n.members, n.group.Size.Target, podName(r.pod), roughly(r.waited)))
		}
	}
	return notes
}
