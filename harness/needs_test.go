package harness

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/falterlab/falter/scenarios"
)

func TestWhatAKernelLacksIsNamedBeforeAnythingIsBuilt(t *testing.T) {
	g, stock := NewWithT(t), kernel{inotify: 128, drivers: []string{"tun"}}
	lacks := func(k kernel, name string) error {
		s, err := scenarios.Named(name)
		g.Expect(err).NotTo(HaveOccurred())
		return k.lacks(s)
	}
	g.Expect(lacks(stock, "etcd-slow-network")).To(Succeed())
	g.Expect(lacks(stock, "etcd-slow-disk")).To(MatchError(ContainSubstring("modprobe fuse")))
	g.Expect(lacks(stock, "quota-exceeded")).To(MatchError(ContainSubstring("this host allows 128")))
	g.Expect(lacks(kernel{inotify: 1024}, "quota-exceeded")).To(Succeed())
}
