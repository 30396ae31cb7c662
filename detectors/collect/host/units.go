package host

import (
	"strings"
	"time"

	"github.com/falterlab/falter/detectors/evidence"
)

// clusterUnits are the services whose journals are read too.
var clusterUnits = []string{
	"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "containerd", "crio", "docker",
	"k3s", "k3s-agent", "rke2-server", "rke2-agent", "rancher-system-agent",
}

var _ = register(probe{
	name: "units",
	script: `
[ -d /run/systemd/system ] || exit
within 8 systemctl show -p Id,LoadState,ActiveState,SubState,UnitFileState,Result,NRestarts,ExecStart,Job,StateChangeTimestampMonotonic,TasksCurrent,TasksMax,LimitNOFILESoft \
	ssh sshd ssh.socket sshd.socket firewalld ufw nftables netfilter-persistent iptables cri-docker ` +
		strings.Join(clusterUnits, " ") + ` || skip "systemd does not answer"`,
	parse: func(g *gathered, out output) error {
		units := evidence.Units{}
		for block := range strings.SplitSeq(string(out), "\n\n") {
			state := output(block).pairs("=")
			if state["Id"] == "" || state["LoadState"] == "not-found" {
				continue
			}
			_, command, _ := strings.Cut(state["ExecStart"], "argv[]=")
			command, _, _ = strings.Cut(command, " ; ")
			units[state["Id"]] = evidence.Unit{
				Load: state["LoadState"], Active: state["ActiveState"], Sub: state["SubState"], FileState: state["UnitFileState"],
				Result: state["Result"], Restarts: parseInt(state["NRestarts"]), Flags: parseFlags(strings.Fields(command)),
				Queued: parseInt(state["Job"]) > 0, Changed: time.Duration(parseInt64(state["StateChangeTimestampMonotonic"])) * time.Microsecond,
				Tasks: parseInt(state["TasksCurrent"]), MaxTasks: parseInt(state["TasksMax"]), MaxFiles: parseInt(state["LimitNOFILESoft"]),
			}
		}
		evidence.HostUnits.Set(&g.Host, units)
		return nil
	},
})
