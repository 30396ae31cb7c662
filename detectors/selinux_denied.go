package detectors

// clusterProcess matches the programs and SELinux domains of a cluster.
const clusterProcess = `container_\w*t\b|svirt_lxc|spc_t|rke2?_|k3s|kube|etcd|containerd|runc|crio|conmon|docker|flannel|calico|cilium|haproxy`

var _ = register(Detector{
	Cause: SELinuxDenied,
	Page: Page{
		Title:      "SELinux denies an access that the cluster needs",
		What:       "In enforcing mode a container may touch only files with a container's label. Without the distribution's policy package, etcd cannot open its data or certificates, and reports only `permission denied`.",
		LookAlikes: "A denial with `permissive=1` was logged and allowed. `permission denied` with no denial in the audit log is a file's owner or mode.",
		Fix:        "Install `container-selinux` and the distribution's policy (`k3s-selinux`, `rke2-selinux`, `rancher-selinux`), and relabel the folders. `setenforce 0` confirms the cause, but is not a fix.",
	},
	Explains:  brokenEtcd,
	Hides:     []Cause{RuntimeDown, CNIMissing, EtcdQuorumLost},
	Check:     onNode(failingNode, Inspects, "Enforcing, with recent denials for the cluster's programs, is the cause.", "getenforce; ausearch -m avc -ts recent | tail"),
	Local:     true,
	ClearedBy: []Ref{kubeadmJoined, clusterBuilt, serverUp},
	Messages: []Message{
		{Name: "audit", Phrases: []string{"avc: denied"}, Regexp: mayHold(`denied \{ ?(?P<access>[\w ]*\w)`, `comm="(?P<process>[^"]+)"`), Unless: `permissive=1`, With: []Ref{clusterDenied}, Without: []Ref{permissive},
			Says: "SELinux denies {process|a process} the access \"{access|asked for}\""},
		// A program in a container has no path on the host, and is reported as "/".
		{Name: "troubleshoot", Phrases: []string{"SELinux is preventing"}, Regexp: `preventing (?:/ |\S+ from .*(?:` + clusterProcess + `)|\S*(?:` + clusterProcess + `))`, Without: []Ref{permissive},
			Says: "SELinux stops one of the cluster's programs"},
		{Name: "policy", Phrases: []string{"Failed to apply container_runtime_exec_t", "Failed to find the k3s-selinux policy", "failed to set /proc/self/attr/keycreate", "write /proc/self/attr/keycreate", "SELinux policy denies access", "does not recognize SELinux label"}, Unless: `\[WARN`, Says: "SELinux is enforcing, and the policy for containers is missing or too old"},
		{Name: "enabled", Phrases: []string{"SELinux is enabled on this host", "SELinux is enabled for", "Current mode: enforcing"}, Hint: true},
	},
	Fix: steps(onNode(thisNode, Manual, "Install the container policy, and k3s-selinux, rke2-selinux or rancher-selinux to suit. Then relabel, and restart the service.",
		"dnf install -y container-selinux && restorecon -Ri /etc/kubernetes /var/lib/etcd /var/lib/rancher /opt/cni")),
})

var permissive = signal(Message{Name: "permissive", Phrases: []string{"Enforcing Mode Permissive", "Current mode: permissive"}})

var clusterDenied = signal(Message{Name: "cluster-denied", Phrases: []string{"avc: denied"}, Regexp: clusterProcess, Unless: `permissive=1`})
