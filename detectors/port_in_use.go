package detectors

var _ = register(Detector{
	Cause: PortInUse,
	Page: Page{
		Title:      "Another process holds a port that the cluster needs",
		What:       "Only one process can listen on a port. When a load balancer, another Kubernetes distribution or a stray copy holds it, the component that needs it exits at start.",
		LookAlikes: "Ports in use beside manifests or an etcd folder that already exist are `stale-state`: an earlier install is still running. `cannot assign requested address` is `wrong-address`.",
		Fix:        "Find the holder with `ss -ltnp`, then stop it or move it to another port. MicroK8s and k3s are frequent holders of 10250, and HAProxy of 6443.",
	},
	Explains:  brokenNode,
	Check:     onNode(failingNode, Inspects, "Each of these ports must be free, or held by the component that it belongs to.", `ss -ltnp | grep -E ':(2379|2380|6443|9345|1024[89]|1025[0679])\b'`),
	Local:     true,
	ClearedBy: []Ref{kubeadmJoined, clusterBuilt, serverUp},
	Messages: []Message{
		{Name: "preflight", Phrases: []string{" is in use"}, Regexp: `\bPort (?P<port>\d+) is in use`, Unless: `WARNING`, Says: "Port {port} is in use"},
		{Name: "bind", Phrases: []string{"address already in use", "Only one usage of each socket address", "EADDRINUSE"},
			Regexp: `(?i)(?:listen (?:tcp|udp)[46]? \S*|\d\.\d+|\]):(?P<port>[1-9]\d*)\b.{0,40}(?:address already in use|only one usage)|in use\)?.{0,20}:(?P<port>\d+)|bind|listen`,
			Unless: `(?i)port-?forward|Unable to listen on port|can't open|nodePort for|listen unix|\.sock|sshd`, Says: "Another process holds the port {port|that a component needs}"},
		{Name: "published", Phrases: []string{"port is already allocated"}, Regexp: `Bind for \S*:(?P<port>\d+) failed`, Says: "Another container publishes port {port}"},
		{Name: "warning", Phrases: []string{"[WARNING Port-"}, Hint: true},
		statement("The port {port|that is needed} is in use",
			`\bports?:? \[?(?P<port>\d{2,5})\b`+gap+`(?:(?:is|are) (?:already (?:in use|allocated|used|bound|taken)|not available|occupied|being used)|already listening)|already listening on (?:these|this|that|the) ports?`,
			"already in use", "already allocated", "already used", "already bound", "already taken", "is not available", "is occupied", "is being used", "already listening").unless(`(?i)provided port|nodePort`),
	},
	Fix: steps(onNode(thisNode, Manual, "See which process holds the port. Stop and disable it, or move it to another port; if it is an earlier install of Kubernetes, remove that.", `ss -ltunp sport = :{port|PORT}`)),
})
