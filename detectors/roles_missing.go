package detectors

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
	Fix: steps(atDesk(Manual, "Give a node the missing role: in cluster.yml, or by running Rancher's registration command on it with these flags.", "REGISTRATION_COMMAND --etcd --controlplane --worker")),
})

var hostDropped = signal(Message{Name: "host-dropped", Phrases: []string{"from node lists", "Failed to set up SSH tunneling"}})
