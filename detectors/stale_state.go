package detectors

import (
	"fmt"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

var _ = register(Detector{
	Cause: StaleState,
	Page: Page{
		Title:      "An earlier install has left its state behind",
		What:       "The node still holds the manifests, certificates, etcd data or network devices of another cluster, or of a failed attempt. The new install refuses to start, or its members reject each other.",
		LookAlikes: "A port in use with no leftover files is `port-in-use`. `certificate signed by unknown authority` also comes from a private CA that was never installed. Removing containers is not enough: the state is in folders on the host.",
		Fix:        "Make sure that the node is not part of a cluster that you want to keep. Then run the distribution's own reset or uninstall, delete what that leaves, and reboot.",
	},
	Explains:  brokenEtcd,
	Hides:     []Cause{PortInUse, EtcdQuorumLost, CNIMissing},
	Check:     onNode(failingNode, Inspects, "Anything older than this install is left over from another.", "ls -ld --time-style=long-iso /etc/kubernetes/*/* /var/lib/etcd/member /var/lib/rancher/*/* /var/lib/kubelet/pki /etc/cni/net.d/* 2>/dev/null"),
	Local:     true,
	ClearedBy: []Ref{kubeadmJoined, clusterBuilt, serverUp},
	Messages: []Message{
		{Name: "preflight", Phrases: []string{"[ERROR FileAvailable-", "[ERROR DirAvailable-", ".yaml already exists", ".conf already exists", "ca.crt already exists", " is not empty"},
			Regexp: `(?P<path>/(?:etc/kubernetes|var/lib/(?:etcd|kubelet))[\w./-]*) (?:already exists|is not empty)|ERROR (?:File|Dir)Available-`, Unless: `WARNING`, Says: "An earlier install left {path|its files}"},
		{Name: "cluster-id", Phrases: []string{"cluster ID mismatch"}, Says: "etcd members belong to different clusters: one of them started from old data"},
		{Name: "member", Phrases: []string{"has already been bootstrapped", "has been permanently removed from the cluster", "data-dir used by this member must be removed", "etcdserver: Peer URLs already exists", "rejected stream from remote peer because it was removed"},
			Says: "etcd's membership and this node's data are from different installs"},
		{Name: "datastore", Phrases: []string{"bootstrap data already found and encrypted with different token", "newer than datastore and could cause a cluster outage"}, Says: "The server's files and its datastore are from different installs"},
		{Name: "old-ca", Phrases: []string{"exists already but has got the wrong", "exists already but is invalid", "is not signed by corresponding CA", "not signed by CA certificate"}, Unless: `expired`, Says: "Certificates or a kubeconfig of an earlier install are in the way"},
		// The same name with another key is a CA that was made again.
		{Name: "other-ca", Phrases: []string{"while trying to verify candidate authority certificate"}, Regexp: `verification (?:error|failure)"? while trying to verify candidate authority certificate "?(?P<ca>kubernetes|kube-ca|etcd-ca|minikubeCA|(?:k3s|rke2|etcd)-\w+-ca)\b`, Yields: true,
			Says: "One side trusts the {ca} CA of an earlier install, which has the same name and another key"},
		{Name: "bridge", Phrases: []string{"already has an IP address different from", "could not add IP address to \"cni0\": file exists"}, Regexp: mayHold(`"?(?P<link>[\w.-]+)"? already has`), Says: "The bridge {link|of the pods} keeps the address of an earlier install",
			Fix: steps(onNode(thisNode, Repairs, "Delete the old bridge; the network plugin makes a new one. Pods that run here lose their network until they restart.", "ip link delete {link|cni0}"))},
		{Name: "checkpoint", Phrases: []string{"could not restore state from checkpoint"}, Says: "The kubelet's checkpoint is from another configuration",
			Fix: steps(onNode(thisNode, Manual, "Drain the node, then delete the checkpoints; the kubelet writes new ones.", "rm -f /var/lib/kubelet/cpu_manager_state /var/lib/kubelet/memory_manager_state"))},
		{Name: "registered", Phrases: []string{"is already part of a cluster", "node(s) already exist for a cluster with the name", "already been registered to another cluster",
			"is already part of a Kubernetes cluster", "configmaps \"cluster-info\" already exists", "is already a member of a cluster"}, Says: "The machine still belongs to an earlier cluster",
			Fix: steps(onNode(thisNode, Manual, "If that cluster is no longer wanted, delete it with the tool that made it. This lists what it still runs.", "docker ps -a"))},
		{Name: "untrusted", Phrases: []string{"certificate signed by unknown authority", "[WARNING FileAvailable-", "[WARNING DirAvailable-"}, Unless: imagePull, Hint: true},
		statement("The installer found what an earlier install left",
			`(?:leftovers?|left over|remnants?|residual|stale|exists?|found|detected)\b`+gap+`(?:from|of) (?:a |an |the )?(?:previous|earlier|prior|old) (?:install|cluster|deploy)|(?:found|detected) (?:an? )?(?:existing|previous) (?:\w+ )?install`+gap+`(?:reset|remove|uninstall|clean)`,
			"previous install", "earlier install", "prior install", "previous cluster", "old cluster", "previous deploy", "found existing", "found an existing", "detected existing", "detected an existing"),
	},
	Fix: fixes{
		"": steps(onNode(thisNode, Manual, wipeWarning, "kubeadm reset -f && rm -rf /etc/cni/net.d /var/lib/cni /var/lib/etcd/member ~/.kube/config")),
		"rke": steps(onNode(thisNode, Manual, wipeWarning+" It removes every Docker container and volume here. Reboot afterwards.",
			`docker ps -qa | xargs -r docker rm -f; docker volume ls -q | xargs -r docker volume rm; findmnt -rno TARGET | grep -E '^/var/lib/(kubelet|rancher)' | sort -r | xargs -r umount && rm -rf --one-file-system /etc/kubernetes /etc/cni /opt/cni /opt/rke /var/lib/etcd /var/lib/cni /var/lib/calico /var/lib/kubelet /var/lib/rancher/rke`)),
		"minikube": steps(atDesk(Manual, wipeWarning, "minikube delete")),
	}.withRancher(steps(onNode(thisNode, Manual, wipeWarning, `for s in rancher-system-agent {distro} {distro}-agent; do if command -v $s-uninstall.sh; then $s-uninstall.sh; fi; done`))).choose,
	OnNode: earlierInstall,
})

const wipeWarning = "Only if this node holds no cluster that you want to keep: this deletes its cluster state, etcd's data included. Then install again."

// earlierInstall finds state that belongs to no cluster which the node is a part of now.
func earlierInstall(b *scene, node *cluster.Node) *Finding {
	install := evidence.HostInstall.Get(node.Host)
	has := func(path string) bool { return slices.Contains(install.Paths, path) }
	_, joined := b.registered[node]
	kubelet := evidence.HostKubelet.Get(node.Host)
	if node.Planned {
		return inTheWayOfInstall(node)
	}
	var sign string
	if foreign := foreignCertificate(b, node); foreign != "" {
		return cleanUp(node, foreign+" belongs to another cluster than the one that it is to join", nil, node.ControlPlane || node.Etcd)
	}
	switch rivals := rivalServices(node); {
	case rivals != nil:
		sign = fmt.Sprintf("%s keeps being started beside another install", strings.Join(rivals, " and "))
		if joined || kubelet.Healthy {
			return stopRivals(node, sign, rivals)
		}
	case joined, kubelet.Healthy, node.Distro() != "" && b.loggedOn(node, StaleState) == nil:
		return staleEtcdMember(b, node)
	case has("/var/lib/etcd/member") && !node.Etcd && node.NeedsAPI && !node.ControlPlane:
		sign = "/var/lib/etcd holds the data of an etcd that is no longer set up"
	case b.loggedOn(node, StaleState) != nil && slices.ContainsFunc(install.Paths, func(p string) bool { return p != "/etc/cni/net.d" }):
		sign = "the installer found files that it would have to make"
	default:
		return nil
	}
	return cleanUp(node, sign, rivalServices(node), node.ControlPlane || node.Etcd)
}

// inTheWayOfInstall takes any install on a machine that is to get a new one for a leftover.
func inTheWayOfInstall(node *cluster.Node) *Finding {
	install := evidence.HostInstall.Get(node.Host)
	var services []string
	for _, name := range []string{"k3s", "k3s-agent", "rke2-server", "rke2-agent"} {
		if evidence.HostUnits.Get(node.Host)[name+".service"].ComesBack() {
			services = append(services, name)
		}
	}
	// Packages of the container tools bring a network configuration of their own.
	found := slices.DeleteFunc(slices.Concat(services, install.Containers, install.Paths), func(p string) bool { return p == "/etc/cni/net.d" || p == "/var/lib/cni" })
	if len(found) == 0 {
		return nil
	}
	_, hasEtcd := evidence.HostEtcd.Of(node.Host)
	return cleanUp(node, someOf(found), services, hasEtcd || node.Runs("kube-apiserver", "k3s-server", "rke2-server") || evidence.HostKubelet.Get(node.Host).Healthy)
}

// staleEtcdMember finds a member that its peers turn away, since its data is another cluster's.
func staleEtcdMember(b *scene, node *cluster.Node) *Finding {
	seen := b.logged(StaleState).where(func(s *sighting) bool { return s.log.Node == node.Name })
	if seen == nil || !node.Etcd || len(evidence.HostEtcdLoad.Get(node.Host).Reads) > 0 {
		return nil
	}
	return cleanUp(node, "its etcd has the data of another cluster than its peers", nil, true)
}

// foreignCertificate names a file of the node that the authority of its API server has no part in.
func foreignCertificate(b *scene, node *cluster.Node) string {
	issuer := apiAnswer(node).Certificate.IssuerID
	known := slices.ContainsFunc(b.controlPlanes(), func(server *cluster.Node) bool {
		return slices.ContainsFunc(evidence.HostCertificates.Get(server.Host), func(c evidence.Certificate) bool { return c.Authority && c.ID == issuer })
	})
	if issuer == "" || !known || !node.Standalone() {
		return ""
	}
	for _, file := range []string{"/etc/kubernetes/pki/ca.crt", "/etc/kubernetes/kubelet.conf", "/var/lib/kubelet/pki/kubelet-client-current.pem"} {
		in := slices.DeleteFunc(slices.Clone(evidence.HostCertificates.Get(node.Host)), func(c evidence.Certificate) bool { return c.File != file || c.ID+c.IssuerID == "" })
		if len(in) > 0 && !slices.ContainsFunc(in, func(c evidence.Certificate) bool { return c.ID == issuer || c.IssuerID == issuer }) {
			return file
		}
	}
	return ""
}

// rivalServices names the services of k3s or RKE2 on a node that has a second install. Where kubeadm
// is the other, the one that fails is the leftover.
func rivalServices(node *cluster.Node) []string {
	units := evidence.HostUnits.Get(node.Host)
	var wanted, failing []string
	for _, name := range []string{"k3s", "k3s-agent", "rke2-server", "rke2-agent"} {
		if unit := units[name+".service"]; unit.ComesBack() {
			if wanted = append(wanted, name); unit.Failing() || unit.Restarts > 1 && unit.Active != "active" {
				failing = append(failing, name)
			}
		}
	}
	byKubeadm := node.Has("kubeadm") && (units["kubelet.service"].Wanted() || len(evidence.HostEndpoints.Get(node.Host)) > 0)
	switch {
	case byKubeadm && !evidence.HostKubelet.Get(node.Host).Healthy, byKubeadm && units["kubelet.service"].Active == "active":
		return wanted
	case len(failing) < len(wanted), evidence.HostInstall.Get(node.Host).Containers != nil:
		return failing
	}
	return nil
}

func stopRivals(node *cluster.Node, sign string, rivals []string) *Finding {
	return &Finding{
		Summary:  fmt.Sprintf("%s has leftovers of an earlier install: %s.", node.Name, sign),
		Evidence: measured(node, "systemctl", "enabled or running: %s", strings.Join(rivals, " ")),
		Fix:      []Step{at(node, Repairs, "Stop the leftover for good. This node is in a working cluster, so nothing is deleted.", "systemctl disable --now %s", rivals)},
	}
}

// cleanUp lists what was found, and removes it: first whatever would start it again, then mounts, then files.
// A node that may hold a cluster's only data gets the command as one to think about, not to run.
func cleanUp(node *cluster.Node, sign string, rivals []string, server bool) *Finding {
	install := evidence.HostInstall.Get(node.Host)
	f := &Finding{
		Summary:  fmt.Sprintf("%s has leftovers of an earlier install: %s.", node.Name, sign),
		Evidence: measured(node, "found", "%s", strings.Join(slices.Concat(rivals, install.Containers, install.Paths), " ")),
	}
	if server {
		f.Fix = []Step{at(node, Manual, "This machine may be a member of a cluster, and its data that cluster's only copy. Copy that as shown, and take the node out of its cluster, before you reset it with its own installer.",
			"tar czf /root/kubernetes-state.tar.gz --ignore-failed-read /etc/kubernetes /var/lib/etcd /var/lib/rancher/*/server")}
		return f
	}
	services := slices.Clone(rivals)
	if evidence.HostUnits.Get(node.Host)["rancher-system-agent.service"].Wanted() && rivals != nil {
		services = append([]string{"rancher-system-agent"}, rivals...)
	}
	var commands []string
	if services != nil {
		commands = append(commands, shell("systemctl disable --now %s", services))
	}
	if install.Containers != nil {
		commands = append(commands, shell("docker rm --force --volumes %s", install.Containers))
	}
	commands = append(commands, `{ systemctl stop kubelet; ! command -v crictl || crictl rmp --all --force; pkill -KILL -f '^/var/lib/rancher/[^ ]*/containerd-shim'; :; }`,
		`findmnt -rno TARGET | grep -E '^/(var/lib/kubelet|var/lib/rancher/[a-z0-9]+|run/k3s)/' | sort -r | xargs -r umount`)
	if install.Paths != nil {
		// A runtime watches its network's folder, and would not see a new one.
		commands = append(commands, strings.Replace(shell("rm -rf --one-file-system %s", install.Paths), "/etc/cni/net.d", "/etc/cni/net.d/*", 1))
	}
	for _, link := range node.Network.Links {
		if slices.Contains([]string{"cni0", "flannel.1", "vxlan.calico", "cilium_host", "cilium_vxlan", "kube-ipvs0"}, link.Name) {
			commands = append(commands, shell("ip link delete %s", link.Name))
		}
	}
	f.Fix = []Step{at(node, Destroys, "This deletes everything that is listed above, any etcd data included. Then install again.", strings.Join(commands, " &&\n"))}
	return f
}
