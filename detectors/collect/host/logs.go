package host

import (
	"context"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

// logFilesScript prints the ends of the logs that were written in the last 15 minutes.
const logFilesScript = `
set --
for file in /var/log/pods/kube-system_etcd-*/*/*.log /var/log/pods/kube-system_kube-apiserver-*/*/*.log \
	/var/lib/rancher/rke2/agent/logs/kubelet.log /var/lib/rancher/*/agent/containerd/containerd.log \
	/var/lib/rancher/rke/log/etcd_*.log /var/lib/rancher/rke/log/kube-apiserver_*.log /var/lib/rancher/rke/log/kubelet_*.log; do
	[ -f "$file" ] && set -- "$@" "$file"
done
[ $# = 0 ] || find -L "$@" -mmin -15 -exec tail -n 300 /dev/null {} +`

var _ = register(probe{
	name:      "logs",
	needsRoot: true,
	followUp: func(node *cluster.Node, _ *cluster.Cluster) string {
		if node.Planned {
			return ""
		}
		script := `journal() { section "journalctl -u $1"; within 4 journalctl -q -b -u "$1" --since -15min -n 300 -o short-iso --no-pager; }` + "\n"
		for _, name := range clusterUnits {
			if evidence.HostUnits.Get(node.Host)[name+".service"].Wanted() {
				script += "journal " + name + "\n"
			}
		}
		if evidence.HostMachine.Get(node.Host).SELinuxEnforcing {
			script += "section ausearch; within 4 ausearch --input-logs --raw -m avc -ts recent | tail -n 300\n"
		}
		return script + logFilesScript
	},
	parse: func(g *gathered, out output) error {
		for source, text := range out.sections() {
			if text.trimmed() == "" {
				continue
			}
			log, err := g.readLog(context.Background(), g.Name+": "+source, strings.NewReader(string(text)))
			if err != nil {
				g.skip(source, err.Error())
				continue
			}
			log.Node = g.Name
			g.logs = append(g.logs, log)
		}
		return nil
	},
})
