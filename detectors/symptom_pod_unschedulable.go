package detectors

import (
	"cmp"
	"fmt"
	"time"
)

var _ = registerSymptom(Symptom{
	ID: PodUnschedulable,
	Page: Page{
		Title:      "A pod stays Pending, and no node is added for it",
		What:       "No node can take the pod. Either the autoscaler sees no group that would help, or it asked for a node and the cloud did not deliver one.",
		LookAlikes: "A pod that has just triggered a scale-up is on its way: a node takes some minutes, and cluster-autoscaler waits 15 before it gives up.",
		Fix:        "Read the autoscaler's event with `kubectl describe pod`. `NotTriggerScaleUp` gives a reason for each group. `in backoff` means that the cloud refused, and the group's own activity log says why.",
	},
	Candidates: []Cause{PodTooLarge, PlacementMismatch, NodeGroupAtMax, QuotaExceeded, CapacityUnavailable, SubnetExhausted, IAMDenied},
	ClearedBy:  []Ref{podScheduled},
	Messages: []Message{
		{Name: "backoff", Phrases: []string{"in backoff after failed scale-up", "FailedScaleUp", "FailedToScaleUpGroup", "ScaleUpFailed", "Disabling scale-up for node group", "not ready for scaleup - backoff", "Failed to scale up: ", "associated with this pod failed"},
			Favors: cloudSide, Against: []Cause{PodTooLarge, PlacementMismatch},
			Says: "The autoscaler asked for a node and did not get one; the cloud's own log has the reason"},
		{Name: "overdue", Phrases: []string{"TriggeredScaleUp"}, Regexp: mayHold(podNamed) + `.*?TriggeredScaleUp (?:\S+ \(x\d+ over )?(?P<age>(?:1[5-9]|[2-9]\d|\d{3})m|\d+h\w*)`,
			With: []Ref{Ref(PodUnschedulable + "/scheduler")}, Favors: cloudSide, Against: []Cause{PodTooLarge, PlacementMismatch, NodeGroupAtMax},
			Says: "A scale-up began {age} ago, and the pod still has no node"},
		{Name: "not-triggered", Phrases: append([]string{"NotTriggerScaleUp"}, notTriggered...), Regexp: mayHold(podNamed), ClearedBy: []Ref{scaleUpStarted},
			Says: "The autoscaler adds no node for the pod, and its message does not single out one reason"},
		{Name: "no-options", Phrases: []string{"No expansion options", "no.scale.up.", `"noScaleUp"`}, ClearedBy: []Ref{groupChosen, scaleUpStarted},
			Says: "The autoscaler finds no node group to grow"},
		{Name: "karpenter", Phrases: []string{"Could not schedule pod", "Failed to schedule pod", "incompatible with nodepool", "incompatible with provisioner", "no instance type ", "filtered out all available instance types", "Failed to provision new node"},
			Regexp: `(?i)schedule pod|incompatible with|no instance type (?:satisfied|met|has|had|which)|filtered out|provision new node`, Unless: disruption, ClearedBy: []Ref{scaleUpStarted},
			Says: "Karpenter finds no node pool and instance type for the pod"},
		{Name: "scheduler", Phrases: []string{"nodes are available", "no nodes available to schedule pods", "FailedScheduling", "failed to fit in any node"},
			Regexp:  mayHold(podNamed) + `.*?(?:\b0/\d+ nodes are available|[Nn]o nodes (?:are )?available|FailedScheduling|failed to fit)`,
			Without: []Ref{scaleUpStarted, groupChosen, machineLaunched}, ClearedBy: append([]Ref{nodeReady}, provisioned...),
			Says: "The scheduler finds no node for the pod"},
		{Name: "nodes-full", Phrases: []string{"nodes are available"}, Regexp: `available:.*(?:Insufficient|Too many pods)`, Hint: true, Favors: []Cause{NodeGroupAtMax, PodTooLarge}},
		{Name: "nodes-unsuited", Phrases: []string{"nodes are available"}, Regexp: `available:.*(?:taint|didn't match|affinity)`, Unless: `Insufficient|Too many pods`, Hint: true, Favors: []Cause{PlacementMismatch}},
	},
	Live: podsStayPending,
})

// cloudSide lists why a cloud does not deliver a machine, likeliest first.
var cloudSide = []Cause{QuotaExceeded, CapacityUnavailable, SubnetExhausted, IAMDenied}

// scheduling is how long an autoscaler may take to ask for a node.
const scheduling = 2 * time.Minute

func podsStayPending(b *scene) Observation {
	seen := Observation{Absent: len(b.Kube) > 0 && !b.managesOthers()}
	for _, r := range rejections(b) {
		_, growing := r.growing()
		if seen.Absent = seen.Absent && growing; r.waited < scheduling || growing && r.waited < provisioning || len(seen.Shown) == maxNamed {
			continue
		}
		seen.Summary = cmp.Or(seen.Summary, fmt.Sprintf("The scheduler has found no node for %s in %s.", podName(r.pod), roughly(r.waited)))
		if seen.Shown = append(seen.Shown, r.verdict); len(r.allowed) == 0 {
			seen.Favors = appendNew(seen.Favors, PlacementMismatch)
		} else if len(r.roomy) == 0 {
			seen.Favors = appendNew(seen.Favors, PodTooLarge)
		}
	}
	return seen
}
