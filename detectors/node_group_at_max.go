package detectors

import (
	"cmp"
	"fmt"

	"github.com/falterlab/falter/detectors/evidence"
)

var atMaximum = startsWith("max node group size reached", "max limit reached", "max cluster ", "max total nodes", "max size reached")

const autoscalerStatus = `kubectl -n kube-system get configmap cluster-autoscaler-status -o yaml  # Karpenter: kubectl describe nodepools`

var _ = register(Detector{
	Cause: NodeGroupAtMax,
	Page: Page{
		Title:      "The node group is at its maximum size",
		What:       "The autoscaler never grows a group past its maximum, nor the cluster past its limits on nodes, CPUs and memory. Pods that do not fit stay Pending until something ends.",
		LookAlikes: "This limit is your own setting, unlike `quota-exceeded`. A full group is skipped before the pod is tried on it, so where other groups give other reasons, nothing shows that the full one would have taken the pod.",
		Fix:        "Raise the group's maximum, and the autoscaler's own `--nodes` or `--max-nodes-total` where they are set. For Karpenter, raise the node pool's `spec.limits`.",
	},
	Explains:  []SymptomID{PodUnschedulable},
	Check:     atDesk(Inspects, "A group whose cloudProviderTarget equals its maxSize cannot grow.", autoscalerStatus),
	ClearedBy: []Ref{podScheduled},
	Messages: []Message{
		atMaximum.event("Every node group is at its limit: {reasons}"),
		{Name: "group", Phrases: []string{"- max size reached", "; maximal limit exceeded for"}, Regexp: mayHold(`node group (?P<group>[^\s;]+)`),
			With: noGroupLeft, Without: otherReasons(NodeGroupAtMax, noPodFits), ClearedBy: []Ref{groupChosen},
			Says: "The node group {group|that could grow} is at its maximum size"},
		{Name: "cluster", Phrases: []string{"Max total nodes in cluster reached", "max node total count already reached", "no.scale.up.max.total.nodes", "MaxNodesTotalReached"},
			ClearedBy: []Ref{groupChosen}, Says: "The cluster has as many nodes as the autoscaler's --max-nodes-total allows"},
		{Name: "resize", Phrases: []string{"size increase too large", "size increase is too large", "is above max value", "must be between the specified min size"},
			Says: "The group was asked to grow past its maximum size"},
		{Name: "karpenter", Phrases: []string{"instance types exceed limits for", "instance types exceed provisioner limits", "node limits have been exhausted"},
			Regexp: mayHold(`limits for \w+:? (?:"|\(NodePool=)(?P<group>[\w.-]+)`), Unless: disruption, Without: otherReasons(NodeGroupAtMax, noTypeFits),
			Says: "Any further node would pass the limits of the node pool {group|in question}", Fix: poolLimitFix},
		{Name: "karpenter-launch", Phrases: []string{"resource usage of", "resource usage exceeds limit"}, Regexp: `resource usage (?:of \S+ )?exceeds limit`, ClearedBy: []Ref{machineLaunched},
			Says: "The node pool has used up its limits", Fix: poolLimitFix},
		{Name: "types-excluded", Phrases: []string{"were excluded because they would breach"}, Hint: true},
		atMaximum.amongOthers(),
	},
	Fix: steps(
		atDesk(Inspects, "See each group's size and maximum, as the autoscaler knows them.", autoscalerStatus),
		viaCloud(Manual, "Raise the maximum of {group|the group}. If the autoscaler runs with --nodes=MIN:MAX:GROUP or cluster-wide limits, raise those too.",
			`aws autoscaling update-auto-scaling-group --auto-scaling-group-name GROUP --max-size MAX  # GKE: gcloud container node-pools update POOL --enable-autoscaling --max-nodes MAX; AKS: az aks nodepool update --update-cluster-autoscaler --max-count MAX`)),
	Live: groupsCannotGrow,
})

var poolLimitFix = steps(atDesk(Manual, "Raise spec.limits of the node pool.", `kubectl edit nodepool {group|POOL}`))

func groupsCannotGrow(b *scene) Verdict {
	return podVerdict(b, func(r rejection) *Finding {
		var full *cloudGroup
		for _, n := range r.roomy {
			if g := n.group; g != nil && g.Autoscaling != nil {
				if g.Size == nil || g.Size.Target < g.Autoscaling.Max {
					return nil
				}
				full = cmp.Or(full, g)
			}
		}
		if _, growing := r.growing(); full == nil || growing || full.Missing() > 0 || full.JoinFailure != "" {
			return nil
		}
		return &Finding{
			Summary:  fmt.Sprintf("Node group %s could hold %s, and is at its maximum of %d.", full.Name, podName(r.pod), full.Autoscaling.Max),
			Evidence: []Quote{cloudQuote(full.cloud, "group "+full.Name, "size %d, autoscaled from %d to %d", full.Size.Target, full.Autoscaling.Min, full.Autoscaling.Max)},
			Fix:      []Step{viaCloud(Manual, "Raise the group's maximum, if its cost allows.", raiseMaximum(*full))},
		}
	})
}

func raiseMaximum(g cloudGroup) string {
	if g.cloud.Provider == evidence.GCP {
		return shell("gcloud container node-pools update %s --project %s --location %s --cluster %s --enable-autoscaling --total-max-nodes %s", g.Name, g.cloud.Account, g.cloud.Location, g.cloud.Cluster, g.Autoscaling.Max+1)
	}
	return shell("aws eks update-nodegroup-config --region %s --cluster-name %s --nodegroup-name %s --scaling-config maxSize=%s", g.cloud.Location, g.cloud.Cluster, g.Name, g.Autoscaling.Max+1)
}
