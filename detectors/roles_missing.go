package detectors

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

var _ = register(Detector{
	Cause: RolesMissing,
	Page: Page{
		Title:      "No node has the etcd, control plane or worker role",
		What:       "Rancher and RKE build nothing until each of the three roles has a node. A lone node that was registered with only some of them waits for ever.",
		LookAlikes: "RKE drops hosts that it cannot enter by SSH, and then reports a missing role: the SSH error above it is the cause. Rancher's wait for each role is also normal while the first nodes register.",
		Fix:        "Register a node with the missing role. One machine may have all three: `--etcd --controlplane --worker`.",
	},
	Explains:  brokenNode,
	Check:     atDesk(Inspects, "In Rancher's own cluster: each of etcd, control-plane and worker must be on some machine.", "kubectl get machines.cluster.x-k8s.io -A -L rke.cattle.io/etcd-role,rke.cattle.io/control-plane-role,rke.cattle.io/worker-role"),
	ClearedBy: provisioned,
	Messages: []Message{
		{Name: "rke", Phrases: []string{"must have at least one etcd plane host", "must have at least one control plane host", "must have at least one worker plane host"}, Regexp: `at least one (?P<role>etcd|control|worker) plane`,
			Without: []Ref{Ref(SSHUnavailable), hostDropped}, Unless: `failed to connect to the following`, Says: "No node has the {role} plane role"},
		{Name: "no-role", Phrases: []string{"Role for host", "must select at least one role", "at least one role", "No roles defined"}, Regexp: `Role for host \S+ is not provided|(?i:(?:select|specify|have) at least one role|No roles defined)`, Says: "A node was given no role"},
		{Name: "inventory", Phrases: []string{"groups.get("}, Regexp: `assertion.*groups\.get\(\W*(?P<role>etcd|kube[_-]\w+)`, Says: "The inventory's group {role} is empty"},
		statement("The configuration gives no node a role that a cluster needs",
			`(?:must (?:have|be|specify|contain)|requires?|needs?) at least (?:one|1) (?:\w+ )?(?:control.?plane|controller|master|etcd) (?:node|host|machine)|`+
				`\bno (?:control.?plane|controller|master|etcd) (?:node|host)s? (?:are |is |were )?(?:defined|specified|configured|provided)|number of (?:etcd|master|control.?plane)\S* cannot be 0`,
			"at least one", "at least 1", "hosts defined", "nodes defined", "are defined", "hosts specified", "nodes specified", "nodes configured", "cannot be 0").unless(`(?i)to be registered|failed to connect|waiting`),
	},
	Fix:  steps(atDesk(Manual, "Give a node the missing role: in cluster.yml, or by running Rancher's registration command on it with these flags.", "REGISTRATION_COMMAND --etcd --controlplane --worker")),
	Live: rolesAreUnfilled,
})

var hostDropped = signal(Message{Name: "host-dropped", Phrases: []string{"from node lists", "Failed to set up SSH tunneling"}})

// registering is how long people may take to register one machine after another.
const registering = 10 * time.Minute

// rolesAreUnfilled judges the clusters that Rancher waits for.
func rolesAreUnfilled(b *scene) (verdict Verdict) {
	for _, kube := range b.Kube {
		for _, managed := range kube.Managed {
			filled := slices.Clone(managed.PoolRoles)
			var machines []string
			for _, machine := range managed.Machines {
				filled = append(filled, machine.Roles...)
				machines = append(machines, fmt.Sprintf("%s (%s)", machine.Name, strings.Join(machine.Roles, ", ")))
			}
			missing := slices.DeleteFunc([]string{"etcd", "controlplane", "worker"}, func(role string) bool { return slices.Contains(filled, role) })
			given := managed.PoolRoles != nil || managed.Custom && machines != nil && (b.CollectedAt.Sub(managed.CreatedAt) > registering || givenLogsShow(b, NodesMissing))
			if len(missing) == 0 || !given {
				continue
			}
			verdict.Findings = append(verdict.Findings, Finding{
				Summary:  fmt.Sprintf("Cluster %s has no machine with the role %s, and Rancher waits for one.", managed.Name, strings.Join(missing, " or ")),
				Evidence: []Quote{{Source: kube.Source + ": machines of " + managed.Name, Text: cmp.Or(someOf(machines), "none yet")}},
				Fix:      []Step{atDesk(Manual, "Give a machine pool those roles, or run Rancher's registration command on a machine with these flags.", "REGISTRATION_COMMAND --"+strings.Join(missing, " --"))},
			})
		}
	}
	if b.beforeInstall() {
		return rolesAreUnplanned(b)
	}
	if verdict.Findings == nil {
		return onlyEtcdRuns(b)
	}
	return verdict
}

// onlyEtcdRuns sees it on the machines: the installer waits for nodes, and every one that there is runs nothing but etcd.
func onlyEtcdRuns(b *scene) Verdict {
	waits := b.logs.named(Ref(NodesMissing+"/rancher-roles")) != nil
	if !waits || !b.allExamined() || slices.ContainsFunc(b.known.Nodes, func(n *cluster.Node) bool { return !n.Etcd || n.ControlPlane && !etcdOnly(n) }) {
		return Verdict{}
	}
	node := b.known.Nodes[0]
	return Verdict{Findings: []Finding{{
		Summary:  "Every machine of the cluster has only the etcd role, and the installer waits for a control plane and a worker.",
		Evidence: append(measured(node, "programs", "etcd, and no API server"), b.logs.named(Ref(NodesMissing+"/rancher-roles")).quotes()...),
		Fix:      []Step{atDesk(Manual, "Register a machine with the other roles, or this one again with all three.", "REGISTRATION_COMMAND --etcd --controlplane --worker")},
	}}}
}

// etcdOnly reports whether a server of k3s or RKE2 runs no API server.
func etcdOnly(node *cluster.Node) bool {
	return node.Distro() != "" && !node.Runs("kube-apiserver") && !evidence.HostListeners.Get(node.Host).OnPort(cluster.APIPort)
}

// rolesAreUnplanned lets kubeadm and k3s do without a worker, since their servers can run pods.
func rolesAreUnplanned(b *scene) Verdict {
	var missing []string
	for _, role := range evidence.Roles() {
		if !slices.ContainsFunc(b.Hosts, func(h evidence.Host) bool {
			plan := evidence.HostPlan.Get(h)
			return plan.Has(role) || role == evidence.WorkerRole && !strings.HasPrefix(plan.Profile.Base, "rke")
		}) {
			missing = append(missing, string(role))
		}
	}
	if missing == nil || len(b.Hosts) == 0 {
		return Verdict{}
	}
	return Verdict{Findings: []Finding{{
		Summary:  fmt.Sprintf("No machine is to have the role %s.", strings.Join(missing, " or ")),
		Evidence: []Quote{{Source: "the planned roles", Text: fmt.Sprintf("%s: %v", b.Hosts[0].Name, evidence.HostPlan.Get(b.Hosts[0]).Roles)}},
		Fix:      []Step{atDesk(Manual, "Give a machine that role in the inventory. One machine may have all three.", "falter check --role HOST=etcd,controlplane,worker")},
	}}}
}
