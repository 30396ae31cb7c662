package detectors

import (
	"cmp"
	"fmt"
	"slices"
)

var tooSmall = startsWith("Insufficient ", "Too many pods")

const nodeSizes = `kubectl get nodes -o custom-columns=NAME:.metadata.name,CPU:.status.allocatable.cpu,MEMORY:.status.allocatable.memory`

var _ = register(Detector{
	Cause: PodTooLarge,
	Page: Page{
		Title:      "No node group has a node that can hold the pod",
		What:       "The pod asks for more than an empty node of any group has left after the system's share and its DaemonSets. The autoscaler adds no node, since none would help.",
		LookAlikes: "The scheduler's `Insufficient cpu` says only that today's nodes are full. `it wouldn't fit if a new node is added` is printed whatever the reason, a group at its maximum included: only the list after it counts.",
		Fix:        "Lower the pod's requests, or add a group of larger nodes. A group at zero nodes must declare its GPUs and ephemeral storage to the autoscaler, which otherwise assumes that it has none.",
	},
	Explains:  []SymptomID{PodUnschedulable},
	Check:     atDesk(Inspects, "Compare the pod's requests with what the largest node can give.", nodeSizes),
	ClearedBy: []Ref{podScheduled},
	Messages: []Message{
		tooSmall.event("Even a new, empty node of each group is too small for the pod: {reasons}"),
		{Name: "group", Phrases: groupRejected, Regexp: `Insufficient (?P<resource>[\w./-]*\w)`, Unless: `didn't match|untolerated|didn't tolerate`,
			With: noGroupLeft, Without: otherReasons(PodTooLarge), ClearedBy: []Ref{groupChosen},
			Says: "A new node of each group would have too little {resource} for the pod"},
		{Name: "karpenter", Phrases: []string{"no instance type has enough resources", "the required offering had the required resources"},
			Regexp: mayHold(`resources[ =](?P<requests>\{[^}]*\})`), Unless: disruption, Without: otherReasons(PodTooLarge, Ref(NodeGroupAtMax+"/types-excluded")),
			Says: "No instance type that the node pool allows can hold {requests|the pod and the DaemonSets}"},
		{Name: "karpenter-packing", Phrases: []string{"did not fit in instance type option"}, Regexp: mayHold(`option\(s\) \[(?P<types>[^\]]+)\]`), Unless: `option\(s\) \[\]`,
			Says: "The pod does not fit any instance type on offer: {types|none is named}"},
		{Name: "autopilot", Phrases: []string{"no.scale.up.nap.pod.zonal.resources.exceeded"}, Hint: true},
		tooSmall.amongOthers(),
	},
	Fix: steps(
		atDesk(Inspects, "See what a node can give. DaemonSets take part of it.", nodeSizes),
		atDesk(Manual, "Lower the requests of the pod's workload, or add a group of larger nodes. A group at zero nodes must declare GPUs and ephemeral storage in its node-template tags.",
			`kubectl set resources -n NAMESPACE deployment/NAME --requests=cpu=CPU,memory=MEMORY`)),
	Live: podFitsNoNode,
})

func podFitsNoNode(b *scene) Verdict {
	return podVerdict(b, func(r rejection) *Finding {
		if len(r.allowed) == 0 || len(r.roomy) > 0 {
			return nil
		}
		largest := slices.MaxFunc(r.allowed, func(a, b berth) int {
			return cmp.Or(cmp.Compare(a.Allocatable["cpu"], b.Allocatable["cpu"]), cmp.Compare(a.Allocatable["memory"], b.Allocatable["memory"]))
		})
		return &Finding{
			Summary: fmt.Sprintf("No node can ever hold %s: it %s.", podName(r.pod), r.shortage(largest)),
			Fix:     []Step{atDesk(Manual, "Lower the requests in the pod's workload, init containers included, or add a group of larger nodes.", shell("kubectl -n %s get pod %s -o yaml", r.pod.Namespace, r.pod.Name))},
		}
	})
}
