package detectors

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/internal/cluster"
)

var _ = register(Detector{
	Cause: DuplicateHostname,
	Page: Page{
		Title:      "Two nodes have one name",
		What:       "A node is known by its host name. Clones of one image share it, so the second is refused, or the two take turns as one node.",
		LookAlikes: "A machine that was installed again under its old name is refused in the same words. On k3s and RKE2, `Node password rejected` means either; see whether the node of that name is still Ready.",
		Fix:        "Give each machine its own host name before it joins. If the other holder of the name is gone, delete its Node.",
	},
	Explains:  brokenNode,
	Check:     atDesk(Inspects, "A node that has the new machine's name and another address is the other holder.", "kubectl get nodes -o wide"),
	Local:     true,
	ClearedBy: []Ref{kubeadmJoined, clusterBuilt, serverUp, nodeRegistered},
	Messages: []Message{
		{Name: "kubeadm", Phrases: []string{"already exists in the cluster"}, Regexp: `Node with name "?(?P<name>[\w.-]+)`, Says: "A Ready node is already named {name}"},
		{Name: "etcd", Phrases: []string{"duplicate node name"}, Says: "Another server of the cluster has this node's name"},
		{Name: "rke", Phrases: []string{"Cluster can't have duplicate node"}, Regexp: mayHold(`duplicate node: (?P<name>[\w.-]*\w)`), Says: "The cluster's configuration names {name|a node} twice"},
		{Name: "password", Phrases: []string{"Node password rejected", "unable to verify hash for node", "unable to verify password for node"}, Hint: true},
		statement("Two machines have one name",
			`duplicated? (?:host ?|node ?)names?|(?:host ?|node ?)names?`+gap+`(?:not unique|must be unique|already (?:in use|exists|taken|registered))|`+
				`(?:has|have|with) the same (?:host ?name|node ?name)|node with (?:the same|this|that) name already|\bnode \S+ already exists.{0,40}(?:different|another|unique) (?:node )?name`,
			"duplicate host", "duplicated host", "duplicate nodename", "not unique", "must be unique", "same hostname", "same host name", "same node name", "already exists", "is already in use", "already taken", "already registered").unless(`Node password rejected`),
	},
	Fix: steps(
		onNode(thisNode, Manual, "Give this machine a name of its own, and join again.", "hostnamectl set-hostname NEW_NAME"),
		atDesk(Manual, "Or, only if the other machine of that name is gone for good, delete its Node.", "kubectl delete node {name|NAME}")),
	OnNode: nameIsTaken,
})

// nameIsTaken blames the machine that has the lesser claim to the name.
func nameIsTaken(b *scene, node *cluster.Node) *Finding {
	name := node.NodeName()
	claim := func(n *cluster.Node) (weight int) {
		for _, has := range []bool{n.ControlPlane || n.Etcd, strings.HasPrefix(n.Name+".", name+"."), b.registered[n].Name == name} {
			if weight *= 2; has {
				weight++
			}
		}
		return weight
	}
	for i, other := range b.known.Nodes {
		same := slices.Equal(other.Addresses(), node.Addresses()) // one machine, named twice
		if name == "" || !node.Kubelet || !other.Kubelet && !other.ControlPlane || same || other.NodeName() != name ||
			cmp.Or(claim(node)-claim(other), i-slices.Index(b.known.Nodes, node)) > 0 {
			continue
		}
		const rename = "hostname %s && echo %[1]s >/etc/hostname && " + restartIfRunning
		fix := at(node, Manual, "Give this machine a name of its own, and join again.", rename, "NEW_NAME")
		if _, err := netip.ParseAddr(node.Name); err != nil && node.Name != name && node.KubeletFlag("hostname-override") == "" && node.Standalone() && !strings.Contains(node.Name, ":") {
			fix = at(node, Repairs, "Give this machine the name by which you reach it. If it has not joined under that name, join again.", rename, node.Name)
		}
		return &Finding{
			Summary:  fmt.Sprintf("%s and %s would both register as the node %s.", other.Name, node.Name, name),
			Evidence: slices.Concat(measured(other, "node name", "%s", name), measured(node, "node name", "%s", name)),
			Fix:      []Step{fix},
		}
	}
	return nil
}
