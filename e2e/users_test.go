//go:build linux

package e2e_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/falterlab/falter/harness"
	"github.com/falterlab/falter/harness/faults"
	"github.com/falterlab/falter/harness/matchers"
	"github.com/falterlab/falter/harness/nodeimage"
	"github.com/falterlab/falter/report"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func runFalter(ctx context.Context, args ...string) (string, error) {
	output, err := exec.CommandContext(ctx, falter, args...).CombinedOutput()
	return string(output), err
}

var _ = Describe("a maintainer", Label("users"), func() {
	It("has an outside tool judged on a real lab", func(ctx SpecContext) {
		const tool = `$FALTER_OPERATOR ssh -o BatchMode=yes worker1 true && echo '{"findings": []}' || echo '{"findings": [{"cause": "sshd-down", "node": "worker1"}]}'`
		result := newHarness(harness.Options{Detector: tool}).Run(ctx, named("sshd-down"))
		Expect(result).To(matchers.HavePassed())
		Expect(result.Findings[0].FixedBy).To(Equal(report.ByLifting))
	})

	It("runs shards as an Indexed Job, and merges them", func(ctx SpecContext) {
		manifest, err := os.ReadFile("../deploy/job.yaml")
		Expect(err).NotTo(HaveOccurred())
		operator := up(ctx, harness.Options{}, named("healthy"), false).Node(faults.Operator)
		Expect(operator.RunWithInput(ctx, strings.NewReader(strings.Replace(string(manifest), "busybox:1", nodeimage.BusyboxImage, 1)), `
	kubectl create --validate=false --filename -
	kubectl wait --for condition=Complete --timeout 60s job/falter || { kubectl describe pods; exit 1; }
	for pod in $(kubectl get pods --selector job-name=falter --output name); do mkdir -p $pod; kubectl logs $pod >$pod/run.json; done
	falter report pod`)).To(ContainSubstring("2 passed, 0 failed"))
	})
})

var _ = Describe("a contributor", Label("users"), func() {
	It("can follow CONTRIBUTING.md", func(ctx SpecContext) {
		guide, err := os.ReadFile("../CONTRIBUTING.md")
		Expect(err).NotTo(HaveOccurred())
		blocks := regexp.MustCompile("(?s)```sh\n(falter .*?)```").FindAllSubmatch(guide, -1)
		Expect(blocks).NotTo(BeEmpty())
		binary, err := filepath.Abs(falter)
		Expect(err).NotTo(HaveOccurred())
		dir := GinkgoT().TempDir()
		DeferCleanup(func() { _, _ = runFalter(context.Background(), "down", "my-failure") })
		for _, block := range blocks {
			shell := exec.CommandContext(ctx, "sh", "-exc", string(block[1]))
			shell.Dir, shell.Env = dir, append(os.Environ(), "PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH"))
			output, err := shell.CombinedOutput()
			Expect(err).NotTo(HaveOccurred(), string(output))
		}
	})
})

// managementCluster holds the kinds of Rancher and Cluster API, a custom cluster with one etcd machine, and one that works.
const managementCluster = `
crd() { kubectl create --validate=false --filename - <<EOF
{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "$2s.$1"}, "spec": {"group": "$1", "scope": "Namespaced",
 "names": {"plural": "$2s", "kind": "$3"}, "versions": [{"name": "$4", "served": true, "storage": true,
 "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}}
EOF
}
crd provisioning.cattle.io cluster Cluster v1; crd cluster.x-k8s.io cluster Cluster v1beta1; crd cluster.x-k8s.io machine Machine v1beta1
kubectl wait --for condition=Established crd --all
kubectl create --validate=false --filename - <<EOF
apiVersion: provisioning.cattle.io/v1
kind: Cluster
metadata: {name: shop}
spec: {rkeConfig: {}}
status: {conditions: [{type: Ready, status: Unknown, message: "waiting for at least one control plane, etcd, and worker node to be registered"}]}
---
apiVersion: provisioning.cattle.io/v1
kind: Cluster
metadata: {name: local}
status: {ready: true}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Machine
metadata: {name: custom-1, labels: {rke.cattle.io/cluster-name: shop, rke.cattle.io/etcd-role: "true"}}
spec: {clusterName: shop}
status: {addresses: [{type: InternalIP, address: 10.20.0.5}]}
EOF`

var _ = Describe("a Rancher's user", Label("users"), func() {
	It("learns from the management cluster which roles are missing", func(ctx SpecContext) {
		lab := up(ctx, harness.Options{}, written("name: rancher\ncluster: {workers: 0}"), false)
		_, err := lab.Node(faults.Operator).Run(ctx, managementCluster)
		Expect(err).NotTo(HaveOccurred())
		found, err := lab.Diagnose(ctx)
		Expect(err).NotTo(HaveOccurred())
		Expect(found).To(matchers.HaveOnlyFinding("roles-missing", ""))
		Expect(found.Findings[0].Summary).To(ContainSubstring("default/shop has no machine with the role controlplane or worker"))
	})
})
