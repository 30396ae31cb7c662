package host

import (
	"al.essio.dev/pkg/shellescape"
	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

// A bbolt file has its magic number in each of its first two pages, and opens if one is whole.
var _ = register(probe{
	name:      "etcd-files",
	needsRoot: true,
	followUp: func(node *cluster.Node, _ *cluster.Cluster) string {
		etcd := evidence.HostEtcd.Get(node.Host)
		if etcd.Settings["data-dir"] == "" {
			return ""
		}
		return "db=" + shellescape.Quote(etcdPath(etcd, etcd.Settings["data-dir"])+"/member/snap/db") + `
[ -s "$db" ] && have od || exit
for offset in 16 $(($(getconf PAGESIZE || echo 4096) + 16)); do
	magic=$(within 1 od -An -tx4 -j $offset -N 4 "$db") || [ $? = 1 ] || exit
	case $magic in *ed0cdaed) exit ;; esac
done
[ -s "$db" ] && echo "member/snap/db has no valid meta page"`
	},
	parse: func(g *gathered, out output) error {
		evidence.HostEtcdDamage.Set(&g.Host, out.trimmed())
		return nil
	},
})
