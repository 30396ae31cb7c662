package detectors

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
	Fix: steps(onNode(thisNode, Manual, "See what uses the CPUs. Remove etcd's CPU limit, move the other heavy processes, or add cores.", "top -b -n 1 -o %CPU | head -n 20")),
})
