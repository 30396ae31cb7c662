package provision

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/falterlab/falter/harness/internal/wait"
	"github.com/falterlab/falter/harness/nodeimage"
	"github.com/falterlab/falter/internal/kubeapi"
)

const pods = "/api/v1/namespaces/default/pods"

func (p *provisioner) awaitNodes(ctx context.Context) error {
	nodes := slices.Clone(p.Nodes)
	for _, name := range p.Managed {
		nodes = append(nodes, Node{Name: name})
	}
	if err := p.awaitReady(ctx, nodes, p.limit(ForNodes)+wait.Scaled(3*time.Second)*time.Duration(len(p.Managed))); err != nil {
		return err
	}
	p.infof("All %d nodes are Ready", len(nodes))
	return nil
}

func (p *provisioner) awaitReady(ctx context.Context, nodes []Node, limit time.Duration) error {
	api, err := p.api(ctx)
	if err != nil {
		return err
	}
	err = within(ctx, limit, func(ctx context.Context) error {
		var registered corev1.NodeList
		if err := api.Get(ctx, "/api/v1/nodes", &registered); err != nil {
			return err
		}
		if len(registered.Items) < len(nodes) {
			return fmt.Errorf("only %d nodes out of %d have registered", len(registered.Items), len(nodes))
		}
		var problems []error
		for _, node := range registered.Items {
			problems = append(problems, p.notReady(node))
		}
		return errors.Join(problems...)
	})
	if err != nil {
		return fmt.Errorf("timed out waiting for the nodes: %w", err)
	}
	return nil
}

func (p Plan) notReady(node corev1.Node) error {
	i := slices.IndexFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady })
	if i < 0 {
		return fmt.Errorf("node %s is NotReady", node.Name)
	}
	if ready := node.Status.Conditions[i]; ready.Status != corev1.ConditionTrue {
		return fmt.Errorf("node %s is NotReady: %s", node.Name, ready.Message)
	} else if ready.LastHeartbeatTime.Time.Before(p.Started.Truncate(time.Second)) {
		return fmt.Errorf("node %s is NotReady: its kubelet has not reported", node.Name)
	}
	return nil
}

// runPod has the scheduler place a new pod, and reads its log through the node's kubelet.
func (p *provisioner) runPod(ctx context.Context) error {
	api, err := p.api(ctx)
	if err != nil {
		return err
	}
	pod := p.testPod()
	err = within(ctx, p.limit(ForPod), func(ctx context.Context) error {
		if pod.Name == "" {
			if err := api.Delete(ctx, pods+"?labelSelector=app%3Dhello"); err != nil { // an earlier attempt's
				return err
			}
			if err := api.Create(ctx, pods, pod); err != nil {
				return err
			}
		}
		return podWorks(ctx, api, pod)
	})
	if err != nil {
		return fmt.Errorf("timed out waiting for the test pod: %w", err)
	}
	p.infof("Pod %s is Running on %s", pod.Name, pod.Spec.NodeName)
	p.infof("Finished building Kubernetes cluster successfully")
	return nil
}

func (p Plan) testPod() *corev1.Pod {
	pod := &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{GenerateName: "hello-", Labels: map[string]string{"app": "hello"}},
		Spec: corev1.PodSpec{
			Containers: []corev1.Container{{
				Name: "hello", Image: nodeimage.BusyboxImage, Command: []string{"sh", "-c", "echo hello; exec sleep 2147483647"},
			}},
			DNSPolicy:                     corev1.DNSDefault,
			AutomountServiceAccountToken:  new(false),
			TerminationGracePeriodSeconds: new(int64(0)),
		},
	}
	if len(p.with(Worker)) == 0 {
		pod.Spec.Tolerations = []corev1.Toleration{{Key: "node-role.kubernetes.io/control-plane", Operator: corev1.TolerationOpExists}}
	}
	return pod
}

// podWorks refreshes pod, and says why it does not work yet.
func podWorks(ctx context.Context, api kubeapi.Client, pod *corev1.Pod) error {
	var current corev1.Pod
	if err := api.Get(ctx, pods+"/"+pod.Name, &current); err != nil {
		return err
	}
	*pod = current
	if pod.Status.Phase != corev1.PodRunning {
		return fmt.Errorf("pod %s is %s%s", pod.Name, pod.Status.Phase, podTrouble(pod.Status))
	}
	log, err := api.Raw(ctx, pods+"/"+pod.Name+"/log")
	if err == nil && !strings.Contains(string(log), "hello") {
		return fmt.Errorf("pod %s has printed nothing", pod.Name)
	}
	return err
}

func podTrouble(status corev1.PodStatus) string {
	for _, container := range status.ContainerStatuses {
		if waiting := container.State.Waiting; waiting != nil {
			return strings.TrimSuffix(": "+waiting.Reason+": "+waiting.Message, ": ")
		}
	}
	for _, condition := range status.Conditions {
		if condition.Status == corev1.ConditionFalse && condition.Message != "" {
			return ": " + condition.Message
		}
	}
	return ""
}

// reportPending shows the pods that the scheduler has turned down, as a user would see them.
func (p *provisioner) reportPending(ctx context.Context) error {
	api, err := p.api(ctx)
	if err != nil {
		return err
	}
	var pending corev1.PodList
	if err := api.Get(ctx, pods+"?fieldSelector=status.phase=Pending,spec.nodeName=", &pending); err != nil {
		return err
	}
	for _, pod := range pending.Items {
		p.log.Printf("[WARN] pod/%s is Pending%s", pod.Name, podTrouble(pod.Status))
	}
	return nil
}
