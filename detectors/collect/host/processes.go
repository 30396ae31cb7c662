package host

import (
	"fmt"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

var _ = register(probe{
	name:      "processes",
	needsRoot: true,
	followUp: func(node *cluster.Node, _ *cluster.Cluster) string {
		var pids []int
		for _, program := range evidence.HostPrograms.Get(node.Host) {
			pids = append(pids, program.PID)
		}
		for _, listener := range evidence.HostListeners.Get(node.Host) {
			if cluster.PortOwners[listener.Address.Port()] != nil {
				pids = append(pids, listener.PID)
			}
		}
		slices.Sort(pids)
		return "for pid in " + strings.Trim(fmt.Sprint(slices.Compact(pids)), "[]") + `; do
	[ -d /proc/$pid ] || continue
	section $pid
	set -- /proc/$pid/fd/*; echo "files $#"
	sed -nE 's/^State:[[:space:]]*(.).*/state \1/p; s/^Max open files +([0-9]+).*/limit \1/p; s,^[0-9]+:(name=systemd)?:/system.slice/(.*/)?([^/]+\.service)$,unit \3,p' \
		/proc/$pid/status /proc/$pid/limits /proc/$pid/cgroup
done`
	},
	parse: func(g *gathered, out output) error {
		processes := map[int]evidence.Process{}
		for pid, body := range out.sections() {
			facts := body.pairs(" ")
			processes[parseInt(pid)] = evidence.Process{Unit: facts["unit"], Frozen: facts["state"] == "T", OpenFiles: parseInt(facts["files"]), MaxFiles: parseInt(facts["limit"])}
		}
		evidence.HostProcesses.Set(&g.Host, processes)
		return nil
	},
})

var _ = register(probe{
	name:      "usage",
	needsRoot: true,
	script: `
set -- $(within 2 find /proc/[0-9]*/fd -user 0 -lname anon_inode:inotify | sed 's,/fd/,/fdinfo/,')
echo "instances $#"
echo "watches $(within 2 cat /dev/null "$@" | grep -c '^inotify ')"
read -r _ _ _ threads _ </proc/loadavg; echo "threads ${threads#*/}"`,
	parse: func(g *gathered, out output) error {
		used := out.pairs(" ")
		evidence.HostUsage.Set(&g.Host, evidence.Usage{
			InotifyInstances: parseInt64(used["instances"]), InotifyWatches: parseInt64(used["watches"]), Threads: parseInt64(used["threads"]),
		})
		return nil
	},
})
