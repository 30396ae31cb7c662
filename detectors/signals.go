package detectors

// The successes that show an earlier failure to have passed.
var (
	kubeadmJoined = signal(Message{Name: "kubeadm-joined", Phrases: []string{"This node has joined the cluster"}})
	clusterBuilt  = signal(Message{Name: "cluster-built", Phrases: []string{
		"control-plane has initialized successfully", "master has initialized successfully",
		"Finished building Kubernetes cluster successfully", "Done! kubectl is now configured",
		"You can now use your cluster with", "Install complete!",
		"' created successfully!", "Installation is complete.", "Set kubectl context to", "] Provisioned cluster [",
	}})
	// podsRun is RKE's last word, which comes only once a pod has run on the cluster.
	podsRun  = signal(Message{Name: "pods-run", Phrases: []string{"Finished building Kubernetes cluster successfully"}})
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

var (
	etcdServing = signal(Message{Name: "etcd-serving", Phrases: []string{
		"ready to serve client requests", "etcd data store connection OK", "is healthy: successfully committed proposal",
		"Connected to etcd v3",
		"ETCD server is now running",
	}})
	leaderElected = signal(Message{Name: "leader-elected", Phrases: []string{" elected leader ", "became leader at term"}})
	peerActive    = signal(Message{Name: "peer-active", Phrases: []string{"peer became active", "established TCP streaming connection", "established a TCP streaming connection"}})
	apiServerUp   = signal(Message{Name: "apiserver-up", Phrases: []string{
		"All control plane components are healthy", "The API server is healthy after", "kube-apiserver is healthy after",
		"Kube API server is now running", "/healthz returned 200", "service [kube-apiserver] on host",
		"Cluster info signature and contents are valid", "successfully acquired lease",
	}, Unless: `Start Healthcheck|Failed to`})
	kubeletUp = signal(Message{Name: "kubelet-up", Phrases: []string{"The kubelet is healthy after", "Started kubelet\""}})
	runtimeUp = signal(Message{Name: "runtime-up", Phrases: []string{
		"containerd successfully booted", "containerd is now running", "Container runtime initialized",
		"Started Docker Application Container Engine", "Started docker.service", "Daemon has completed initialization",
	}})
)

// A pattern's building blocks.
const (
	ipv4 = `\d{1,3}(?:\.\d{1,3}){3}`
	cidr = ipv4 + `/\d+`
	// privateIPv4 is an address that is not on the internet.
	privateIPv4 = `(?:10\.\d+|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.\d+\.\d+`
	hostName    = `[A-Za-z0-9][\w.-]*\w`
	// duration is a Go duration of a millisecond or more.
	duration = `(?:\d+h)?(?:\d+m)?\d+(?:\.\d+)?m?s`
	// warning marks a line that its program went on from.
	warning = `WARNING|level=warn|WARN\[|"level":"warn"`
	// goesOn marks a warning or a note, in any logger's form.
	goesOn = warning + `|level=info|INFO\[|\b[WI]\d{4} \d|\[WARN`
)

// What a fault accounts for, by how much it breaks. Any node may be a control plane node.
var (
	brokenNode    = []SymptomID{KubeletUnhealthy, APIServerUnreachable, EtcdUnreachable, NodesMissing, NodeNotReady, PodUnschedulable}
	brokenNetwork = append([]SymptomID{SSHUnavailable, EtcdSlow}, brokenNode...)
	brokenEtcd    = append([]SymptomID{EtcdSlow}, brokenNode...)
)
