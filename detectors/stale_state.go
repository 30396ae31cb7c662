package detectors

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
})

const wipeWarning = "Only if this node holds no cluster that you want to keep: this deletes its cluster state, etcd's data included. Then install again."
