//go:build linux

package e2e_test

import (
	"slices"

	"github.com/falterlab/falter/harness"
	"github.com/falterlab/falter/harness/matchers"
	"github.com/falterlab/falter/report"
	"github.com/falterlab/falter/scenarios"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// everyCommit has a scenario for each symptom, each cloud and each layout.
var everyCommit = []string{
	"healthy", "healthy-static-pods", "etcd-slow-disk", "port-blocked", "iam-disabled", "sshd-down", "capacity-unavailable",
	"etcd-db-full", "swap-enabled", "cni-missing", "pod-too-large", "cloud-init-not-run-vsphere",
}

var _ = Describe("the catalogue", Label("catalogue"), func() {
	all, err := scenarios.Select()
	Expect(err).NotTo(HaveOccurred())
	for _, s := range all {
		labels := Labels{s.Name, string(s.Fidelity)}
		for _, cause := range s.Expect.Causes() {
			labels = append(labels, "cause:"+string(cause))
		}
		if s.Replay == nil && !slices.Contains(everyCommit, s.Name) {
			labels = append(labels, extended)
		}
		It(s.Name, labels, func(ctx SpecContext) {
			mustPass(newHarness(harness.Options{}).Run(ctx, s))
		})
	}

	It("has every scenario that make test asks for", func() {
		Expect(scenarios.Names()).To(ContainElements(everyCommit))
	})
})

func mustPass(result report.Result) {
	GinkgoHelper()
	if result.Status == report.Skipped {
		Skip(result.Reason)
	}
	Expect(result).To(matchers.HavePassed())
}
