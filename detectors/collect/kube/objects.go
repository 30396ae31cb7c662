package kube

import (
	"cmp"

	"github.com/falterlab/falter/detectors/evidence"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The collections that say how a cluster's own nodes and pods do.
const (
	NodesPath   = "/api/v1/nodes"
	PendingPath = "/api/v1/pods?fieldSelector=status.phase%3DPending"
)

// maxPending bounds the pods that are kept. Those of one workload fail alike.
const maxPending = 200

// Nodes keeps what detectors read of each node.
func Nodes(items []corev1.Node) []evidence.KubeNode {
	nodes := make([]evidence.KubeNode, len(items))
	for i, item := range items {
		node := evidence.KubeNode{Name: item.Name, Labels: item.Labels, Version: item.Status.NodeInfo.KubeletVersion, Allocatable: map[string]int64{}}
		for _, address := range item.Status.Addresses {
			node.Addresses = append(node.Addresses, address.Address)
		}
		for _, taint := range item.Spec.Taints {
			node.Taints = append(node.Taints, evidence.Taint{Key: taint.Key, Value: taint.Value, Effect: string(taint.Effect)})
		}
		for name, amount := range item.Status.Allocatable {
			node.Allocatable[string(name)] = evidence.Amount(name, amount)
		}
		for _, c := range item.Status.Conditions {
			if holds := c.Status == corev1.ConditionTrue; c.Type == corev1.NodeReady {
				node.Ready, node.Since, node.Message = holds, c.LastTransitionTime.Time, c.Message
			} else if holds {
				node.Pressures = append(node.Pressures, string(c.Type))
			}
		}
		nodes[i] = node
	}
	return nodes
}

// Pods keeps a few pods of each workload, without their commands, environments and annotations.
func Pods(items []corev1.Pod) []corev1.Pod {
	var pods []corev1.Pod
	seen := map[string]int{}
	for _, item := range items {
		workload := item.Namespace + "/" + cmp.Or(item.GenerateName, item.Name) + "/" + item.Spec.NodeName
		if seen[workload]++; seen[workload] > 3 || len(pods) == maxPending || item.DeletionTimestamp != nil {
			continue
		}
		spec := item.Spec
		pods = append(pods, corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: item.Name, Namespace: item.Namespace, CreationTimestamp: item.CreationTimestamp, OwnerReferences: item.OwnerReferences},
			Spec: corev1.PodSpec{
				NodeName: spec.NodeName, NodeSelector: spec.NodeSelector, Affinity: spec.Affinity, Tolerations: spec.Tolerations,
				Overhead: spec.Overhead, Resources: spec.Resources, Containers: trimmed(spec.Containers), InitContainers: trimmed(spec.InitContainers),
			},
			Status: corev1.PodStatus{Conditions: item.Status.Conditions, ContainerStatuses: item.Status.ContainerStatuses, InitContainerStatuses: item.Status.InitContainerStatuses},
		})
	}
	return pods
}

func trimmed(containers []corev1.Container) (kept []corev1.Container) {
	for _, c := range containers {
		kept = append(kept, corev1.Container{Name: c.Name, Image: c.Image, Resources: c.Resources, RestartPolicy: c.RestartPolicy})
	}
	return kept
}
