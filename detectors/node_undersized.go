package detectors

import (
	"fmt"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

var _ = register(Detector{
	Cause: NodeUndersized,
	Page: Page{
		Title:      "The node has too few CPUs or too little memory for its role",
		What:       "A control plane needs 2 CPUs and about 2 GB of memory, and Rancher more. On less the installer refuses to start, or the kernel kills the API server or etcd.",
		LookAlikes: "A container that is killed at its own memory limit says `Memory cgroup out of memory`, and the node may have plenty. A pod that fits no node is `pod-too-large`.",
		Fix:        "Give the machine at least 2 CPUs and 4 GB. Ignoring the check only moves the failure later.",
	},
	Explains:  brokenEtcd,
	Hides:     []Cause{EtcdCPUStarved, EtcdQuorumLost},
	Check:     onNode(failingNode, Inspects, "A control plane needs 2 CPUs and 1700 MB, and the kernel should have killed nothing.", "nproc; free -m; dmesg | grep -i 'out of memory' | tail"),
	Local:     true,
	ClearedBy: provisioned,
	Messages: []Message{
		{Name: "cpus", Phrases: []string{"is less than the required", "[ERROR NumCPU]"}, Regexp: `CPUs (?P<have>\d+) is less than the required (?P<need>\d+)|NumCPU\]: ?$`, Unless: `WARNING`, Says: "The node has {have|too few} CPU, and needs {need|2}"},
		{Name: "memory", Phrases: []string{"the system RAM (", "[ERROR Mem]"}, Regexp: mayHold(`RAM \((?P<have>\d+ MB)\) is less than the minimum (?P<need>\d+ MB)`), Unless: `WARNING`, Says: "The node has {have|too little} of memory, and needs {need|1700 MB}"},
		{Name: "installer", Phrases: []string{"RSRC_INSUFFICIENT_CORES", "RSRC_INSUFFICIENT_SYS_MEMORY", "RSRC_INSUFFICIENT_REQ_MEMORY", "RSRC_INSUFFICIENT_CONTAINER_MEMORY", "SystemPoolSkuTooLow", "must use VM sku with more than"}, Says: "The installer finds too few CPUs or too little memory"},
		{Name: "assertion", Phrases: []string{"ansible_memtotal_mb", "ansible_processor_"}, Regexp: `assertion\W+ansible_(?:memtotal|processor)`, Says: "The installer finds too few CPUs or too little memory"},
		{Name: "reserved", Phrases: []string{"invalid Node Allocatable configuration"}, Regexp: `"(?:memory|cpu)"`, Says: "The kubelet is told to reserve more than the node has"},
		{Name: "killed", Phrases: []string{"Out of memory: Kill", "System OOM encountered"}, Regexp: `(?:process \d+ \(|victim process: )(?P<process>kube-apiserver|etcd|kubelet|k3s[\w-]*|rke2|rancher|kube-controller|kubelite)\b`, Unless: `(?i)memory cgroup`,
			Says: "The node ran out of memory, and the kernel killed {process}"},
		{Name: "short", Phrases: []string{"[WARNING NumCPU]", "[WARNING Mem]", "System OOM encountered", "NodeHasInsufficientMemory", "invoked oom-killer", "runtime: out of memory"}, Hint: true},
		statement("A check found too few CPUs or too little memory",
			`at least [\d.]+ ?(?:[GM]i?B?)? (?:of )?(?:memory|ram|v?cpus?|(?:cpu )?cores)`+gap+`(?:required|needed)|(?:requires|needs) at least [\d.]+ ?(?:[GM]i?B?)? (?:of )?(?:memory|ram|v?cpu|cores)|`+
				`\b(?:memory|ram|cpus?)\b`+gap+`(?:less than|below) the (?:usable |required )?minimum|total memory: `+gap+`\(rejected`,
			"at least", "less than the", "below the minimum", "Total memory: ").unless(`(?i)\[PASS|\(pass\)|\bpod\b|recommended minimum`),
	},
	Fix:    steps(onNode(thisNode, Manual, "Resize the machine to at least 2 CPUs and 4 GB, and try again. This shows what it has now.", "nproc; free -m")),
	OnNode: tooSmallForRole,
})

// kubeadm's minimums for a control plane, and the least memory in which any node's own programs run.
const (
	controlPlaneCPUs   = 2
	controlPlaneMemory = 1700 << 20
	nodeMemory         = 400 << 20
)

func tooSmallForRole(b *scene, node *cluster.Node) *Finding {
	machine := evidence.HostMachine.Get(node.Host)
	role, memory := "a node", int64(nodeMemory)
	kubeadmServer := node.ControlPlane && node.Standalone()
	if kubeadmServer {
		role, memory = "a control plane", controlPlaneMemory
	}
	var summary string
	switch least := evidence.HostPlan.Get(node.Host).Least(); {
	case node.Planned && machine.MemoryBytes > 0 && (machine.CPUs < least.CPUs || machine.MemoryBytes>>20 < least.MemoryMiB):
		summary = fmt.Sprintf("%s has %d CPUs and %s of memory, and its roles need %d and %d MiB.", node.Name, machine.CPUs, inMebibytes(machine.MemoryBytes), max(least.CPUs, 1), least.MemoryMiB)
	case node.Planned, !node.Kubelet && !node.ControlPlane:
		return nil
	// A small machine that works, or that fails for no want of size, is its owner's choice.
	case machine.MemoryBytes > 0 && machine.MemoryBytes < memory && (!b.well(node) || machine.MemoryBytes <= memory*3/4):
		summary = fmt.Sprintf("%s has %s of memory, and %s needs %s.", node.Name, inMebibytes(machine.MemoryBytes), role, inMebibytes(memory))
	case machine.CPUs == 1 && b.loggedOn(node, NodeUndersized) != nil && !b.well(node):
		summary = fmt.Sprintf("%s has 1 CPU, and a control plane needs %d.", node.Name, controlPlaneCPUs)
	default:
		return nil
	}
	return &Finding{
		Summary:  summary,
		Evidence: measured(node, "size", "%d CPUs, %s of memory", machine.CPUs, inMebibytes(machine.MemoryBytes)),
		Fix:      []Step{at(node, Manual, "Resize the machine to at least 2 CPUs and 4 GB, and try again. This shows what it has.", "nproc; free -m")},
	}
}
