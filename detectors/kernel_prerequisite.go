package detectors

import (
	"fmt"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

var _ = register(Detector{
	Cause: KernelPrerequisite,
	Page: Page{
		Title:      "A kernel module, sysctl or host program is missing",
		What:       "Pods need the kernel to forward and filter bridged packets, to mount overlays and to make VXLAN links, and the kubelet calls programs such as `iptables` and `conntrack`. Minimal images and containers leave these out.",
		LookAlikes: "k3s and kube-proxy try many modules and warn about each that is absent or built in; that is harmless, as are kubeadm's warnings about `socat`, `tc` or `ebtables`. Only an error settles it.",
		Fix:        "Load the module, set the sysctl or install the package that the message names, and make it last in `/etc/modules-load.d` or `/etc/sysctl.d`. In a container, do so on the host.",
	},
	Explains:  brokenNode,
	Hides:     []Cause{RuntimeDown, CNIMissing},
	Check:     onNode(failingNode, Inspects, "Both sysctls must be 1, and both programs must be found.", "sysctl net.ipv4.ip_forward net.bridge.bridge-nf-call-iptables; command -v iptables; command -v conntrack"),
	Local:     true,
	ClearedBy: []Ref{kubeadmJoined, clusterBuilt, serverUp},
	Messages: []Message{
		{Name: "bridge", Phrases: []string{"bridge-nf-call-ip", "Failed to check br_netfilter"}, Regexp: `bridge-nf-call-ip6?tables(?: does not exist| contents are not set|: [Nn]o such file)|check br_netfilter`, Unless: goesOn,
			Says: "The br_netfilter module is not loaded, or its sysctl is off",
			Fix: steps(onNode(thisNode, Repairs, "Load the module and set its sysctls, now and for later boots.",
				`modprobe br_netfilter && echo br_netfilter >/etc/modules-load.d/kubernetes-bridge.conf && printf 'net.bridge.bridge-nf-call-%s = 1\n' iptables ip6tables >/etc/sysctl.d/99-kubernetes-bridge.conf && sysctl -p /etc/sysctl.d/99-kubernetes-bridge.conf`))},
		{Name: "sysctl", Phrases: []string{"contents are not set to 1"}, Regexp: `/proc/sys/(?P<sysctl>net/ipv[46]/[\w/]+) contents`, Unless: goesOn, Says: "The sysctl {sysctl} is off",
			Fix: steps(onNode(thisNode, Repairs, "Turn it on, now and for later boots.", `printf '%s = 1\n' {sysctl} >>/etc/sysctl.d/99-kubernetes.conf && sysctl -p /etc/sysctl.d/99-kubernetes.conf`))},
		{Name: "protected", Phrases: []string{"invalid kernel flag", "kernel parameter value"}, Regexp: `invalid kernel flag: (?P<sysctl>[\w/.]+), expected value: (?P<value>\d+)|invalid kernel parameter value (?P<sysctl>[\w/.]+)=\d+ - expected (?P<value>\d+)`,
			Says: "The kubelet may not change {sysctl}, and needs it to be {value}",
			Fix:  steps(onNode(thisNode, Repairs, "Set it, now and for later boots.", `printf '%s = %s\n' {sysctl} {value} >>/etc/sysctl.d/99-kubernetes.conf && sysctl -p /etc/sysctl.d/99-kubernetes.conf`))},
		{Name: "program", Phrases: []string{"not found in system path", "executable file not found in", "to be installed in root's path"},
			Regexp: `(?P<program>[\w-]+) not found in system path|requires (?P<program>\w+) to be installed|exec: "(?P<program>ip6?tables(?:-\w+)?|conntrack|ipset|nft|mount|nsenter|apparmor_parser|modprobe)": executable`, Unless: goesOn + `|\b(?:docker|kubelet|kubeadm) not found`,
			Says: "The program {program} is not installed",
			Fix:  steps(onNode(thisNode, Manual, "Install the package that holds it.", "apt-get install -y {program}  # or: dnf install, zypper install"))},
		{Name: "module", Phrases: []string{"FATAL: Module ", "ERROR: could not insert"}, Regexp: `(?:Module |insert ')(?P<module>br_netfilter|overlay|vxlan|ip_tables|ip_set|ipip|wireguard|nf_conntrack\w*|iptable_\w+|ip_vs\w*)\b`, Unless: goesOn + `|ExecStartPre|modprobe\[|sh\[\d`, Yields: true, Says: "The kernel cannot load the module {module}"},
		{Name: "netfilter", Phrases: []string{"Table does not exist (do you need to insmod", "Failed to initialize nft: Protocol not supported", "Couldn't load match", "missing kernel module?", "IPVS proxier will not be used because", "can't use the IPVS proxier", "Kernel error received: set type not supported", "Cannot open session to kernel"}, Unless: `\[WARNING \w|\bI\d{4} |level=info|ip6tables|IPv6|falling back`,
			Says: "The kernel lacks a netfilter module that the cluster's rules need"},
		{Name: "vxlan", Phrases: []string{"operation not supported"}, Regexp: `(?i)(?:register(?:ing)? (?:flannel )?network|flannel exited|vxlan|wireguard|veth pair|create bridge).*operation not supported`, Unless: goesOn + `|offload|ethtool`, Says: "The kernel cannot make the kind of link that the network plugin needs"},
		{Name: "overlay", Phrases: []string{"snapshotter cannot be enabled for", "'overlay' not found as a supported filesystem", "does not support d_type", "'overlay' is not supported over", "not supported as upperdir"}, Unless: `skip (?:loading )?plugin|` + warning, Says: "The runtime cannot mount overlays on this kernel or file system",
			Fix: steps(onNode(thisNode, Manual, "Load the module. If it is loaded, put the runtime's data on ext4 or on XFS with ftype=1, or choose the native snapshotter.", "modprobe overlay; df -T /var/lib"))},
		{Name: "kernel", Phrases: []string{"unsupported kernel release", "unexpected kernel config", "failed to parse kernel config", "open /dev/kmsg: no such file", "minimal supported kernel version is"}, Unless: goesOn, Yields: true, Says: "The kernel is too old, or lacks something that the kubelet or its installer needs"},
		statement("A check found that a module, sysctl or program is missing",
			`kernel modules?`+gap+`(?:(?:is|are) (?:not loaded|missing|not available)|not found)|(?:missing|required) kernel modules?:|\b(?:iptables|conntrack|ipset) (?:is not (?:available|installed)|not found)|`+
				`ip_forward`+gap+`(?:must be|is not|is disabled|is set to 0)|ipv?4? forwarding is (?:disabled|not enabled)`,
			"kernel module", "iptables is not", "conntrack is not", "ipset is not", "ip_forward", "forwarding is disabled", "forwarding is not enabled").unless(`(?i)you can ignore|\b(?:nvidia|rbd|iscsi|zfs)`),
	},
	Fix:    steps(onNode(thisNode, Manual, "Load the modules. If one is not found, install the running kernel's extra modules (linux-modules-extra on Ubuntu), or reboot into the installed kernel. In a container, do this on the host.", "uname -r; modprobe -a {module|overlay br_netfilter vxlan nf_conntrack}")),
	OnNode: kernelLacks,
})

func kernelLacks(_ *scene, node *cluster.Node) *Finding {
	machine := evidence.HostMachine.Get(node.Host)
	// The other distributions set these as they start, so only a later change breaks them.
	if !node.Standalone() && !evidence.HostKubelet.Get(node.Host).Healthy {
		return nil
	}
	needed := []string{"net.ipv4.ip_forward"}
	if slices.ContainsFunc(evidence.HostCNI.Get(node.Host).Plugins, func(p string) bool { return p == "bridge" || p == "flannel" }) {
		needed = append(needed, "net.bridge.bridge-nf-call-iptables")
	}
	var f Finding
	var lacks []string
	for _, name := range needed {
		if value, has := machine.Sysctls[name]; has && value == 0 {
			lacks, f.Evidence = append(lacks, name+" = 1"), append(f.Evidence, measured(node, "sysctl", "%s = 0", name)...)
			f.Fix = append(f.Fix, setSysctl(node, name, 1))
		}
	}
	for _, name := range machine.Lacks {
		if !node.Standalone() {
			break
		}
		lacks, f.Evidence = append(lacks, name), append(f.Evidence, measured(node, "prerequisites", "%s is not there", name)...)
		f.Fix = append(f.Fix, at(node, Manual, "Install the package that has it; for a module, the running kernel's extra modules.", "apt-get install %s # or dnf install", name))
	}
	if f.Summary = fmt.Sprintf("%s lacks %s, which a node needs.", node.Name, strings.Join(lacks, " and ")); lacks == nil {
		return nil
	}
	return &f
}

func setSysctl(node *cluster.Node, name string, value int64) Step {
	return at(node, Repairs, fmt.Sprintf("Set %s, now and for later boots. For nodes that are containers, a setting of the whole kernel belongs on their host.", name),
		"sysctl -w %s && mkdir -p /etc/sysctl.d && echo %[1]s >>/etc/sysctl.d/zz-kubernetes.conf", fmt.Sprintf("%s=%d", name, value))
}
