package detectors

import "time"

var _ = register(Detector{
	Cause: EtcdSlowDisk,
	Page: Page{
		Title:      "etcd's disk syncs too slowly",
		What:       "etcd answers a write only after it is synced to disk, and needs 99% of syncs to take under 10 ms. On a slower disk requests queue, heartbeats come late and the leader changes, so the API server times out and controllers lose their leases.",
		LookAlikes: "`took too long` and `likely from slow disk` also appear when etcd is short of CPU or its peers are far away. Repeated `slow fdatasync` (`sync duration of` before 3.5) times the disk itself, but only appears above 1 s: a disk can be far too slow without it. A sync probe beside etcd's data settles it.",
		Fix:        "Give etcd's data folder an SSD of its own, or a volume with provisioned IOPS, and move other heavy writers off it. Network storage, SD cards and burstable volumes that have spent their credit are the usual culprits.",
	},
	Explains: brokenEtcd,
	Hides:    []Cause{EtcdQuorumLost, EtcdSlowNetwork},
	Check:    onNode(etcdNode, Inspects, "Times 500 synced writes beside etcd's data, in a temporary file. Over 5 s in all (10 ms each) is too slow for etcd.", syncProbeCommand),
	Local:    true,
	Messages: []Message{
		{Name: "slow-sync", Phrases: []string{"slow fdatasync", "sync duration of"}, Regexp: `(?:sync duration of |"?took"?[:=] ?"?)(?P<took>` + duration + `)`,
			Min: 2, Enough: frequent, Yields: true,
			Says: "{count} syncs of etcd's write-ahead log{span} took {range}; a healthy disk needs under 10ms"},
		{Name: "alert", Phrases: []string{"percentile fsync durations are", "percentile fync durations are", "percentile commit durations"}, Regexp: `durations (?:are )?(?P<latency>\d+(?:\.\d+)?s)`,
			Says: "etcd's monitoring measured {latency} for the slowest 1% of disk writes; a healthy disk needs under 10ms"},
		{Name: "benchmark", Phrases: []string{"percentile of the fsync is greater than the recommended"}, Says: "The disk benchmark for etcd measured syncs above the limit of 10ms"},
		{Name: "blocked-task", Phrases: []string{"blocked for more than"}, Regexp: `task (?:etcd|jbd2/\S+):\d+ blocked`, Hint: true},
		{Name: "slow-commit", Phrases: []string{"Detected leader change increase of"}, Regexp: `disk metrics`, Hint: true, Shows: EtcdSlow, Says: "etcd's leader changes often"},
	},
	Fix: steps(
		onNode(thisNode, Inspects, "Confirm it: over 5 s for these 500 synced writes is too slow for etcd.", syncProbeCommand),
		onNode(thisNode, Manual, "See which disk holds the data and what else writes to it. Then move those writers, or etcd's data to an SSD of its own, one member at a time.",
			"df /var/lib/etcd /var/lib/rancher 2>/dev/null; lsblk -o NAME,ROTA,TRAN,SIZE,MOUNTPOINT; pidstat -d 5 1"),
	),
	Live: etcdSlowDiskLive,
})

const syncProbeCommand = `d=$(ls -d /var/lib/etcd /var/lib/rancher/*/server/db /var/lib 2>/dev/null | tail -n 1); f=$(mktemp -p "$d") && dd if=/dev/zero of="$f" bs=2300 count=500 oflag=dsync; rm -f "$f"`

// frequent tells a run of delays from the odd one that any machine logs in the course of days.
func frequent(f Facts) bool {
	return f.Duration("period") <= time.Duration(f.Int("count"))*time.Hour
}
