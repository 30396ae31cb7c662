package detectors

import (
	"fmt"
	"strings"
	"time"
)

// keptOut lists why machines that exist do not register, likeliest first.
var keptOut = []Cause{PortBlocked, RouteMissing, IAMDenied, DNSFailure}

// selfManaged lists the causes that a managed cluster's fresh machines and own join rule out.
var selfManaged = []Cause{JoinTokenInvalid, RolesMissing, StaleState, DuplicateHostname}

const gkeGroupErrors = `gcloud compute instance-groups managed list-errors GROUP --zone ZONE`

var gkeChecks = map[Cause]Step{
	QuotaExceeded: viaCloud(Inspects, "Usage at its limit is the cause: look at CPUS, IN_USE_ADDRESSES, SSD_TOTAL_GB and DISKS_TOTAL_GB.",
		`gcloud compute regions describe REGION --flatten quotas --format='table(quotas.metric,quotas.usage,quotas.limit)'`),
	CapacityUnavailable: viaCloud(Inspects, "ZONE_RESOURCE_POOL_EXHAUSTED for the node pool's instance group means that the zone has no such machines.", gkeGroupErrors),
	SubnetExhausted:     viaCloud(Inspects, "IP_SPACE_EXHAUSTED for the node pool's instance group names the range that is full.", gkeGroupErrors),
	IAMDisabled: viaCloud(Inspects, "The nodes' account must be listed, and not disabled. The default is NUMBER-compute@developer.gserviceaccount.com.",
		`gcloud iam service-accounts list --format='table(email,disabled)'`),
	IAMDenied: viaCloud(Inspects, "The nodes' account needs roles/container.defaultNodeServiceAccount, or a role that includes it.",
		`gcloud projects get-iam-policy PROJECT --flatten bindings --filter bindings.members:ACCOUNT --format='value(bindings.role)'`),
	PortBlocked: viaCloud(Inspects, "No rule may deny the nodes port 443 to the control plane and to Google's APIs. In a shared VPC, ask the host project.",
		`gcloud compute networks get-effective-firewalls NETWORK --project NETWORK_PROJECT`),
	RouteMissing: viaCloud(Inspects, "The network needs a default route, and private nodes need Private Google Access or Cloud NAT. In a shared VPC, ask the host project.",
		`gcloud compute routes list --project NETWORK_PROJECT`),
	CloudInitNotRun: viaCloud(Inspects, "The serial console shows whether the node's start-up ran, and where it stopped.", `gcloud compute instances get-serial-port-output NODE --zone ZONE`),
}

var nodesJoined = signal(Message{Name: "nodes-joined", Phrases: []string{"Your cluster ", "registered nodeclaim", "Cluster validation succeeded"}, Regexp: `Your cluster \S+ is ready|registered nodeclaim|validation succeeded`})

// registeredCount captures GKE's count of nodes.
const registeredCount = `(?P<joined>\d+) nodes? out of (?P<wanted>\d+) have registered`

var _ = registerSymptom(Symptom{
	ID: NodesMissing,
	Page: Page{
		Title:      "Fewer nodes registered than were asked for",
		What:       "Either the machines were never made, or they run and cannot register. The provisioner sees only the count.",
		LookAlikes: "When some nodes joined, the identity and the network work, so suspect quota or capacity. When none did, suspect what they share: the identity, a firewall or a route. A node that registered and is NotReady is `node-not-ready`.",
		Fix:        "Count the machines in the cloud's console. If some are missing, read the group's errors. If all run, take the kubelet's log or the serial console of one and give it to `falter diagnose`.",
	},
	Candidates: []Cause{
		PortBlocked, RouteMissing, IAMDenied, QuotaExceeded, CapacityUnavailable, IAMDisabled, SubnetExhausted, DNSFailure,
		CloudInitNotRun, JoinTokenInvalid, RolesMissing, StaleState, DuplicateHostname,
	},
	Checks: map[Cause]Step{
		PortBlocked: onNode("a machine that has not joined", Inspects, "A timeout is a firewall; any HTTP answer, even 401, clears the path. Kubeadm, k3s and RKE2 use port 6443. In a shared VPC the rules are in the host project.",
			`curl -ksS -m 5 https://API_SERVER/healthz`),
		RouteMissing: viaCloud(Inspects, "The nodes' subnet needs a default route, through NAT if they have no public address.",
			`gcloud compute routes list --project NETWORK_PROJECT  # AWS: aws ec2 describe-route-tables --filters Name=association.subnet-id,Values=SUBNET`),
	},
	ClearedBy: append([]Ref{nodesJoined}, cloudProvisioned...),
	Messages: []Message{
		{Name: "gke-some", Phrases: []string{"have registered"}, Regexp: registeredCount, When: func(f Facts) bool { return f.Int("joined") > 0 && f.Int("joined") < f.Int("wanted") },
			Excludes: selfManaged, Checks: gkeChecks,
			Favors: []Cause{QuotaExceeded, CapacityUnavailable, SubnetExhausted}, Against: []Cause{IAMDisabled, IAMDenied},
			Says: "{joined} of {wanted} nodes registered. Since some did, their identity and network work, and the rest were probably never made"},
		{Name: "gke-none", Phrases: []string{"have registered"}, Regexp: registeredCount, When: func(f Facts) bool { return f["joined"] == "0" },
			Excludes: selfManaged, Checks: gkeChecks,
			Favors: []Cause{IAMDisabled, PortBlocked, RouteMissing, IAMDenied},
			Says:   "None of {wanted} nodes registered, which points to something that they share: their identity, a firewall or a route"},
		{Name: "gke-group", Phrases: []string{"Not all instances running in IGM", "Timed out waiting for cluster initialization", "scale.up.error.waiting.for.instances.timeout"}, Favors: cloudSide,
			Excludes: selfManaged, Checks: gkeChecks,
			Says: "The instance group did not bring up all its machines"},
		{Name: "eks", Phrases: []string{"failed to join the kubernetes cluster", "NodeCreationFailure", "nodes are not joining", "nodes to join the cluster"},
			Unless: `Unhealthy nodes in the kubernetes cluster`, Favors: keptOut, Excludes: selfManaged, Says: "The instances were launched, and did not join the cluster"},
		{Name: "launch", Phrases: []string{"AsgInstanceLaunchFailures", "Launching EC2 instance failed", "SUCCESS signal(s) out of", "Group did not stabilize", "Need at least 1 healthy instances in ASG", "failed to stabilize"},
			Unless: `Received [1-9]\d* SUCCESS`, Favors: cloudSide, Says: "The Auto Scaling group did not get its instances"},
		{Name: "kops", Phrases: []string{"has not yet joined cluster", "did not have enough nodes"}, Favors: keptOut, Says: "Machines of the cluster have not joined it"},
		{Name: "aks", Phrases: []string{"VMExtensionProvisioningError", "VMExtensionError_", "OutboundConnFailVMExtensionError", "K8SAPIServerConnFailVMExtensionError", "ControlPlaneAddOnsNotReady", "Unable to establish outbound connection from agents", "Unable to establish connection from agents"},
			Favors: []Cause{PortBlocked, RouteMissing, DNSFailure}, Excludes: selfManaged, Says: "The nodes' start-up script failed, most often for want of a way out"},
		{Name: "autoscaler", Phrases: []string{"failed to register within", "Scale-up timed out for node group", "Removing unregistered node", "longUnregistered", "registration ttl", "Node not registered with cluster", "terminating due to timeout"},
			Regexp: `register within|timed out for node group|Removing unregistered|longUnregistered(?:=|: )[1-9]|due to registration ttl|not registered with cluster|due to timeout.*regist`,
			Favors: keptOut, Says: "A machine that the autoscaler asked for has not registered"},
		{Name: "cluster-api", Phrases: []string{"Node failed to report startup in", "NodeStartupTimeout", "no matching Node", "Waiting for a node with matching ProviderID", "Waiting for a Node with spec.providerID", "No matching Node for Machine", "cannot find node with matching ProviderID"},
			Unless: `(?i)nodeStartupTimeout"?[:=] ?"?\d`, Favors: []Cause{CloudInitNotRun, PortBlocked, RouteMissing}, Says: "A machine exists, and no node has registered for it"},
		{Name: "rancher-roles", Phrases: []string{"and worker node to be registered", "worker node have to be registered", "Waiting for etcd and controlplane nodes to be registered", "Waiting for etcd, controlplane and worker nodes to be registered", "waiting for viable init node"},
			Favors: []Cause{RolesMissing, PortBlocked, DNSFailure}, Says: "Rancher waits for a node of each role: one may be unassigned, or its node may be unable to register"},
		{Name: "rancher-agent", Phrases: []string{"waiting for agent to check in", "Waiting to register with Kubernetes", "Waiting for node ref", "waiting for cluster agent to connect"},
			Without: nodeStarted, Favors: []Cause{DNSFailure, PortBlocked, CloudInitNotRun}, Says: "Rancher waits for a node's agent to call in"},
		{Name: "node-password", Phrases: []string{"Node password rejected"}, ClearedBy: nodeStarted, Favors: []Cause{StaleState, DuplicateHostname},
			Says: "The server holds another password for this node's name: from an earlier install, or from a second node of that name"},
		{Name: "unauthorized", Phrases: []string{"Unable to register node", "Failed to list *v1.Node: Unauthorized", "CSINode publishing: Unauthorized"}, Regexp: `Unauthorized|is forbidden`,
			ClearedBy: nodeStarted, Favors: []Cause{IAMDenied, StaleState, JoinTokenInvalid}, Against: []Cause{PortBlocked, RouteMissing, QuotaExceeded, CapacityUnavailable},
			Says: "The kubelet reaches the API server, which does not accept it"},
		{Name: "unregistered", Phrases: []string{"Unable to register node", "Error getting node"}, Regexp: `Unable to register node|node "[^"]+" not found`, Min: 3, Without: nodeStarted,
			Says: "The kubelet has not registered its node"},
		{Name: "count", Phrases: []string{"nodes out of expected", "register timeout", "minions to run", "nodes to be registered", "nodes to register", "nodes to join", "to join the cluster", "to join kubernetes cluster", "worker nodes, "},
			Regexp: `(?i)out of expected \d|nodes?\(?s?\)? register timeout|(?:timed? ?out|failed|gave up)\b.{0,60}waiting for .{0,60}to (?:be registered|register|join)|Got 0 worker nodes`,
			Says:   "The provisioner gave up waiting for its nodes"},
		statement("Some nodes have not joined",
			`\b(?:nodes?|instances?|workers?|machines?)\b`+gap+`(?:(?:are|is|were|have|has) not (?:yet )?(?:registered|joined)|(?:did not|didn.t|never|failed to) (?:register|join))`,
			"not registered", "not joined", "not yet registered", "did not register", "did not join", "didn't join", "never joined", "never registered", "failed to join the cluster").unless(`(?i)csi|driver|plugin|provider|subscription|scheme`),
	},
	Live: nodesAreMissing,
})

// provisioning is how long a machine of a managed cluster may take to become a node.
const provisioning = 15 * time.Minute

func nodesAreMissing(b *scene) Observation {
	seen := nodesMissingCloud(b)
	for _, kube := range b.Kube {
		for _, managed := range kube.Managed {
			for _, machine := range managed.Machines {
				if machine.Node == "" && b.CollectedAt.Sub(managed.CreatedAt) > provisioning {
					text := fmt.Sprintf("%s %v is not a node: %s", strings.Join(machine.Roles, ", "), machine.Addresses, strings.Join(machine.Problems, "; "))
					seen.show(machine.Name, Quote{Source: kube.Source + ": machine " + machine.Name, Text: text})
					seen.Summary = fmt.Sprintf("In cluster %s, %s has not become a node.", managed.Name, someOf(seen.Nodes))
				}
			}
		}
	}
	return seen
}
