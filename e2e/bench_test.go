//go:build bench && linux

package e2e_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/falterlab/falter/harness"
	"github.com/falterlab/falter/harness/faults"
	"github.com/falterlab/falter/harness/nodeimage"
	"github.com/falterlab/falter/report"
	"github.com/falterlab/falter/scenarios"
)

// BenchmarkLabs prints falter's times over that of a plain `kubeadm init` and `join` with static pods, on the same backend.
func BenchmarkLabs(b *testing.B) {
	h, err := harness.New(harness.Options{Falter: falter})
	all, listErr := scenarios.Select()
	healthy, namedErr := scenarios.Named("healthy")
	if err := errors.Join(err, listErr, namedErr); err != nil {
		b.Fatal(err)
	}
	// until times a lab from its start to the end of a script on its operator's node.
	until := func(bare bool, script string) float64 {
		start := time.Now()
		lab, err := h.Up(b.Context(), healthy, harness.UpOptions{Bare: bare, UntilReady: true})
		if err != nil {
			b.Fatal(err)
		}
		_, err = lab.Node(faults.Operator).Run(b.Context(), script)
		took := time.Since(start).Seconds()
		if err := errors.Join(err, lab.Down(b.Context())); err != nil {
			b.Fatal(err)
		}
		return took
	}
	until(false, "") // saves the state
	var plain, ours []float64
	for range 5 {
		plain, ours = append(plain, until(true, plainKubeadm)), append(ours, until(false, ""))
	}
	fmt.Printf("\nplain-ready-seconds %.1f\nready-seconds %.1f\nready-speedup %.2f\n", median(plain), median(ours), median(plain)/median(ours))

	start := time.Now()
	var lives []float64
	for _, result := range h.RunAll(b.Context(), all, harness.UsualParallel(), nil) {
		if lives = append(lives, result.Seconds); result.Status != report.Passed {
			b.Errorf("%s: %s", result.Scenario, result.Reason)
		}
	}
	each := time.Since(start).Seconds() / float64(len(all))
	fmt.Printf("scenario-seconds %.1f\nscenario-ratio %.2f\nsuite-seconds-each %.1f\nsuite-ratio %.2f\n", median(lives), median(lives)/median(plain), each, each/median(plain))
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// plainKubeadm takes kind's steps, with kubeadm's defaults but for what a node in a container needs.
const plainKubeadm = `
for node in cp1 worker1; do ssh $node sh -e <<'NODE'
mkdir -p /etc/cni/net.d /etc/kubernetes/patches
echo '{"cniVersion": "1.0.0", "name": "pods", "type": "ptp", "ipam": {"type": "host-local", "subnet": "10.244.0.0/24"}}' >/etc/cni/net.d/10-pods.conf
for name in etcd kube-apiserver kube-controller-manager kube-scheduler; do
	echo "spec: {containers: [{name: $name, volumeMounts: [{name: usr, mountPath: /usr}]}], volumes: [{name: usr, hostPath: {path: /usr}}]}" >/etc/kubernetes/patches/$name.yaml
done
NODE
done
ssh cp1 'cat >kubeadm.yaml && kubeadm init --config kubeadm.yaml --skip-phases preflight,addon' <<CONFIG
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
bootstrapTokens: [{token: abcdef.0123456789abcdef}]
patches: {directory: /etc/kubernetes/patches}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: $(kubeadm version -o short)
imageRepository: ` + nodeimage.Repository + `
etcd: {local: {imageTag: "` + nodeimage.EtcdTag + `"}}
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: [none]
failCgroupV1: false
featureGates: {KubeletInUserNamespace: true}
CONFIG
ssh worker1 kubeadm join cp1:6443 --token abcdef.0123456789abcdef --discovery-token-unsafe-skip-ca-verification --skip-phases preflight
ssh cp1 kubectl --kubeconfig /etc/kubernetes/admin.conf wait --for condition=Ready --timeout 2m node/cp1 node/worker1`
