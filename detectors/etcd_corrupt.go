package detectors

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

// otherBoltUsers keep bbolt or SQLite files too, and fail with the same words.
const otherBoltUsers = `containerd\[|dockerd\[|(?i:influx|consul|vault|grafana|rpmdb)`

var _ = register(Detector{
	Cause: EtcdCorrupt,
	Page: Page{
		Title:      "etcd's data is damaged",
		What:       "etcd's write-ahead log, snapshot or database file fails its checks, usually after a power cut or a disk fault. The member exits at every start, or refuses writes, and cannot mend itself.",
		LookAlikes: "A torn last record is repaired at start and is harmless, as is `required revision has been compacted`. `cluster ID mismatch` is data from another cluster, not damage.",
		Fix:        "With most members healthy, remove the damaged one and add it again with an empty data folder. Otherwise restore the latest snapshot. Copy the damaged folder first.",
	},
	Explains:  brokenEtcd,
	Hides:     []Cause{EtcdQuorumLost},
	Check:     onNode(etcdNode, Inspects, "A damaged member says so in its last lines before it exits.", etcdJournal+" | grep -iE 'panic|fatal|crc|corrupt' | tail"),
	Local:     true,
	ClearedBy: []Ref{etcdServing, serverUp},
	Messages: []Message{
		{Name: "wal", Phrases: []string{"walpb: crc mismatch", "wal: crc mismatch", "wal: max entry size limit exceeded", "failed to read WAL, cannot be repaired", "read wal error", "wal: file not found", "wal: snapshot not found", "wal: snapshot mismatch", "wal: slice bounds out of range", "wal: conflicting metadata", "unexpected block type"},
			Unless: `permission denied|no space left|failed to purge`, Says: "etcd cannot read its write-ahead log"},
		{Name: "snapshot", Phrases: []string{"failed to find database snapshot file", "recovering backend from snapshot error", "failed to recover v3 backend from snapshot", "snap: crc mismatch", "snap: snapshot file doesn't exist", "/snap/db) of the backend is missing", "corrupted snapshot file"},
			Says: "etcd's database and its snapshots do not fit together"},
		{Name: "pages", Phrases: []string{"failed to get all reachable pages", "assertion failed: Page expected to be", "invalid freelist page", "panic: invalid page type", "already freed", "invalid page type:", "unreachable unfreed"},
			Regexp: `(?i)page`, Unless: otherBoltUsers, Without: []Ref{runtimeStack}, Says: "The pages of etcd's database file are damaged"},
		{Name: "database", Phrases: []string{"failed to open database", "cannot open database at"}, Regexp: `snap/db.*(?:invalid database|checksum error|file size too small|version mismatch|invalid argument)`, Says: "etcd's database file is not a valid database"},
		{Name: "raft-log", Phrases: []string{"Was the raft log corrupted, truncated, or lost", "panic: cannot use none as id"}, Says: "This member's log is shorter than what it had confirmed to the leader"},
		{Name: "inconsistent", Phrases: []string{"etcdserver: corrupt cluster", "alarm:CORRUPT", "found data inconsistency with peers", `"alarm":"CORRUPT"`, "ALARM CORRUPT", "checkInitialHashKV failed"}, Says: "etcd's members hold different data"},
		{Name: "sqlite", Phrases: []string{"database disk image is malformed"}, Regexp: `k3s|kine|rpc error|starting kubernetes|compact`, Says: "The SQLite file that stands in for etcd is damaged",
			Fix: steps(onNode(thisNode, Manual, "Stop k3s and salvage what can be read, as shown. Then put the new file, or a backup, in place of state.db; rows that could not be read are lost.",
				"cd /var/lib/rancher/k3s/server/db && sqlite3 state.db .recover | sqlite3 recovered.db"))},
		{Name: "contents", Phrases: []string{"state.commit", "mvcc: cannot unmarshal event", "failed to unmarshal mvccpb.KeyValue", "snapshot file integrity check failed"}, Regexp: `state\.commit \d+ is out of range|unmarshal|integrity`, Says: "etcd's stored records do not fit together"},
	},
	Fix: fixes{
		"": steps(
			onNode(thisNode, Manual, "Keep a copy of the damaged data.", "cp -a /var/lib/etcd /var/lib/etcd.damaged"),
			onNode("a healthy etcd node", Manual, "If most members are healthy: remove the damaged member from this list and add it again with an empty data folder.", etcdctl("")+" member list"),
			onNode(thisNode, Manual, "Otherwise restore a snapshot and point etcd at the new folder. Every change since the snapshot is lost.", "etcdutl snapshot restore SNAPSHOT --data-dir /var/lib/etcd.restored")),
		"rke": steps(atDesk(Manual, "Restore a snapshot from /opt/rke/etcd-snapshots. Every change since the snapshot is lost.", "rke etcd snapshot-restore --config cluster.yml --name SNAPSHOT")),
	}.withRancher(steps(
		onNode(thisNode, Manual, "If most servers are healthy: stop the service, delete this node from the cluster, move its data aside as shown, and start it to join again.", "mv /var/lib/rancher/{distro}/server/db /var/lib/rancher/{distro}/server/db.damaged"),
		onNode(thisNode, Manual, "Otherwise stop the service and restore a snapshot. Every change since the snapshot is lost.", "{distro} server --cluster-reset --cluster-reset-restore-path /var/lib/rancher/{distro}/server/db/snapshots/SNAPSHOT"),
	)).choose,
	OnNode: etcdIsDamaged,
})

var runtimeStack = signal(Message{Name: "runtime-stack", Phrases: []string{"containerd/metadata.(*DB)", "containerd/core/metadata.(*DB)", "containerd/snapshots/storage.", "libnetwork/datastore."}})

func etcdIsDamaged(b *scene, node *cluster.Node) *Finding {
	load, damage := evidence.HostEtcdLoad.Get(node.Host), evidence.HostEtcdDamage.Get(node.Host)
	seen := b.logged(EtcdCorrupt).where(func(s *sighting) bool { return s.log.Node == node.Name })
	switch {
	case !node.Etcd || len(load.Reads) > 0 && damage == "":
		return nil
	case strings.Contains(load.Unhealthy, "CORRUPT"):
		damage = "it has raised its CORRUPT alarm"
	case damage == "" && seen != nil:
		damage = "it cannot read them when it starts"
	case damage == "":
		return nil
	}
	data := cmp.Or(evidence.HostEtcd.Get(node.Host).Settings["data-dir"], "/var/lib/etcd")
	mend := at(node, Manual, "Restore a snapshot, and point etcd at the new folder. Every change since the snapshot is lost.", "etcdutl snapshot restore SNAPSHOT --data-dir %s", data+".restored")
	for _, other := range b.known.Nodes {
		if other != node && len(evidence.HostEtcdLoad.Get(other.Host).Reads) > 0 {
			mend = at(other, Manual, "The other members work, so nothing is lost: remove "+node.Name+" from this list, and add it again with an empty data folder.", etcdctlOn(other)+" member list")
		}
	}
	return &Finding{
		Summary:  fmt.Sprintf("The files of etcd on %s are damaged: %s.", node.Name, damage),
		Evidence: measured(node, data, "%s", damage),
		Fix:      []Step{at(node, Manual, "Keep a copy of the damaged data.", "cp -a %s %s", data, data+".damaged"), mend},
	}
}
