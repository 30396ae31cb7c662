package detectors

import (
	"fmt"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

var _ = register(Detector{
	Cause: SwapEnabled,
	Page: Page{
		Title:      "Swap is on, and the kubelet refuses to run with it",
		What:       "By default the kubelet exits at start when the machine has any swap. systemd restarts it for ever, so no control plane starts and the node never joins.",
		LookAlikes: "Newer kubeadm only warns about swap, and k3s, RKE2 and kind run with it: a warning settles nothing. The kubelet's own `running with swap on is not supported` does.",
		Fix:        "Run `swapoff -a` and remove swap from `/etc/fstab`, or it returns at the next boot. To keep swap, set `failSwapOn: false` in the kubelet's configuration.",
	},
	Explains:  brokenNode,
	Check:     onNode(failingNode, Inspects, "Any line under the heading is active swap, which stops a default kubelet.", "cat /proc/swaps"),
	Local:     true,
	ClearedBy: nodeStarted,
	Messages: []Message{
		{Name: "kubelet", Phrases: []string{"running with swap on is not supported"}, Unless: `WARNING`,
			Says: "Swap is on, and the kubelet does not run with it"},
		{Name: "preflight", Phrases: []string{"[ERROR Swap]"}, Says: "Swap is on, and the kubelet does not run with it"},
		{Name: "installer", Phrases: []string{"ansible_swaptotal_mb == 0"}, Regexp: `assertion`,
			Says: "The installer's check found swap on"},
		{Name: "warning", Phrases: []string{"[WARNING Swap]", "WARNING: running with swap on"}, Hint: true},
		statement("The installer's check found swap on",
			`swap (?:is (?:enabled|on|active)\b.{0,80}(?:disable|turn)|(?:must|needs to) be (?:disabled|turned off))`,
			"swap is enabled", "swap is on", "swap is active", "swap must be", "swap needs to be"),
	},
	Fix: steps(onNode(thisNode, Repairs, "Turn swap off, now and for later boots. The kubelet restarts by itself.",
		swapOff)),
	OnNode:   swapOn,
	Measured: true,
})

func swapOn(_ *scene, node *cluster.Node) *Finding {
	areas, allowed := evidence.HostMachine.Get(node.Host).Swap, node.KubeletFlag("fail-swap-on") == "false"
	if set := evidence.HostKubelet.Get(node.Host).Config.FailSwapOn; set != nil && node.KubeletFlag("fail-swap-on") == "" {
		allowed = !*set
	}
	if areas == nil || allowed || !node.Standalone() || !examinedAsRoot(node) {
		return nil
	}
	return &Finding{
		Summary:  fmt.Sprintf("Swap is on on %s, and its kubelet is set to refuse to start with swap.", node.Name),
		Evidence: measured(node, "/proc/swaps", "%s", strings.Join(areas, ", ")),
		Fix:      []Step{at(node, Repairs, "Turn swap off, now and for later boots. The kubelet restarts by itself.", swapOff)},
	}
}

const swapOff = `swapoff -a && sed -i.bak -E '/^[^#].*[[:space:]]swap[[:space:]]/s/^/#/' /etc/fstab`
