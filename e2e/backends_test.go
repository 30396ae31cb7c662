//go:build linux

package e2e_test

import (
	"github.com/falterlab/falter/harness"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var firstFive = []string{"healthy", "etcd-slow-disk", "port-blocked", "iam-disabled", "sshd-down"}

// The kind backend starts privileged containers, so only `make e2e-vm` runs it.
var _ = Describe("the docker backend", Label("docker"), func() {
	for _, name := range firstFive {
		It(name, func(ctx SpecContext) { mustPass(newHarness(harness.Options{Backend: "docker"}).Run(ctx, named(name))) })
	}

	It("gives a node's root no say over the host", func(ctx SpecContext) {
		expectNoPowerOverHost(ctx, up(ctx, harness.Options{Backend: "docker"}, named("healthy"), true))
	})
})

var _ = Describe("the sandbox backend", Label("sandbox"), func() {
	It("gives a node's root no say over the host", func(ctx SpecContext) {
		expectNoPowerOverHost(ctx, up(ctx, harness.Options{}, named("healthy"), true))
	})
})

// expectNoPowerOverHost asks what the node may do, and tries nothing that would matter if it could.
func expectNoPowerOverHost(ctx SpecContext, lab *harness.Lab) {
	GinkgoHelper()
	Expect(lab.Node("worker1").Run(ctx, `cat /proc/self/uid_map`)).To(MatchRegexp(`^\s*0\s+[1-9]\d+\s+65536\s*$`))
	Expect(lab.Node("worker1").Run(ctx, `for file in /proc/sys/vm/swappiness /proc/sys/kernel/core_pattern /proc/sysrq-trigger /usr/local/bin/falter; do
	[ ! -w $file ] || echo $file; done; find /dev -type b`)).To(BeEmpty())
}
