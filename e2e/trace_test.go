//go:build linux

package e2e_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"syscall"
	"time"

	"github.com/falterlab/falter/harness"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// hostState is what a lab must leave as it found it. Processes count by their users, which only nodes have.
const hostState = `cat /proc/self/mountinfo /proc/swaps; cut -d' ' -f1 /proc/modules; losetup --list
find /sys/fs/cgroup -maxdepth 2 -name 'falter-*' ! -name 'falter-docker.*'; ls -A "$FALTER_STATE_DIR"
ps -eo uid=,stat=,comm= | awk '$1 >= 1878982656 && $2 !~ /Z/'
ip -o link; ip route; nft --stateless list ruleset
grep -rs . /proc/sys/vm/overcommit_memory /proc/sys/vm/panic_on_oom /proc/sys/kernel/panic* /proc/sys/kernel/keys /proc/sys/fs/inotify /proc/sys/net/ipv4/ip_forward`

var _ = Describe("a run that is stopped", Label("trace"), Serial, func() {
	random := rand.New(rand.NewPCG(7, 11))
	state := func() string {
		output, _ := exec.Command("sh", "-c", hostState).Output() // a tool that is absent is so both times
		return string(output)
	}
	for i, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL, syscall.SIGKILL, syscall.SIGKILL, syscall.SIGKILL, syscall.SIGKILL} {
		// Most of what can be left is made in the first second.
		moment := time.Duration(random.Int64N(int64(200*time.Millisecond) << (5 - i)))
		It(fmt.Sprintf("leaves nothing when it is %s after %s", signal, moment.Round(time.Millisecond)), func(ctx SpecContext) {
			GinkgoT().Setenv("FALTER_STATE_DIR", GinkgoT().TempDir())
			before := state()
			run := exec.CommandContext(ctx, falter, "run", "etcd-slow-disk", "port-blocked")
			Expect(run.Start()).To(Succeed())
			time.AfterFunc(moment, func() { _ = run.Process.Signal(signal) })
			Expect(run.Wait()).NotTo(Succeed())
			if signal == syscall.SIGINT {
				Expect(state()).To(Equal(before))
			}
			Eventually(state).WithTimeout(30 * time.Second).WithPolling(100 * time.Millisecond).Should(Equal(before))
		})
	}

	It("is swept without a lab that is in use", func(ctx SpecContext) {
		GinkgoT().Setenv("FALTER_STATE_DIR", GinkgoT().TempDir())
		Expect(runFalter(ctx, "up", "healthy", "--bare", "--name", "kept")).To(ContainSubstring("stands"))
		DeferCleanup(func() { _, _ = runFalter(context.Background(), "down", "--all") })
		inUse := up(ctx, harness.Options{}, named("healthy"), true)
		Expect(runFalter(ctx, "shell", "kept", "cp1", "--", "hostname")).To(Equal("cp1\n"))
		Expect(runFalter(ctx, "down", "--all")).To(Equal("Removed lab kept\n"))
		Expect(inUse.Node("cp1").Run(ctx, "hostname")).To(Equal("cp1\n"))
	})
})
