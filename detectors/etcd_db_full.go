package detectors

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

var alarmDisarmed = signal(Message{Name: "alarm-disarmed", Phrases: []string{"alarm NOSPACE disarmed", "Alarm disarmed successfully", "Disarmed etcd alarm", "action:DEACTIVATE"}})

var _ = register(Detector{
	Cause: EtcdDBFull,
	Page: Page{
		Title:      "etcd's database has reached its space quota",
		What:       "When the database outgrows its quota, 2 GiB by default, etcd raises the NOSPACE alarm and refuses every write. The alarm stays until someone disarms it, even after space is freed.",
		LookAlikes: "`etcdserver: no space` and `database space exceeded` are about the quota, and the disk may be nearly empty. A full disk says `no space left on device`.",
		Fix:        "Compact old revisions, defragment each member, then disarm the alarm. If the live data is really that large, delete what piled up (often events or secrets) or raise `--quota-backend-bytes`, up to 8 GiB.",
	},
	Explains:  brokenEtcd,
	Check:     onNode(etcdNode, Inspects, "Compare the database's size with the quota, 2 GiB unless --quota-backend-bytes is set.", "ls -lh /var/lib/etcd/member/snap/db /var/lib/rancher/*/server/db/etcd/member/snap/db 2>/dev/null"),
	ClearedBy: []Ref{alarmDisarmed, podsRun},
	Messages: []Message{
		{Name: "write-refused", Phrases: []string{"database space exceeded", "etcdserver: no space"}, Says: "etcd refuses writes because its database has reached the space quota"},
		{Name: "alarm", Phrases: []string{"alarm:NOSPACE", "alarm NOSPACE raised", `"alarm":"NOSPACE"`, "exceeded backend quota", "ALARM NOSPACE", `"alarm": "NOSPACE"`}, Unless: `(?i)disarm|DEACTIVATE`, Says: "etcd has raised its NOSPACE alarm"},
	},
	Fix: func(f Facts) []Step {
		ctl := etcdctl(f["distro"])
		return []Step{
			onNode("one etcd node", Destroys, "Discard the history of old revisions. Current objects are kept.",
				`rev=$(`+ctl+` endpoint status -w fields | sed -n 's/^"Revision" : //p' | head -n 1); `+ctl+` compact "$rev"`),
			onNode("each etcd node, one at a time", Repairs, "Give the freed space back. The member does not answer meanwhile.", ctl+" --command-timeout 5m defrag"),
			onNode("one etcd node", Repairs, "Let etcd accept writes again.", ctl+" alarm disarm"),
		}
	},
	OnNode:   etcdIsAtQuota,
	Measured: true,
})

func etcdIsAtQuota(b *scene, node *cluster.Node) *Finding {
	load := evidence.HostEtcdLoad.Get(node.Host)
	size, quota := load.Metrics["etcd_mvcc_db_total_size_in_bytes"], load.Metrics["etcd_server_quota_backend_bytes"]
	// The alarm is the whole cluster's, and any member can mend it.
	first := slices.IndexFunc(b.known.Nodes, func(n *cluster.Node) bool {
		return strings.Contains(evidence.HostEtcdLoad.Get(n.Host).Unhealthy, "NOSPACE")
	})
	if first < 0 || b.known.Nodes[first] != node {
		return nil
	}
	ctl := etcdctlOn(node)
	return &Finding{
		Summary:  fmt.Sprintf("etcd on %s has raised its NOSPACE alarm, and refuses writes: its database is %s, and its quota %s.", node.Name, inMebibytes(int64(size)), inMebibytes(int64(quota))),
		Evidence: measured(node, "etcd health check", "%s", load.Unhealthy),
		Fix: []Step{
			at(node, Destroys, "Discard the history of old revisions. Current objects are kept.",
				`rev=$(`+ctl+` endpoint status -w fields | sed -n 's/^"Revision" : //p' | head -n 1); `+ctl+` compact --physical "$rev" || :`),
			at(node, Repairs, "Give the freed space back, on each member in turn. A member does not answer meanwhile.", ctl+" --command-timeout 5m defrag --cluster"),
			at(node, Repairs, "Let etcd accept writes again. If the alarm comes back, raise --quota-backend-bytes, or find what writes so much.", ctl+" alarm disarm"),
		},
	}
}

// etcdctlOn gives the command that reaches the node's own member.
func etcdctlOn(node *cluster.Node) string {
	settings := evidence.HostEtcd.Get(node.Host).Settings
	if !evidence.HostUnits.Get(node.Host)["etcd.service"].Wanted() && !node.Has("etcdctl") || node.Distro() != "" {
		return etcdctl(node.Distro())
	}
	endpoint, _, _ := strings.Cut(cmp.Or(settings["advertise-client-urls"], "http://127.0.0.1:2379"), ",")
	if settings["cert-file"] == "" {
		return shell("etcdctl --endpoints %s", endpoint)
	}
	return shell("etcdctl --endpoints %s --cacert %s --cert %s --key %s", endpoint, settings["trusted-ca-file"], settings["cert-file"], settings["key-file"])
}
