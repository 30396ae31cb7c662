package detectors

import (
	"fmt"
	"slices"
	"strings"
)

// misplaced leaves out the taints that Kubernetes sets on a node that is unwell or still starting.
var misplaced reasonKind = func(reason string) bool {
	return !strings.Contains(reason, "{node.kubernetes.io/") && startsWith(
		"node(s) didn't match", "node(s) had taint", "node(s) had untolerated taint", "node(s) had volume node affinity conflict",
		"node(s) had no available volume zone", "node(s) didn't satisfy existing pods anti-affinity",
	)(reason)
}

const nodeTaints = `kubectl get nodes --show-labels; kubectl get nodes -o custom-columns=NAME:.metadata.name,TAINTS:.spec.taints`

var _ = register(Detector{
	Cause: PlacementMismatch,
	Page: Page{
		Title:      "Taints, selectors or affinity exclude every node group",
		What:       "The pod asks for a label or zone that no group has, or does not tolerate the taints of those that match. The autoscaler adds no node, since the pod could not run on it.",
		LookAlikes: "The scheduler's event speaks only of today's nodes; a group at zero nodes might match. One group that is ruled out is normal while another can grow. The taints `node.kubernetes.io/not-ready` and `unreachable` mean an unwell node, not a mismatch.",
		Fix:        "Correct the pod's selector, affinity or tolerations, or add a group that meets them. A group at zero nodes must declare its labels and taints to the autoscaler; a volume ties its pod to one zone.",
	},
	Explains:  []SymptomID{PodUnschedulable},
	Check:     atDesk(Inspects, "Compare the labels and taints with the pod's Node-Selectors, affinity and Tolerations.", nodeTaints),
	ClearedBy: []Ref{podScheduled},
	Messages: []Message{
		misplaced.event("The pod may not run on a new node of any group: {reasons}"),
		{Name: "group", Phrases: groupRejected, Unless: `\{node\.kubernetes\.io/`,
			Regexp: `(?P<rule>node selector|node affinity(?:/selector)?|(?:anti-)?affinity|taint|volume zone|topology spread)|NoVolumeZoneConflict|MatchNodeSelector|PodToleratesNodeTaints`,
			With:   noGroupLeft, Without: otherReasons(PlacementMismatch), ClearedBy: []Ref{groupChosen},
			Says: "A new node would not suit the pod, because of a {rule|placement} rule"},
		{Name: "karpenter-taint", Phrases: []string{"did not tolerate"}, Regexp: `did not tolerate (?:taint,? \(?(?:taint=)?)?(?P<taint>[\w./-]+(?:=[\w.-]*)?:(?:NoSchedule|NoExecute))`,
			Unless: disruption, Without: otherReasons(PlacementMismatch, noTypeFits), ClearedBy: []Ref{scaleUpStarted},
			Says: "The pod does not tolerate a node pool's taint {taint}"},
		{Name: "karpenter-label", Phrases: []string{"incompatible requirements, ", "does not have known values"}, Regexp: mayHold(`(?:label "|, key )(?P<label>[\w./-]+)`),
			Unless: disruption, Without: otherReasons(PlacementMismatch, noTypeFits), ClearedBy: []Ref{scaleUpStarted},
			Says: "A node pool cannot give the value that the pod requires of {label|a label}"},
		{Name: "karpenter-topology", Phrases: []string{"unsatisfiable topology constraint"},
			Unless: disruption, Without: otherReasons(PlacementMismatch, noTypeFits), ClearedBy: []Ref{scaleUpStarted},
			Says: "No node pool can meet the pod's affinity or topology spread"},
		misplaced.amongOthers(),
	},
	Fix: steps(
		atDesk(Inspects, "See what the pod demands and tolerates.", podEvents),
		atDesk(Manual, "Change the pod, or a group, until they agree. A group at zero nodes must declare its labels in tags such as k8s.io/cluster-autoscaler/node-template/label/KEY.", nodeTaints)),
	Live: podSuitsNoNode,
})

func podSuitsNoNode(b *scene) Verdict {
	return podVerdict(b, func(r rejection) *Finding {
		// A cluster whose workers have yet to join has only its tainted control planes.
		onlyServers := !slices.ContainsFunc(r.berths, func(n berth) bool {
			return !strings.HasPrefix(objection(r.pod, n), "has the taint node-role.kubernetes.io/")
		})
		if len(r.allowed) > 0 || onlyServers {
			return nil
		}
		var reasons []string
		for _, n := range r.berths {
			if n.group != nil || r.berths[0].group == nil {
				reasons = appendNew(reasons, fmt.Sprintf("%s %s", n, objection(r.pod, n)))
			}
		}
		return &Finding{
			Summary: fmt.Sprintf("No node is open to %s: %s.", podName(r.pod), strings.Join(reasons[:min(len(reasons), 8)], "; ")),
			Fix:     []Step{atDesk(Manual, "Change the pod's selector, affinity or tolerations, or a group's labels or taints, until they agree.", shell("kubectl -n %s get pod %s -o yaml; ", r.pod.Namespace, r.pod.Name)+nodeTaints)},
		}
	})
}
