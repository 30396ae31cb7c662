package detectors

// The places of steps where the evidence names no machine. thisNode is the one that logged the message.
const (
	thisNode         = ""
	failingNode      = "the failing node"
	controlPlaneNode = "a control plane node"
	etcdNode         = "each etcd node"
	workstation      = "your workstation"
)

// onNode is a step for a shell on a node.
func onNode(where string, effect Effect, why, command string) Step {
	return Step{Where: where, Via: ViaSSH, Effect: effect, Why: why, Command: command}
}

// atDesk is a step for the user's own machine.
func atDesk(effect Effect, why, command string) Step {
	return Step{Where: workstation, Via: ViaOperator, Effect: effect, Why: why, Command: command}
}

// viaCloud is a step for a cloud's command line.
func viaCloud(effect Effect, why, command string) Step {
	return Step{Where: workstation, Via: ViaCloud, Effect: effect, Why: why, Command: command}
}

// restartKubelet restarts whichever unit runs the kubelet, on any distribution that has systemd.
const restartKubelet = `for u in kubelet k3s k3s-agent rke2-server rke2-agent; do if systemctl -q is-enabled $u 2>/dev/null; then systemctl restart $u; fi; done`

// kubeletJournal prints the recent log of whichever unit runs the kubelet.
const kubeletJournal = `journalctl --no-pager -n 200 -u kubelet -u 'k3s*' -u 'rke2-*'`
