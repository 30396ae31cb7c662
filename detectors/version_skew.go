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
	Cause: VersionSkew,
	Page: Page{
		Title:      "The components' versions do not fit together",
		What:       "A kubelet may not be newer than its control plane, kubeadm handles only its own minor release and the one before, and each needs a runtime and flags of its time. An unpinned package is the usual way to get a mismatch.",
		LookAlikes: "kubectl's warning about its own version, `remote version is much newer` and a Docker that is `not on the list of validated versions` are harmless.",
		Fix:        "Install the same minor release of kubeadm and the kubelet as the control plane runs, and hold the packages. Upgrade one minor release at a time.",
	},
	Explains:  brokenNode,
	Hides:     []Cause{RuntimeDown, CNIMissing},
	Check:     onNode(failingNode, Inspects, "Neither kubeadm nor the kubelet may be newer than the control plane, and containerd must be 1.6 or later.", "kubeadm version -o short; kubelet --version; containerd --version"),
	Local:     true,
	ClearedBy: nodeStarted,
	Messages: []Message{
		{Name: "kubelet", Phrases: []string{"kubelet version is higher than the control plane", "[ERROR KubeletVersion]"}, Regexp: mayHold(`Kubelet version: "?(?P<kubelet>[\w.]+)`, `Control plane version: "?(?P<plane>[\w.]+)`), Unless: `WARNING|couldn't get kubelet version|executable file not found`,
			Says: "The kubelet's version ({kubelet|as installed}) does not fit the control plane's ({plane|as asked for})"},
		{Name: "kubeadm", Phrases: []string{"only supports deploying clusters with the control plane version", "uses an old API spec", "uses a deprecated API spec", "is too high; kubeadm can upgrade only", "is at least one minor release higher than the kubeadm", "is higher than the kubeadm version", "kubelets in this cluster that are too old", "is too low; kubeadm can downgrade only"},
			Unless: goesOn, Says: "This kubeadm does not handle the cluster's version or its configuration"},
		{Name: "config", Phrases: []string{"is registered for version"}, Regexp: `no kind "?\w+"? is registered for version "?(?:kubeadm|kubelet\.config|kubeproxy\.config)\.k8s\.io`, Unless: goesOn, Says: "The configuration was written for another release"},
		{Name: "flag", Phrases: []string{"unknown flag: --", "unrecognized feature gate"},
			Regexp: `unknown flag: (?P<flag>--(?:network-plugin|cni-(?:bin|conf)-dir|container-runtime|allow-privileged|image-pull-progress-deadline|dynamic-config-dir|insecure-port|require-kubeconfig|cadvisor-port|logtostderr|pod-infra-container-image|azure-container-registry-config|keep-terminated-pod-volumes|docker-endpoint))(?:[^\w-]|$)|unrecognized feature gate: (?P<flag>\w+)`, Unless: goesOn,
			Says: "The configuration uses {flag}, which this release does not have",
			Fix:  steps(onNode(thisNode, Manual, "Remove it from the files that this lists, or install the release that they were written for.", "grep -rls -e {flag} /var/lib/kubelet/*.env /var/lib/kubelet/config.yaml /etc/default /etc/sysconfig /etc/systemd/system /etc/kubernetes /etc/rancher"))},
		{Name: "docker", Phrases: []string{"Unsupported Docker version", "Minimum supported API version is", "Maximum supported API version is", "client is newer than server", "docker API version is older than"}, Unless: goesOn, Says: "Docker's version is not one that its client supports",
			Fix: steps(onNode(thisNode, Manual, "Install a Docker release that the installer supports, or a newer installer.", "docker version"))},
		{Name: "etcd", Phrases: []string{"cluster cannot be downgraded", "invalid downgrade; server version is lower", "incompatible with current running cluster", "remote version is too low", "remote version is too high"}, Says: "This etcd's version does not fit its cluster's or its data's"},
		{Name: "cni", Phrases: []string{"incompatible CNI versions", "unsupported CNI result version", "plugin does not support config version"}, Regexp: `(?i)CNI|plugin`, Says: "The CNI programs and their configuration are of different versions"},
		{Name: "warning", Phrases: []string{"[WARNING KubeletVersion]", "[WARNING KubernetesVersion]"}, Hint: true},
		statement("The versions that are asked for do not fit together",
			`(?:kubelet|node ?(?:pool|group)?|kubernetes|control plane) version`+gap+`(?:(?:is|are) (?:not compatible|incompatible)|should be equal to|(?:must not|cannot) (?:have a|be) (?:greater|newer|higher))|`+
				`NodePoolMcVersionIncompatible|(?:unsupported|violates?(?: the)?) version skew|unsupported kubernetes version|kubernetes \S+ is too (?:new|old)|unable to safely downgrade`,
			"not compatible", "incompatible", "should be equal to", "have a greater", "be greater than", "be newer than", "be higher than", "version skew", "unsupported Kubernetes version", "is too new", "is too old", "safely downgrade").unless(`kubectl|(?i:\bchart\b|addon)`),
	},
	Fix:    steps(onNode(thisNode, Manual, "Compare these with the control plane's version. Install the matching release, and hold the packages.", "kubeadm version -o short; kubelet --version; containerd --version")),
	OnNode: versionsDoNotFit,
})

// minorOf returns 34 for v1.34.3, and 0 for what is no version of Kubernetes.
func minorOf(version string) (minor int) {
	_, _ = fmt.Sscanf(version, "v1.%d", &minor)
	return minor
}

// versionsDoNotFit applies Kubernetes' skew policy: a kubelet is no newer than the API server, and
// at most three minor releases older, or two before 1.25.
func versionsDoNotFit(b *scene, node *cluster.Node) *Finding {
	version, server := evidence.HostKubelet.Get(node.Host).Version, apiAnswer(node).Version
	for _, other := range b.controlPlanes() {
		server = cmp.Or(server, apiAnswer(other).Version)
	}
	ours, theirs, allowed := minorOf(version), minorOf(server), 3
	if ours < 25 {
		allowed = 2
	}
	if !node.Standalone() || ours == 0 || theirs == 0 || ours <= theirs && theirs-ours <= allowed {
		return nil
	}
	return &Finding{
		Summary:  fmt.Sprintf("The kubelet of %s is %s, and the API server %s works only with kubelets from v1.%d to v1.%d.", node.Name, version, server, theirs-allowed, theirs),
		Evidence: slices.Concat(measured(node, "kubelet --version", "%s", version), measured(node, "API server", "%s", server)),
		Fix: []Step{at(node, Manual, "Install the control plane's version from that release's package repository, and restart the kubelet.",
			"apt-get install --allow-downgrades --allow-change-held-packages %s %s", "kubelet="+strings.TrimPrefix(server, "v")+"-*", "kubeadm="+strings.TrimPrefix(server, "v")+"-*")},
	}
}
