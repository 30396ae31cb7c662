package host

import (
	"al.essio.dev/pkg/shellescape"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

// A bbolt file has its magic number and its length in each of its first two pages, and opens if one is right.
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
word() { within 1 od -An "-t$1" -j "$2" -N 4 "$db" || [ $? = 1 ]; }
page=$(getconf PAGESIZE || echo 4096) problem="has no valid meta page"
for meta in 16 $((page + 16)); do
	magic=$(word x4 $meta) && pages=$(word u4 $((meta + 40))) && size=$(wc -c <"$db") || exit
	case $magic in *ed0cdaed) ;; *) continue ;; esac
	[ "$size" -lt $((pages * page)) ] || exit
	problem="is cut short, at $size of $((pages * page)) bytes"
done
[ -s "$db" ] && echo "member/snap/db $problem"`
	},
	parse: func(g *gathered, out output) error {
		evidence.HostEtcdDamage.Set(&g.Host, out.trimmed())
		return nil
	},
})
