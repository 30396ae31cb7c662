package detectors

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
	ClearedBy: []Ref{alarmDisarmed},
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
})
