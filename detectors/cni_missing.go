package detectors

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

var pluginInstalled = signal(Message{Name: "plugin-installed", Phrases: []string{"Wrote subnet file to", "Done configuring CNI", "Wrote CNI configuration file", "Found CNI network", "Successfully copied CNI plugin binary and config"}})

var _ = register(Detector{
	Cause: CNIMissing,
	Page: Page{
		Title:      "No network plugin is installed or ready",
		What:       "A node stays NotReady, and pods get no address, until a network plugin has put its configuration in `/etc/cni/net.d` and its programs in `/opt/cni/bin`. kubeadm installs none.",
		LookAlikes: "Every new node says `cni plugin not initialized` until the plugin's pod starts, so beside a control plane that is down, or any other cause, it is a consequence.",
		Fix:        "Install one network plugin, with the cluster's pod range. If one is installed, read the log of its pod on that node.",
	},
	Explains:  []SymptomID{NodeNotReady, PodUnschedulable},
	Check:     onNode(failingNode, Inspects, "There must be a configuration file, and the programs that it names.", "ls -l /etc/cni/net.d /opt/cni/bin"),
	ClearedBy: []Ref{nodeReady, listedReady, pluginInstalled, podsRun},
	Messages: []Message{
		{Name: "program", Phrases: []string{"failed to find plugin"}, Regexp: `failed to find plugin "?(?P<plugin>[\w-]+)"? in path \[?(?P<dir>[\w/.-]+)`, Says: "The CNI program {plugin} is not in {dir}",
			Fix: steps(onNode(thisNode, Manual, "Install the standard CNI programs, or point the runtime at the folder that holds them.", "apt-get install -y kubernetes-cni; ls {dir}"))},
		{Name: "agent", Phrases: []string{"/run/flannel/subnet.env: no such file", "/var/lib/calico/nodename: no such file"}, Yields: true, Says: "The network plugin is configured, but its agent does not run on this node"},
		{Name: "unconfigured", Phrases: []string{"cni plugin not initialized", "cni config uninitialized", "No CNI configuration file in", "NetworkPluginNotReady", "network plugin is not ready", "no networks found in /etc/cni"},
			Without: []Ref{Ref(APIServerUnreachable), Ref(EtcdUnreachable), Ref(KubeletUnhealthy), Ref(NodesMissing)}, Unless: `failed to load cni during init|failed to reload cni|` + startingUp, Yields: true,
			Says: "The node has no network plugin, so it stays NotReady"},
	},
	Fix: steps(
		atDesk(Inspects, "See whether a network plugin is installed, and whether its pod runs on each node.", "kubectl get daemonsets,pods -A -o wide | grep -iE 'calico|canal|cilium|flannel|weave|aws-node|antrea|kindnet|cni'"),
		atDesk(Manual, "If none is, apply one plugin's manifest, set to the cluster's pod range. If its pod fails, give that pod's log to falter.", "kubectl apply -f PLUGIN_MANIFEST")),
	OnNode: noPodNetwork,
})

// pluginInstall is how long a new node may wait for a network plugin's pod to set it up.
const pluginInstall = 5 * time.Minute

func noPodNetwork(b *scene, node *cluster.Node) *Finding {
	cni, read := evidence.HostCNI.Of(node.Host)
	object, registered := b.registered[node]
	if !read || !node.Standalone() || !evidence.HostKubelet.Get(node.Host).Healthy || len(b.Kube) > 0 && !registered {
		return nil
	}
	f := &Finding{independent: true}
	switch {
	case cni.File == "" && b.installsNetwork(object.Name):
		return nil
	case cni.File == "":
		f.Summary = fmt.Sprintf("%s has no pod network: %s holds no configuration.", node.Name, cni.Folder)
		f.Evidence = measured(node, cni.Folder, "no .conf, .conflist or .json file")
		f.independent = slices.ContainsFunc(evidence.HostInstall.Get(node.Host).Paths, func(p string) bool { return p == "/var/lib/cni" })
		f.Fix = []Step{atDesk(Manual, "Apply one network plugin's manifest, set to the cluster's pod range. If one is installed, delete its pod on this node, so that it writes its configuration again.", "kubectl apply -f PLUGIN_MANIFEST")}
	case cni.Invalid != "":
		f.Summary = fmt.Sprintf("The pod network's configuration on %s cannot be used: %s.", node.Name, cni.Invalid)
		f.Evidence = measured(node, cni.File, "%s", cni.Invalid)
		f.Fix = []Step{at(node, Manual, "Mend the file, or move it aside and restart the network plugin's pod on this node.", "cat %s", cni.File)}
	case len(cni.Absent) > 0:
		f.Summary = fmt.Sprintf("The pod network of %s needs the plugin %s, which is not in %s.", node.Name, strings.Join(cni.Absent, " and "), cni.PluginFolder)
		f.Evidence = measured(node, cni.File, "names %s", strings.Join(cni.Plugins, ", "))
		f.Fix = []Step{at(node, Manual, "Install the CNI plugins there, or remove this configuration if it is an earlier plugin's.", "apt-get install --reinstall kubernetes-cni # or dnf install")}
	default:
		return nil
	}
	if registered && !object.Ready {
		f.Evidence = append(f.Evidence, Quote{Source: "node " + object.Name, Text: object.Message})
	}
	return f
}

// installsNetwork reports whether a DaemonSet's pod that may be the network plugin is starting on a node.
func (b *scene) installsNetwork(node string) bool {
	for _, kube := range b.Kube {
		for _, pod := range kube.Pending {
			plugin := slices.ContainsFunc([]string{"calico", "canal", "cilium", "flannel", "weave", "aws-node", "antrea", "kindnet", "cni", "kube-router", "ovn"},
				func(name string) bool { return strings.Contains(pod.Name, name) })
			if plugin && pod.Spec.NodeName == node && b.CollectedAt.Sub(pod.CreationTimestamp.Time) < pluginInstall {
				return true
			}
		}
	}
	return false
}
