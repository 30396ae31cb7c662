package host

import (
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
)

var _ = register(probe{
	name: "machine",
	script: `
section cpus; nproc || getconf _NPROCESSORS_ONLN
show /proc/meminfo /proc/swaps /proc/cgroups /sys/fs/cgroup/cgroup.controllers /sys/fs/selinux/enforce
section sysctls
cd /proc/sys && grep -s '' net/ipv4/ip_forward net/bridge/bridge-nf-call-iptables fs/inotify/max_user_* user/max_inotify_* \
	fs/file-max fs/file-nr kernel/pid_max kernel/threads-max net/netfilter/nf_conntrack_max net/netfilter/nf_conntrack_count
section lacks
for program in iptables mount; do have $program || echo $program; done
grep -qw overlay /proc/filesystems || modprobe -nq overlay || echo overlay`,
	parse: func(g *gathered, out output) error {
		memory, _, _ := strings.Cut(out.section("/proc/meminfo").pairs(":")["MemTotal"], " ")
		machine := evidence.Machinery{
			CPUs:             parseInt(out.section("cpus").trimmed()),
			MemoryBytes:      parseInt64(memory) << 10,
			Sysctls:          map[string]int64{},
			Controllers:      strings.Fields(string(out.section("/sys/fs/cgroup/cgroup.controllers"))),
			CgroupV2:         out.section("/sys/fs/cgroup/cgroup.controllers") != "",
			Lacks:            slices.Collect(out.section("lacks").lines()),
			SELinuxEnforcing: out.section("/sys/fs/selinux/enforce").trimmed() == "1",
		}
		for line := range out.section("/proc/swaps").lines() {
			if area := strings.Fields(line)[0]; area != "Filename" {
				machine.Swap = append(machine.Swap, area)
			}
		}
		for line := range out.section("/proc/cgroups").lines() {
			if words := strings.Fields(line); !machine.CgroupV2 && len(words) == 4 && words[3] == "1" {
				machine.Controllers = append(machine.Controllers, words[0])
			}
		}
		for file, value := range out.section("sysctls").pairs(":") {
			first, _, _ := strings.Cut(value, "\t")
			machine.Sysctls[strings.ReplaceAll(file, "/", ".")] = parseInt64(first)
		}
		evidence.HostMachine.Set(&g.Host, machine)
		return nil
	},
})
