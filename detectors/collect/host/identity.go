package host

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/falterlab/falter/detectors/evidence"
)

var _ = register(probe{
	name: "identity",
	script: `
show /proc/sys/kernel/hostname /proc/sys/kernel/osrelease /proc/uptime /etc/os-release
section operator; echo "$operator"
section installed
for program in kubelet kubeadm k3s rke2 containerd crio docker etcdctl; do have $program && echo $program; done`,
	parse: func(g *gathered, out output) error {
		seconds, _, _ := strings.Cut(out.section("/proc/uptime").trimmed(), " ")
		operator, _ := netip.ParseAddr(out.section("operator").trimmed())
		evidence.HostIdentity.Set(&g.Host, evidence.System{
			Hostname:  out.section("/proc/sys/kernel/hostname").trimmed(),
			OS:        out.section("/etc/os-release").pairs("=")["PRETTY_NAME"],
			Kernel:    out.section("/proc/sys/kernel/osrelease").trimmed(),
			Uptime:    parseSeconds(seconds),
			Operator:  operator.Unmap(),
			Installed: slices.Collect(out.section("installed").lines()),
		})
		return nil
	},
})

// parseSeconds returns 0 for what is not a number.
func parseSeconds(text string) time.Duration {
	seconds, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return 0
	}
	return time.Duration(seconds * float64(time.Second))
}
