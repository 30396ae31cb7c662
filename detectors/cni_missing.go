package detectors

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
	ClearedBy: []Ref{nodeReady, listedReady, pluginInstalled},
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
})
