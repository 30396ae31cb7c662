package detectors

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

var _ = register(Detector{
	Cause: CgroupMisconfigured,
	Page: Page{
		Title:      "The node's cgroups do not suit the kubelet",
		What:       "The kubelet and the runtime must use one cgroup driver, the kernel must offer the cpu, cpuset, memory and pids controllers, and both programs must support the cgroup version. Otherwise the kubelet exits, or containers are killed soon after they start.",
		LookAlikes: "A warning that `cgroupfs` is not the recommended driver, or about an optional controller such as hugetlb, is harmless. With containerd a mismatch of drivers often logs nothing but `Pod sandbox changed`.",
		Fix:        "Use the systemd driver in both: `SystemdCgroup = true` for containerd, `cgroupDriver: systemd` for the kubelet. Turn controllers and cgroup v2 on in the kernel's command line.",
	},
	Explains:  brokenNode,
	Hides:     []Cause{RuntimeDown},
	Check:     onNode(failingNode, Inspects, "The kubelet's and the runtime's drivers must agree, and the controllers must include cpuset, cpu, memory and pids.", "grep -s cgroupDriver /var/lib/kubelet/config.yaml; containerd config dump | grep SystemdCgroup; cat /sys/fs/cgroup/cgroup.controllers"),
	Local:     true,
	ClearedBy: nodeStarted,
	Messages: []Message{
		{Name: "drivers", Phrases: []string{"is different from docker"}, Regexp: mayHold(`kubelet cgroup driver: "?(?P<kubelet>\w+)`, `docker cgroup driver: "?(?P<runtime>\w+)`),
			Says: "The kubelet uses the {kubelet|one} cgroup driver, and Docker uses {runtime|another}",
			Fix:  steps(onNode(thisNode, Manual, `Add "exec-opts": ["native.cgroupdriver={kubelet|systemd}"] to /etc/docker/daemon.json, then restart both.`, "systemctl restart docker kubelet"))},
		{Name: "path", Phrases: []string{"expected cgroupsPath to be of format", "did not receive slice as parent", "cgroup-parent for systemd cgroup should be a valid slice", "cgroupfs manager conmon cgroup should be", "systemd support for managing cgroups is not available"}, Says: "The kubelet and the runtime use different cgroup drivers",
			Fix: steps(onNode(thisNode, Manual, "Set the kubelet's cgroupDriver to systemd, and containerd's SystemdCgroup to true; then restart both.", "grep -rsiE 'cgroup_?(driver|manager)|SystemdCgroup' /var/lib/kubelet/config.yaml /etc/containerd /etc/crio"))},
		{Name: "controller", Phrases: []string{"failed to find memory cgroup", "failed to find cpuset cgroup", "failed to find cpu cgroup", "failed to find pids cgroup", "missing required cgroups", "Following Cgroup subsystem not mounted", "memory cgroup is not enabled", "has some missing controllers", "requires setting systemd property", "failed to find subsystem mount for required subsystem"},
			Regexp: `(?i)cgroup|Delegate|subsystem mount`, Unless: `WARNING|optional`, Says: "A cgroup controller that the kubelet needs is off, or is not delegated to it",
			Fix: steps(onNode(thisNode, Manual, "Add `cgroup_enable=cpuset cgroup_enable=memory cgroup_memory=1` to the kernel's command line (cmdline.txt on a Raspberry Pi), and reboot. In a container or a rootless session, delegate the controllers from the host.", "cat /proc/cmdline /sys/fs/cgroup/cgroup.controllers"))},
		{Name: "hierarchy", Phrases: []string{"root container [kubepods", "invalid configuration: cgroup-root", "error setting cgroup config for", "unable to apply cgroup configuration", "failed to initialize top level QOS containers"},
			Regexp: `doesn't exist|no such file|read-only|permission denied|not supported`, Yields: true, Says: "The kubelet or the runtime cannot set up the pods' cgroups"},
		{Name: "verification", Phrases: []string{"CGROUPS_MEMORY: missing", "CGROUPS_CPU: missing", "CGROUPS_CPUSET: missing"}, Yields: true, Says: "The kernel lacks a cgroup controller that the kubelet needs"},
		{Name: "version", Phrases: []string{"not run on a host using cgroup v1", "cgroup v1 support is unsupported", "cgroups v1 support is deprecated", "cgroup mountpoint does not exist", "mountpoint for cpu not found", "mountpoint for devices not found", "Devices cgroup isn't mounted", "cannot find cgroup mount destination", "unhandled cgroup mode", "unified cgroup hierarchy is not supported", "cannot enter cgroupv2", "cgroup namespaces aren't enabled", "Failed to mount cgroup at /sys/fs/cgroup/systemd"},
			Unless: `\b[WI]\d{4} |` + warning, Says: "The host's cgroups are of a version or layout that the kubelet or the runtime does not support",
			Fix: steps(onNode(thisNode, Manual, "This prints cgroup2fs for v2 and tmpfs for v1. New releases need v2, and those before 1.19 need v1: set systemd.unified_cgroup_hierarchy on the kernel's command line, or change the release.", "stat -fc %T /sys/fs/cgroup"))},
		{Name: "warning", Phrases: []string{"[WARNING IsDockerSystemdCheck]", "Pod sandbox changed, it will be killed"}, Hint: true},
		statement("A check found that the cgroups are not as Kubernetes needs them",
			`cgroups?\b`+gap+`\b(?:cpu|cpuset|memory|pids)\b`+gap+`(?:unavailable \(rejected|not (?:enabled|mounted|available)|is (?:disabled|missing))|\b(?:cpu|cpuset|memory|pids) cgroups?`+gap+`(?:not (?:enabled|mounted|available)|is (?:disabled|missing))|`+
				`does not support cgroups? ?v[12]|cgroups? ?v[12] is (?:not supported|required)|cgroup driver`+gap+`(?:mismatch|does not match|differs)`,
			"cgroup controller", "memory cgroup", "cpu cgroup", "cpuset cgroup", "pids cgroup", "cgroup memory", "support cgroup", "cgroup v2 is", "cgroup v1 is", "cgroup driver").unless(`\(warning|swap`),
	},
	Fix:    steps(onNode(thisNode, Manual, "See which controllers are on. Turn the missing ones on in the kernel's command line, and reboot.", "cat /proc/cmdline /proc/cgroups")),
	OnNode: cgroupsDoNotFit,
})

// v1Refused is the first minor release whose kubelet refuses cgroup v1 by default.
const v1Refused = 35

func cgroupsDoNotFit(b *scene, node *cluster.Node) *Finding {
	machine, kubelet := evidence.HostMachine.Get(node.Host), evidence.HostKubelet.Get(node.Host)
	if !node.Kubelet || machine.Controllers == nil {
		return nil
	}
	for _, controller := range []string{"cpu", "cpuset", "memory", "pids"} {
		if !slices.Contains(machine.Controllers, controller) {
			return &Finding{
				Summary:  fmt.Sprintf("The cgroup controller %s is off on %s, and the kubelet needs it.", controller, node.Name),
				Evidence: measured(node, "cgroups", "on: %s", strings.Join(machine.Controllers, " ")),
				Fix:      []Step{at(node, Manual, fmt.Sprintf("Add cgroup_enable=%s to the kernel's command line, take any cgroup_disable out, and reboot.", controller), "cat /proc/cmdline")},
			}
		}
	}
	refuses := minorOf(kubelet.Version) >= v1Refused && !kubelet.Healthy
	if kubelet.Config.FailCgroupV1 != nil {
		refuses = *kubelet.Config.FailCgroupV1
	}
	if flag := node.KubeletFlag("fail-cgroupv1"); flag != "" {
		refuses = flag == "true"
	}
	if refuses && !machine.CgroupV2 {
		return &Finding{
			Summary:  fmt.Sprintf("%s has cgroup v1, and its kubelet is set to refuse that.", node.Name),
			Evidence: measured(node, "cgroups", "version 1, with kubelet %s and failCgroupV1 on", kubelet.Version),
			Fix:      []Step{at(node, Manual, "Add systemd.unified_cgroup_hierarchy=1 to the kernel's command line, and reboot. Until then, failCgroupV1: false in the kubelet's configuration lets it run.", "cat /proc/cmdline")},
		}
	}
	return driversDiffer(b, node)
}

func kubeletDriver(node *cluster.Node) string {
	return cmp.Or(node.KubeletFlag("cgroup-driver"), evidence.HostKubelet.Get(node.Host).Config.CgroupDriver, "cgroupfs")
}

// driversDiffer passes over containerd 2, from which a kubelet of 1.31 or later takes its driver.
func driversDiffer(b *scene, node *cluster.Node) *Finding {
	kubelet, containerd := evidence.HostKubelet.Get(node.Host), evidence.HostRuntime.Get(node.Host)
	ours, theirs := kubeletDriver(node), "cgroupfs"
	if containerd.SystemdCgroup {
		theirs = "systemd"
	}
	told := !strings.HasPrefix(containerd.Version, "1.") && minorOf(kubelet.Version) >= 31
	if service, _ := runtimeOf(node); service != "containerd" || kubelet.ConfigFile == "" || containerd.SandboxImage == "" || told || ours == theirs {
		return nil
	}
	fix := at(node, Repairs, "Give containerd the kubelet's driver, and restart both. Pods are started again.",
		`f=/etc/containerd/config.toml; grep -qs SystemdCgroup $f || { c=$(containerd config dump) && printf '%%s\n' "$c" >$f; }; `+
			`sed -i.bak -E %s $f && systemctl restart containerd kubelet`, fmt.Sprintf("s/SystemdCgroup *=.*/SystemdCgroup = %t/", ours == "systemd"))
	// kubeadm gives every kubelet one configuration, so one that differs from the others is what was changed.
	if slices.ContainsFunc(b.known.Nodes, func(n *cluster.Node) bool { return b.well(n) && n != node && kubeletDriver(n) == theirs }) && node.KubeletFlag("cgroup-driver") == "" {
		fix = at(node, Repairs, "Give the kubelet the driver that containerd and the other nodes use, and restart it.",
			"sed -i.bak -E %s %s && systemctl restart kubelet", `s/(cgroupDriver"?: *"?)[a-z]+/\1`+theirs+"/", kubelet.ConfigFile)
	}
	return &Finding{
		Summary:  fmt.Sprintf("The kubelet of %s uses the cgroup driver %s, and containerd uses %s.", node.Name, ours, theirs),
		Evidence: slices.Concat(measured(node, kubelet.ConfigFile, "cgroupDriver: %s", ours), measured(node, "containerd config dump", "SystemdCgroup = %t", containerd.SystemdCgroup)),
		Fix:      []Step{fix},
	}
}
