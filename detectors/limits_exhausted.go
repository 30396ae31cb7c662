package detectors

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
	Fix: steps(onNode(thisNode, Manual, "See which limit is reached and who uses the threads. Raise that limit, or stop the process that leaks.", "sysctl kernel.pid_max kernel.threads-max; systemctl show -p TasksMax -p TasksCurrent kubelet containerd; ps -eo nlwp,pid,comm --sort=-nlwp | head")),
})
