package detectors

// The successes that show an earlier failure to have passed.
var (
	kubeadmJoined = signal(Message{Name: "kubeadm-joined", Phrases: []string{"This node has joined the cluster"}})
	clusterBuilt  = signal(Message{Name: "cluster-built", Phrases: []string{
		"control-plane has initialized successfully", "master has initialized successfully",
		"Finished building Kubernetes cluster successfully", "Done! kubectl is now configured",
		"You can now use your cluster with", "Install complete!",
	}})
	serverUp = signal(Message{Name: "server-up", Phrases: []string{
		"k3s is up and running", "rke2 is up and running", "k3s agent is up and running", "rke2 agent is up and running",
	}})
	nodeRegistered = signal(Message{Name: "node-registered", Phrases: []string{"Successfully registered node"}})
	nodeReady      = signal(Message{Name: "node-ready", Phrases: []string{"status is now: NodeReady", "just became ready", `event="NodeReady"`, "Recording NodeReady event", "kubelet is posting ready status"}})
)

// provisioned lists the signs that an installer went on to finish.
var provisioned = []Ref{kubeadmJoined, clusterBuilt}

// nodeStarted adds the signs that a node's own services came up, which they cannot do while
// one of them exits on start.
var nodeStarted = []Ref{kubeadmJoined, clusterBuilt, serverUp, nodeRegistered, nodeReady}
