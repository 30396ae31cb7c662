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

// etcdJournal prints etcd's recent log, whether it is a Docker container, a static pod or a unit.
const etcdJournal = `{ docker logs --tail 300 etcd; tail -qn 300 /var/log/pods/kube-system_etcd-*/etcd/*.log; journalctl --no-pager -n 300 -u etcd -u k3s -u rke2-server; } 2>&1`

// etcdctl gives the command that reaches the local etcd member without kubectl.
func etcdctl(distro string) string {
	const rancherCerts = ` --cacert $T/server-ca.crt --cert $T/server-client.crt --key $T/server-client.key`
	switch distro {
	case "rke":
		return "docker exec etcd etcdctl"
	case "k3s":
		return "T=/var/lib/rancher/k3s/server/tls/etcd; etcdctl" + rancherCerts
	case "rke2":
		return `T=/var/lib/rancher/rke2/server/tls/etcd; C='/var/lib/rancher/rke2/bin/crictl -r unix:///run/k3s/containerd/containerd.sock'; $C exec $($C ps -q --name '^etcd$') etcdctl` + rancherCerts
	}
	return `T=/etc/kubernetes/pki/etcd; crictl exec $(crictl ps -q --name '^etcd$') etcdctl --cacert $T/ca.crt --cert $T/healthcheck-client.crt --key $T/healthcheck-client.key`
}

// fixes holds a Fix for each distribution; the key "" serves kubeadm and every other.
type fixes map[string]func(Facts) []Step

func (byDistro fixes) choose(f Facts) []Step {
	if fix, ok := byDistro[f["distro"]]; ok {
		return fix(f)
	}
	return byDistro[""](f)
}

// withRancher adds the same Fix for k3s and RKE2, whose paths and units differ only in {distro}.
func (byDistro fixes) withRancher(fix func(Facts) []Step) fixes {
	byDistro["k3s"], byDistro["rke2"] = fix, fix
	return byDistro
}
