package detectors

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

var _ = register(Detector{
	Cause: EtcdCPUStarved,
	Page: Page{
		Title:      "etcd is short of CPU",
		What:       "etcd must answer heartbeats within 100 ms. When a CPU limit throttles it, other processes crowd it out or the hypervisor steals its time, requests and heartbeats come late although the disk is fast.",
		LookAlikes: "etcd's warnings are the same as for a slow disk, and even its own sync metric rises, because the thread that times the sync waits for a CPU. A fast sync probe beside throttling, a long run queue or steal time tells them apart.",
		Fix:        "Remove any CPU limit from etcd, move workloads off the node, or give the machine more dedicated cores.",
	},
	Explains: brokenEtcd,
	Hides:    []Cause{EtcdQuorumLost, EtcdSlowNetwork},
	Check: onNode(etcdNode, Inspects, "etcd is short of CPU if r stays above the number of cores, id is near 0, st is above 10, or nr_throttled is large.",
		`nproc; vmstat 1 5; for p in $(pgrep -x 'etcd|k3s-server'); do grep -hs throttled /sys/fs/cgroup$(sed -n 's/^0:://p' /proc/$p/cgroup)/cpu.stat; done`),
	Local: true,
	Messages: []Message{
		{Name: "throttled", Phrases: []string{"throttling of CPU in namespace"}, Regexp: `(?P<percent>\d+)(?:\.\d+)?% throttling of CPU .* container etcd\b`,
			When: func(f Facts) bool { return f.Int("percent") >= 25 }, Says: "A CPU limit throttles etcd {percent}% of the time"},
		{Name: "control-plane-cpu", Phrases: []string{"Extreme CPU pressure can cause slow serialization"}, With: []Ref{Ref(EtcdSlow)},
			Says: "etcd is slow while the control plane's CPUs are exhausted"},
		{Name: "stalled", Phrases: []string{"soft lockup - CPU", "rcu_sched self-detected stall", "hrtimer: interrupt took", "Housekeeping took longer than"}, Hint: true},
	},
	Fix:    steps(onNode(thisNode, Manual, "See what uses the CPUs. Remove etcd's CPU limit, move the other heavy processes, or add cores.", "top -b -n 1 -o %CPU | head -n 20")),
	OnNode: etcdLacksCPU,
})

// starvingQuota is the CPU limit under which even an idle cluster's etcd is held up.
const starvingQuota = 0.1

// etcdLacksCPU needs more than a busy machine: a quota that etcd runs into, or reads that are all
// slow while its threads spend that time in the run queue.
func etcdLacksCPU(_ *scene, node *cluster.Node) *Finding {
	load := evidence.HostEtcdLoad.Get(node.Host)
	slow := len(load.Reads) == 0 || slices.Min(load.Reads) >= etcdSlowRequest
	for _, limit := range load.Cgroups {
		held := limit.After.Throttled > limit.Before.Throttled
		tiny := limit.CPUs <= starvingQuota && limit.After.Throttled > 0
		often := limit.After.Throttled*4 > limit.After.Periods
		if limit.CPUs == 0 || !tiny && (!held || !slow && !often) {
			continue
		}
		fix := at(node, Manual, "Remove the CPU limit from etcd's pod or container, or from the slice that holds it.", "grep -s . %s/cpu.max %[1]s/cpu.cfs_quota_us", limit.Path)
		if unit := path.Base(limit.Path); strings.HasSuffix(unit, ".service") {
			fix = at(node, Repairs, "Remove the unit's CPU limit. etcd keeps running.",
				"systemctl set-property %s CPUQuota= && if [ -f %s/cpu.max ]; then echo max >%[2]s/cpu.max; elif [ -d %[2]s ]; then echo -1 >%[2]s/cpu.cfs_quota_us; fi", unit, limit.Path)
		}
		return &Finding{
			Summary:  fmt.Sprintf("etcd on %s is limited to %.3g%% of a CPU, and runs into that limit.", node.Name, limit.CPUs*100),
			Evidence: measured(node, limit.Path, "throttled in %d of %d periods, for %s in all", limit.After.Throttled, limit.After.Periods, roughly(limit.After.Time)),
			Fix:      []Step{fix},
		}
	}
	// A thread that waits for a disk or a peer is not in the run queue.
	var took time.Duration
	for _, read := range load.Reads {
		took += read
	}
	if !slow || load.Waited < max(took, time.Second) || load.Waited < 30*load.Ran {
		return nil
	}
	return &Finding{
		Summary:  fmt.Sprintf("etcd on %s waits for a CPU: other programs take them all.", node.Name),
		Evidence: measured(node, "scheduler statistics", "during three health checks etcd ran for %s, and queued for %s", inMilliseconds(load.Ran), inMilliseconds(load.Waited)),
		Fix:      []Step{at(node, Manual, "See what uses the CPUs. Move that elsewhere, raise etcd's CPU weight, or add cores.", "top -b -n 1 -o %CPU | head -n 20")},
	}
}
