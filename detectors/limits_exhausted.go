package detectors

import (
	"cmp"
	"fmt"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

var inotifyFix = steps(onNode(thisNode, Repairs, "Raise the inotify limits, now and for later boots. For nodes that are containers, as in kind, run this on their host.",
	`printf 'fs.inotify.max_user_%s\n' 'watches = 1048576' 'instances = 8192' >/etc/sysctl.d/99-inotify.conf && sysctl -p /etc/sysctl.d/99-inotify.conf`))

var _ = register(Detector{
	Cause: LimitsExhausted,
	Page: Page{
		Title:      "The node has run out of inotify watches, open files or process ids",
		What:       "The kubelet, the runtime and systemd each need inotify instances, file descriptors and threads. The defaults suit a desktop, and nodes that are containers share their host's.",
		LookAlikes: "inotify reports its limits as `too many open files` and `no space left on device`, though neither `ulimit -n` nor the disk has anything to do with it.",
		Fix:        "Raise `fs.inotify.max_user_instances` and `max_user_watches`, the unit's `LimitNOFILE` or `TasksMax`, or `kernel.pid_max`, whichever the message is about. If use keeps growing, find the process that leaks.",
	},
	Explains:  brokenNode,
	Hides:     []Cause{RuntimeDown, CNIMissing, CgroupMisconfigured},
	Check:     onNode(failingNode, Inspects, "The count of inotify instances, the last line, must be well under max_user_instances.", "sysctl fs.inotify fs.file-nr kernel.pid_max; find /proc/[0-9]*/fd -lname anon_inode:inotify 2>/dev/null | wc -l"),
	Local:     true,
	ClearedBy: []Ref{kubeadmJoined, clusterBuilt, serverUp},
	Messages: []Message{
		{Name: "inotify", Phrases: []string{"too many open files", "no space left on device", "inotify watch limit reached", "inotify instance limit reached", "number of file watchers reached"}, Regexp: `(?i)inotify|watch|fsnotify|cAdvisor|manager object`,
			Says: "The node has used up its inotify instances or watches", Fix: inotifyFix},
		{Name: "files", Phrases: []string{"too many open files", "VFS: file-max limit"}, Unless: `(?i)inotify|watch|fsnotify|cAdvisor|manager object`, Says: "A process may open no more files or inotify instances",
			Fix: func(f Facts) []Step {
				return append(inotifyFix(f), f.Step(onNode(thisNode, Manual, "If that does not help, raise LimitNOFILE in the failing unit, or fs.file-max.", "sysctl fs.file-nr; systemctl show -p LimitNOFILE kubelet containerd")))
			}},
		{Name: "processes", Phrases: []string{"failed to create new OS thread", "pthread_create failed: Resource temporarily", "fork rejected by pids controller", "fork: retry: ", "NodeHasInsufficientPID", "KubeletHasInsufficientPID", "low on resource: pids", "fork: Resource temporarily unavailable"}, Says: "No more processes or threads can be started"},
		{Name: "fork", Phrases: []string{"resource temporarily unavailable"}, Regexp: `fork/exec \S+ resource temporarily`, Says: "No more processes or threads can be started"},
		{Name: "keys", Phrases: []string{"session key: disk quota exceeded", "session keyring: disk quota exceeded"}, Says: "The kernel's keyring is full, and each container needs a key",
			Fix: steps(onNode(thisNode, Repairs, "Raise the limit; for a node that is a container, on its host.", "sysctl -w kernel.keys.maxkeys=20000 kernel.keys.maxbytes=400000"))},
	},
	Fix:    steps(onNode(thisNode, Manual, "See which limit is reached and who uses the threads. Raise that limit, or stop the process that leaks.", "sysctl kernel.pid_max kernel.threads-max; systemctl show -p TasksMax -p TasksCurrent kubelet containerd; ps -eo nlwp,pid,comm --sort=-nlwp | head")),
	OnNode: limitReached,
})

// The fewest of each that a node's services get by with.
const (
	fewestInotify = 4
	fewestFiles   = 128
	fewestTasks   = 32
)

func limitReached(b *scene, node *cluster.Node) *Finding {
	if !node.NeedsAPI && !node.Etcd {
		return nil
	}
	return cmp.Or(unitLimitReached(node), kernelLimitReached(b, node))
}

func kernelLimitReached(b *scene, node *cluster.Node) *Finding {
	sysctls := evidence.HostMachine.Get(node.Host).Sysctls
	usage, counted := evidence.HostUsage.Of(node.Host)
	for _, table := range []struct {
		what, limit         string
		used, spare, raised int64
	}{
		{"inotify instances", "fs.inotify.max_user_instances", usage.InotifyInstances, fewestInotify, 8192},
		{"inotify instances", "user.max_inotify_instances", usage.InotifyInstances, fewestInotify, 8192},
		{"inotify watches", "fs.inotify.max_user_watches", usage.InotifyWatches, 64, 1 << 20},
		{"inotify watches", "user.max_inotify_watches", usage.InotifyWatches, 64, 1 << 20},
		{"open files", "fs.file-max", sysctls["fs.file-nr"], fewestFiles, 1 << 21},
		{"process ids", "kernel.pid_max", usage.Threads, fewestTasks, 1 << 22},
		{"threads", "kernel.threads-max", usage.Threads, fewestTasks, 1 << 20},
		{"tracked connections", "net.netfilter.nf_conntrack_max", sysctls["net.netfilter.nf_conntrack_count"], 16, 1 << 20},
	} {
		limit, has := sysctls[table.limit]
		// A kubelet that has failed holds none of what it would need.
		if table.what == "inotify watches" && b.loggedOn(node, LimitsExhausted) != nil && !b.well(node) {
			table.spare = 2048
		}
		if !has || !counted || table.used+table.spare <= limit || limit == 0 && table.what == "tracked connections" {
			continue
		}
		return &Finding{
			Summary:  fmt.Sprintf("%s has run out of %s: %d are in use, and %s is %d.", node.Name, table.what, table.used, table.limit, limit),
			Evidence: measured(node, "sysctl", "%s = %d", table.limit, limit),
			Fix:      []Step{setSysctl(node, table.limit, max(table.raised, 2*limit)), at(node, Repairs, "Have the kubelet start again with it.", restartIfRunning+" || :")},
		}
	}
	return nil
}

func unitLimitReached(node *cluster.Node) *Finding {
	units := evidence.HostUnits.Get(node.Host)
	for _, name := range []string{"containerd", "crio", "docker", "etcd", "kube-apiserver", "kubelet", "k3s", "k3s-agent", "rke2-server", "rke2-agent"} {
		unit := units[name+".service"]
		program, _ := evidence.HostPrograms.Get(node.Host).Find(name)
		process := evidence.HostProcesses.Get(node.Host)[program.PID]
		var state, setting string
		switch {
		case !unit.Wanted():
			continue
		case unit.MaxTasks > 0 && (unit.MaxTasks < fewestTasks || unit.Tasks >= unit.MaxTasks-1):
			state, setting = fmt.Sprintf("may have %d threads and processes, and has %d", unit.MaxTasks, unit.Tasks), "TasksMax=infinity"
		case process.MaxFiles > 0 && (process.MaxFiles < fewestFiles || process.OpenFiles*100 >= process.MaxFiles*98):
			state, setting = fmt.Sprintf("may have %d open files, and has %d", process.MaxFiles, process.OpenFiles), "LimitNOFILE=1048576"
		case program.PID == 0 && unit.MaxFiles > 0 && unit.MaxFiles < fewestFiles:
			state, setting = fmt.Sprintf("may have only %d open files", unit.MaxFiles), "LimitNOFILE=1048576"
		default:
			continue
		}
		return &Finding{
			Summary:  fmt.Sprintf("%s on %s %s.", name, node.Name, state),
			Evidence: measured(node, "systemctl show "+name, "%s", state),
			Fix:      []Step{overrideUnit(node, "Raise the unit's limit, and restart it.", name, "limits", setting)},
		}
	}
	return nil
}

// overrideUnit is the step that gives a service a setting which outranks its others, and restarts it.
func overrideUnit(node *cluster.Node, why, unit, name, setting string) Step {
	folder := "/etc/systemd/system/" + unit + ".service.d"
	return at(node, Repairs, why, `mkdir -p %s && printf '[Service]\n%%s\n' %s >%s && systemctl daemon-reload && systemctl reset-failed %s && systemctl restart %[4]s`,
		folder, setting, folder+"/zz-"+name+".conf", unit)
}
