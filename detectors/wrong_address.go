package detectors

var _ = register(Detector{
	Cause: WrongAddress,
	Page: Page{
		Title:      "A node advertises or dials the wrong address",
		What:       "A component was given an address that the machine does not hold, or picked the wrong one of several interfaces. It cannot listen there, or the other nodes dial an address that leads nowhere.",
		LookAlikes: "A cloud's public address is not on the machine's interface, so nothing can bind to it. An address that DHCP changed after the install gives the same errors. A certificate that lacks a right address is `cert-san-missing`.",
		Fix:        "Name an address that the node holds and its peers can reach: `--apiserver-advertise-address` and the kubelet's `--node-ip`, `node-ip` on k3s and RKE2, `internal_address` on RKE. Then pin it.",
	},
	Explains:  brokenNode,
	Hides:     []Cause{EtcdQuorumLost, CNIMissing},
	Check:     onNode(failingNode, Inspects, "Each address in the configuration must be one that its node holds now.", "ip -brief address; grep -rsE 'advertise|node-ip|server:' /etc/kubernetes /etc/rancher /var/lib/kubelet/kubeadm-flags.env"),
	Local:     true,
	ClearedBy: []Ref{kubeadmJoined, clusterBuilt, serverUp, etcdServing},
	Messages: []Message{
		{Name: "bind", Phrases: []string{"bind: cannot assign requested address", "bind: can't assign requested address", "bind: The requested address is not valid"}, Regexp: `listen (?:tcp|udp)4? (?P<address>` + ipv4 + `):`, Unless: `127\.0\.0\.1:\d+: bind`,
			Says: "A component must listen on {address}, which this machine does not hold"},
		{Name: "node-ip", Phrases: []string{"not found in the host's network interfaces"}, Regexp: mayHold(`(?P<address>` + ipv4 + `)"? not found`), Says: "The node's address is set to {address|one}, which none of its interfaces holds"},
		{Name: "moved", Phrases: []string{"not a member of the etcd cluster"}, Regexp: `Found \[[^\]]*?(?P<name>[\w.-]+)=https://(?P<old>[\d.]+):2380.*expect: \[?(?P<self>[\w.-]+)=https://(?P<address>[\d.]+):`,
			When: func(f Facts) bool { return f["name"] == f["self"] && f["old"] != f["address"] }, Says: "etcd knows this server as {old}, and it now advertises {address}"},
		{Name: "unusable", Phrases: []string{"as the bind address for the API Server", "can't be used as API Server advertise address", "as API Server advertise address", "may not be in the loopback range", "failed to get node address from cloud provider that matches ip"}, Says: "The address to advertise is not one that other nodes can use"},
		{Name: "interface", Phrases: []string{"Could not find valid interface matching", "Failed to find any valid interface to use", "Unable to auto-detect an IPv4 address", "unable to find interface", "failed to find IPv4 address for interface", "no valid IPv4 addresses found on the host interfaces"}, Unless: `default route|default interface`,
			Says: "The interface that the node is told to use is not there, or has no address"},
		{Name: "peer-urls", Phrases: []string{"--initial-advertise-peer-urls has", "unmatched member while checking PeerURLs"}, Says: "etcd advertises another address than the one that its cluster lists for it"},
		{Name: "virtualbox", Phrases: []string{"dial tcp 10.0.2.15:"}, Regexp: `10\.0\.2\.15:(?:6443|9345|10250|2379|2380)\b`, Hint: true},
	},
	Fix: steps(onNode(thisNode, Manual, "Compare the addresses that the node holds with those in its configuration. Give it the old address back, or set one that it holds and restart.",
		"ip -brief address; grep -rsE 'advertise|listen-|node-ip|iface' /etc/kubernetes/manifests /etc/rancher /var/lib/kubelet/kubeadm-flags.env /etc/default/kubelet")),
})
