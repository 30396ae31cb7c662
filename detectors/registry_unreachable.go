package detectors

import (
	"fmt"
	"slices"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

// imagePull matches a line about pulling an image.
const imagePull = `(?i:pull(?:ing)? (?:and unpack )?(?:\w+ )?image|ImagePull|PullImage|resolve reference|/v[12]/(?:_ping|"|:|\S*(?:manifests|blobs)/)|pinging (?:container|docker) registry)`

// pulledImage captures the image that a line is about.
const pulledImage = `[Ii]mage[ =]["\[]?(?P<image>[\w.-]+(?::\d+)?(?:/[\w.-]+)+(?::[\w.-]*\w)?|[\w.-]+:[\w.-]*\w)`

var imagePulled = signal(Message{Name: "image-pulled", Phrases: []string{"Successfully pulled image", "Pulled image "}, Regexp: pulledImage})

var _ = register(Detector{
	Cause: RegistryUnreachable,
	Page: Page{
		Title:      "Images cannot be pulled",
		What:       "The control plane, the network plugin and even a pod's sandbox come from a registry. When the runtime cannot reach it, is refused, or does not find the image there, nothing starts, and the installer only times out.",
		LookAlikes: "A pull that fails on a name lookup, at a proxy, on a certificate's dates or on a full disk has that as its cause. The runtime does not use your shell's proxy or login. One failed pull that later succeeds means nothing.",
		Fix:        "Pull the image by hand on the node with `crictl pull`. Open the way to the registry, give the runtime a mirror, its CA or a login, or correct the image's name. The sandbox image is set in the runtime's own configuration.",
	},
	Explains:  brokenNode,
	Hides:     []Cause{CNIMissing},
	Check:     onNode(failingNode, Inspects, "The control plane's images and the pause image must be listed; the log says why one is not.", "crictl images; "+kubeletJournal+" | grep -i pull | tail"),
	ClearedBy: []Ref{imagePulled, kubeadmJoined, clusterBuilt},
	Messages: []Message{
		{Name: "rate-limit", Phrases: []string{"toomanyrequests", "pull rate limit"}, Regexp: mayHold(pulledImage), Says: "The registry limits how often this address may pull",
			Fix: steps(onNode(thisNode, Manual, "Give the runtime a login or a mirror for the registry, then try again.", "crictl pull {image|IMAGE}"))},
		{Name: "pull", Phrases: []string{"failed to pull image", "failed to pull and unpack image", "[ERROR ImagePull]", "failed to get sandbox image", "failed pulling image", "Can't pull Docker image", "failed to resolve reference", "error pulling image", "Failed to pull Docker image", "unable to pull image", "pull access denied for", "image pull failed for", "pinging container registry", "pinging docker registry",
			"failed to get runtime image", "Error while pulling image", "failed to pull \"", "initializing source docker://", "manifest unknown", "unable to fetch image"},
			Regexp: mayHold(pulledImage), Unless: `WARNING|trying next host|context canceled|pull QPS exceeded|` + noRuntime, Says: "The image {image|that is needed} cannot be pulled"},
		{Name: "request", Phrases: []string{"Error response from daemon: ", "HTTP response to HTTPS client", "failed to do request: Head"},
			Regexp: `(?:Get|Head) "?https?://(?P<registry>[\w.:-]+)/(?:v2/|v1/_ping)|daemon: manifest for`, Unless: `WARNING|trying next host`, Says: "The runtime cannot pull from {registry|the registry}"},
		{Name: "back-off", Phrases: []string{"Back-off pulling image", "ImagePullBackOff", "ErrImagePull"}, Regexp: mayHold(pulledImage), Unless: noRuntime + `|context canceled|pull QPS exceeded`, Yields: true, Says: "Pods wait for an image that cannot be pulled"},
		{Name: "warning", Phrases: []string{"[WARNING ImagePull]", "is having trouble accessing https://", "Failing to connect to https://"}, Hint: true},
	},
	Fix:    steps(onNode(thisNode, Manual, pullAdvice, "crictl pull {image|IMAGE}")),
	OnNode: cannotPull,
	Live:   podsCannotPull,
})

func cannotPull(_ *scene, node *cluster.Node) *Finding {
	if answer := evidence.HostRegistry.Get(node.Host); answer.Error != "" && evidence.HostKubelet.Get(node.Host).ConfigFile != "" {
		return &Finding{
			Summary:  fmt.Sprintf("%s lacks the image %s, which every pod needs, and cannot reach its registry.", node.Name, answer.Image),
			Evidence: measured(node, "registry probe", "%s", answer.Error),
			Fix:      []Step{at(node, Manual, pullAdvice, "crictl pull %s", answer.Image)},
		}
	}
	return nil
}

const pullAdvice = "Pull it by hand to see the registry's answer. A timeout needs a way out, a proxy for the runtime or a mirror; x509 needs the registry's CA; 401 or 403 a login; \"not found\" another name or tag."

// podsCannotPull gives a finding for each node on which a pod waits for an image that failed to come.
func podsCannotPull(b *scene) (verdict Verdict) {
	for pod := range b.pendingPods() {
		name := pod.Spec.NodeName
		for node, object := range b.registered {
			if object.Name == pod.Spec.NodeName {
				name = node.Name
			}
		}
		for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			waiting := container.State.Waiting
			if waiting == nil || waiting.Reason != "ErrImagePull" && waiting.Reason != "ImagePullBackOff" ||
				slices.ContainsFunc(verdict.Findings, func(f Finding) bool { return f.Node == name }) {
				continue
			}
			verdict.Findings = append(verdict.Findings, Finding{
				Node: name, Summary: fmt.Sprintf("%s cannot pull the image %s.", name, container.Image),
				Evidence: []Quote{{Source: podName(pod), Text: waiting.Reason + ": " + waiting.Message}},
				Fix:      []Step{onNode(name, Manual, pullAdvice, shell("crictl pull %s", container.Image))},
			})
		}
	}
	return verdict
}
