package faults

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"

	"github.com/falterlab/falter/harness/nodeimage"
)

var _ = register("pendingPod", "A pod that the scheduler turns down.", func() Fault { return &PendingPod{} })

// PendingPod creates a real pod, for the real scheduler to reject.
type PendingPod struct {
	Name         string            `json:"name" jsonschema:"required,format=name"`
	CPU          string            `json:"cpu" jsonschema_description:"Its container's request, such as 1500m."`
	InitCPU      string            `json:"initCPU" jsonschema_description:"The request of an init container."`
	Memory       string            `json:"memory"`
	NodeSelector map[string]string `json:"nodeSelector"`
}

// Inject implements Fault.
func (p PendingPod) Inject(ctx context.Context, lab Lab) error {
	type object = map[string]any
	container := func(name, cpu string) []object {
		requests := object{"cpu": cmp.Or(cpu, "0"), "memory": cmp.Or(p.Memory, "0")}
		return []object{{"name": name, "image": nodeimage.PauseImage, "resources": object{"requests": requests}}}
	}
	spec := object{"containers": container("main", p.CPU), "nodeSelector": p.NodeSelector, "terminationGracePeriodSeconds": 0}
	if p.InitCPU != "" {
		spec["initContainers"] = container("prepare", p.InitCPU)
	}
	manifest, err := json.Marshal(object{"apiVersion": "v1", "kind": "Pod", "metadata": object{"name": p.Name}, "spec": spec})
	if err == nil {
		_, err = lab.Node(Operator).RunWithInput(ctx, bytes.NewReader(manifest), "kubectl create --validate=false --filename -")
	}
	return err
}

// Prove waits for the scheduler's verdict.
func (p PendingPod) Prove(ctx context.Context, lab Lab) error {
	return run(ctx, lab.Node(Operator), `kubectl wait --timeout 1h --for condition=PodScheduled=false "pod/$1"`, p.Name)
}

// Lift implements Fault.
func (p PendingPod) Lift(ctx context.Context, lab Lab) error {
	return run(ctx, lab.Node(Operator), `kubectl delete --ignore-not-found --wait=false "pod/$1"`, p.Name)
}
