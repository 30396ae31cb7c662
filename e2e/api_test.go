//go:build linux

package e2e_test

import (
	"github.com/falterlab/falter/harness"
	"github.com/falterlab/falter/harness/faults"
	"github.com/falterlab/falter/harness/matchers"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// This is how another project's suite uses the harness. docs/library.md shows it.
var _ = Describe("a lab of your own", Label("api"), func() {
	It("names a fault that goes in later, and mends it", func(ctx SpecContext) {
		lab, err := newHarness(harness.Options{}).Up(ctx, named("healthy"), harness.UpOptions{})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(lab.Down)
		Expect(lab.Diagnose(ctx)).To(matchers.BeSilent())

		Expect(lab.Inject(ctx, &faults.StopService{Node: "worker1", Unit: "ssh", How: "mask"})).To(Succeed())
		diagnosis, err := lab.Diagnose(ctx)
		Expect(err).NotTo(HaveOccurred())
		Expect(diagnosis).To(matchers.HaveOnlyFinding("sshd-down", "worker1"))

		Expect(lab.Fix(ctx, diagnosis.Findings[0])).To(Succeed())
		Expect(lab.Recover(ctx)).To(Succeed())
		Expect(lab.Diagnose(ctx)).To(matchers.BeSilent())
	})
})
