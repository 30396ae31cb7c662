//go:build linux

package e2e_test

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/falterlab/falter/harness"
	"github.com/falterlab/falter/harness/matchers"
	"github.com/falterlab/falter/scenarios"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// alsoBeforeInstall are the scenarios whose faults go in at the join, and would be the same on a bare machine.
var alsoBeforeInstall = []string{
	"port-blocked", "port-blocked-ssh", "port-blocked-kubelet", "etcd-slow-disk", "disk-full-inodes", "stale-state-certificates", "stale-state-services", "port-in-use",
	"route-missing", "route-missing-gateway", "dns-failure", "mtu-mismatch", "proxy-misconfigured", "proxy-misconfigured-kubelet", "duplicate-hostname",
	"runtime-down", "runtime-down-cri-disabled", "swap-enabled", "node-undersized", "limits-exhausted", "healthy-proxy",
}

var _ = Describe("check", Label("check"), func() {
	all, err := scenarios.Select()
	Expect(err).NotTo(HaveOccurred())
	for _, s := range all {
		early := !slices.ContainsFunc(s.Faults, func(f scenarios.Fault) bool { return f.When != scenarios.BeforeBoot && f.When != scenarios.BeforeInit })
		// A wrong user shows only once the provisioner has tried it, and a hypervisor's view only once it has waited.
		if s.Replay != nil || s.Cloud != nil || s.Name == "ssh-key-rejected-user" || !early && !slices.Contains(alsoBeforeInstall, s.Name) {
			continue
		}
		labels := Labels{s.Name, extended}
		if s.Name == "healthy" || s.Name == "port-blocked" {
			labels = labels[:1]
		}
		It("foresees "+s.Name, labels, func(ctx SpecContext) {
			for i := range s.Faults {
				if s.Faults[i].When != scenarios.BeforeBoot {
					s.Faults[i].When = scenarios.BeforeInit
				}
			}
			for i := range s.Expect.Findings {
				s.Expect.Findings[i].Says = ""
			}
			lab := up(ctx, harness.Options{}, s, true)
			found, err := lab.Check(ctx, "kubeadm")
			Expect(err).NotTo(HaveOccurred())
			Expect(harness.Compare(s.Expect, found)).To(Succeed())
			if s.Expect.Silent() {
				// The path MTU cannot be known where a firewall drops pings.
				Expect(found.Checks).To(HaveEach(Or(HaveField("Skipped", BeEmpty()), HaveField("Name", "path MTU"))))
				Expect(lab.Recover(ctx)).To(Succeed(), "a clean check is followed by a good install")
			}
		})
	}

	It("tries a vendor's own UDP port with real packets, and leaves nothing behind", func(ctx SpecContext) {
		profile := filepath.Join(GinkgoT().TempDir(), "vendor.yaml")
		Expect(os.WriteFile(profile, []byte("base: kubeadm\nports: [{port: 9500, protocol: udp, to: [worker], for: storage}]\n"), 0o600)).To(Succeed())
		lab := up(ctx, harness.Options{}, named("healthy"), true)
		Expect(lab.Check(ctx, profile)).To(matchers.BeSilent())

		// This drops packets before any rule that a diagnosis reads, as a security group does.
		_, err := lab.Node("worker1").Run(ctx, `nft 'add table netdev edge; add chain netdev edge in { type filter hook ingress device eth0 priority 0; }; add rule netdev edge in udp dport 9500 drop'`)
		Expect(err).NotTo(HaveOccurred())
		Expect(lab.Check(ctx, profile)).To(matchers.HaveOnlyFinding("port-blocked", "worker1"))
		Eventually(func() (string, error) { return lab.Node("worker1").Run(ctx, `pgrep -l python || true`) }).WithTimeout(5 * time.Second).Should(BeEmpty())
	})
})
