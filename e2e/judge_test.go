//go:build linux

package e2e_test

import (
	"path/filepath"

	"github.com/falterlab/falter/harness"
	"github.com/falterlab/falter/harness/matchers"
	"github.com/falterlab/falter/report"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// noSSH is sshd-down, made with the script fault.
const noSSH = `
name: no-ssh
stalls: [ssh]
faults:
  - when: before-join
    script: {node: worker1, inject: systemctl stop ssh, prove: "! systemctl is-active ssh", lift: systemctl start ssh}
`

var _ = Describe("the judge", Label("judge"), func() {
	run := func(ctx SpecContext, text string) report.Result {
		return newHarness(harness.Options{EvidenceDir: GinkgoT().TempDir()}).Run(ctx, written(text))
	}

	It("passes a script fault that is named and mended", func(ctx SpecContext) {
		result := run(ctx, noSSH+"expect: {findings: [{cause: sshd-down, node: worker1}]}")
		Expect(result).To(matchers.HavePassed())
		Expect(result.Findings[0].FixedBy).To(Equal(report.ByCommand))
	})

	It("fails a wrong expectation, and keeps the evidence", func(ctx SpecContext) {
		result := run(ctx, noSSH+"expect: {findings: [{cause: port-blocked, node: worker1}]}")
		Expect(result).To(matchers.HaveFailedWith("missing: port-blocked on worker1"))
		Expect(filepath.Join(result.EvidenceDir, "bundle.tar.gz")).To(BeARegularFile())
		Expect(matchers.HavePassed().FailureMessage(result)).To(And(
			ContainSubstring("expected: port-blocked on worker1"), ContainSubstring("sshd-down on worker1"), ContainSubstring(result.EvidenceDir)))
	})

	It("fails an extra finding", func(ctx SpecContext) {
		Expect(run(ctx, noSSH+`  - when: before-join
    blockPort: {node: worker2, port: 22, action: drop}
cluster: {workers: 2}
expect: {findings: [{cause: sshd-down, node: worker1}]}`)).To(matchers.HaveFailedWith("extra: port-blocked on worker2"))
	})

	It("fails a fault that does not bite", func(ctx SpecContext) {
		Expect(run(ctx, `
name: harmless
faults:
  - when: before-init
    script: {node: worker1, inject: "true", prove: "! systemctl is-active ssh", lift: "true"}
expect: {findings: [{cause: sshd-down, node: worker1}]}`)).To(matchers.HaveFailedWith("does not bite"))
	})

	It("fails a fix that does not heal", func(ctx SpecContext) {
		Expect(run(ctx, `
name: beyond-repair
stalls: [ssh]
faults:
  - when: before-join
    script:
      node: worker1
      inject: systemctl stop ssh; mv /usr/sbin/sshd /root/sshd; cp /bin/false /usr/sbin/sshd
      prove: "! systemctl is-active ssh"
      lift: mv /root/sshd /usr/sbin/sshd
expect: {findings: [{cause: sshd-down, node: worker1}]}`)).To(matchers.HaveFailedWith("the fix did not heal"))
	})
})
