package detectors

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/falterlab/falter/detectors/evidence"
)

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

const (
	// etcdSyncLimit is what etcd asks of 99% of its log's syncs.
	etcdSyncLimit = 10 * time.Millisecond
	// maxSyncAllowance caps what is put down to a busy machine: a disk can be slow to write too.
	maxSyncAllowance = 40 * time.Millisecond
	// A sync of stalledSync makes etcd miss a heartbeat, and one of hungSync an election.
	stalledSync = 100 * time.Millisecond
	hungSync    = 2 * time.Second
	// minSyncs is how many it takes to tell a disk's pace from an outlier.
	minSyncs = 3
)

// diskPace is what a sync probe shows.
type diskPace int

const (
	paceUnknown diskPace = iota
	paceFast
	paceSlow
)

func etcdSlowDiskLive(b *scene) Verdict {
	var findings []Finding
	members, fast := 0, 0
	for _, h := range b.Hosts {
		if _, member := evidence.HostEtcd.Of(h); member || !h.Access.Entered {
			members++
		}
		switch probe := evidence.HostEtcdSync.Get(h); paceOf(probe, syncLimitOf(h)) {
		case paceSlow:
			findings = append(findings, slowDiskFinding(h, probe))
		case paceFast:
			if !etcdIOLimited(h) {
				fast++
			} else if f, slow := throttledDiskFinding(h); slow {
				findings = append(findings, f)
			}
		case paceUnknown:
		}
	}
	return Verdict{Findings: findings, RuledOut: members > 0 && fast == members}
}

func syncLimitOf(h evidence.Host) time.Duration {
	return cmp.Or(time.Duration(evidence.HostPlan.Get(h).Profile.SyncMillis)*time.Millisecond, etcdSyncLimit)
}

// etcdIOLimited reports whether etcd's cgroup has an I/O limit, which the sync probe does not feel.
func etcdIOLimited(h evidence.Host) bool {
	return slices.ContainsFunc(evidence.HostEtcdLoad.Get(h).Cgroups, func(c evidence.CgroupLimit) bool { return c.IO != nil })
}

// throttledDiskFinding finds a disk that is fast for the probe, and slow for etcd under its cgroup's limit.
func throttledDiskFinding(h evidence.Host) (Finding, bool) {
	load := evidence.HostEtcdLoad.Get(h)
	syncs := load.Metrics["etcd_disk_wal_fsync_duration_seconds_count"]
	mean := time.Duration(load.Metrics["etcd_disk_wal_fsync_duration_seconds_sum"] / max(syncs, 1) * float64(time.Second))
	limit := load.Cgroups[slices.IndexFunc(load.Cgroups, func(c evidence.CgroupLimit) bool { return c.IO != nil })]
	return Finding{
		Node:     h.Name,
		Summary:  fmt.Sprintf("etcd on %s is held to an I/O limit, and its syncs take %s on average; it needs under %s.", h.Name, inMilliseconds(mean), inMilliseconds(etcdSyncLimit)),
		Evidence: []Quote{{Source: h.Name + ": " + limit.Path, Text: strings.Join(limit.IO, "; ")}},
		Fix:      []Step{{Where: h.Name, Via: viaOf(h), Effect: Manual, Why: "Remove the I/O limit from etcd's unit, container or slice.", Command: shell("grep -s . %s/io.max %[1]s/blkio.throttle.write_*", limit.Path)}},
	}, mean > 2*etcdSyncLimit
}

// paceOf judges by the faster syncs, since a busy machine or a passing stall only ever adds time.
// The writes that were not synced show how much it adds.
func paceOf(probe evidence.SyncProbe, allowed time.Duration) diskPace {
	synced := slices.Sorted(slices.Values(probe.Synced))
	limit := allowed + min(3*medianOf(probe.Unsynced), maxSyncAllowance)
	if len(synced) < minSyncs {
		return paceOfFew(synced, probe.Pending)
	}
	firstStall, _ := slices.BinarySearch(synced, stalledSync)
	stallsOften := len(synced)-firstStall >= minSyncs && slices.Max(append([]time.Duration{0}, probe.Unsynced...)) < stalledSync/2
	switch {
	case synced[(len(synced)-1)/4] > limit, stallsOften:
		return paceSlow
	case medianOf(synced) <= limit:
		return paceFast
	}
	return paceUnknown
}

// paceOfFew judges a probe that ran out of time. The disk is to blame if it held up every write, for seconds in all.
func paceOfFew(synced []time.Duration, pending time.Duration) diskPace {
	waited := pending
	for _, took := range synced {
		if waited += took; took < stalledSync {
			return paceUnknown
		}
	}
	if waited < hungSync {
		return paceUnknown
	}
	return paceSlow
}

func medianOf(durations []time.Duration) time.Duration {
	if len(durations) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(durations))[len(durations)/2]
}

func slowDiskFinding(h evidence.Host, probe evidence.SyncProbe) Finding {
	var times []string
	for _, took := range probe.Synced {
		times = append(times, inMilliseconds(took))
	}
	if probe.Pending >= stalledSync {
		times = append(times, "still waiting after "+inMilliseconds(probe.Pending))
	}
	took := inMilliseconds(medianOf(probe.Synced))
	if len(probe.Synced) == 0 {
		took = "more than " + inMilliseconds(probe.Pending)
	} else if medianOf(probe.Synced) <= etcdSyncLimit {
		took = "up to " + inMilliseconds(slices.Max(probe.Synced))
	}
	folder := cmp.Or(probe.Folder, evidence.HostEtcd.Get(h).Settings["data-dir"], "/var/lib/etcd")
	quotes := []Quote{{Source: h.Name + ": sync probe", Text: fmt.Sprintf("write and fdatasync in %s: %s", folder, strings.Join(times, ", "))}}
	metrics := evidence.HostEtcdLoad.Get(h).Metrics
	if count := metrics["etcd_disk_wal_fsync_duration_seconds_count"]; count > 0 {
		mean := time.Duration(metrics["etcd_disk_wal_fsync_duration_seconds_sum"] / count * float64(time.Second))
		quotes = append(quotes, Quote{Source: h.Name + ": etcd metrics", Text: fmt.Sprintf("mean of %.0f log syncs since etcd started: %s", count, inMilliseconds(mean))})
	}
	// The folder's path on the host differs where etcd is in a container.
	onHost := strings.TrimSuffix(folder, "/member/wal")
	if pid := evidence.HostEtcd.Get(h).PID; pid != 0 && strings.HasPrefix(onHost, "/var/lib/rancher/etcd") {
		onHost = fmt.Sprintf("/proc/%d/root%s", pid, onHost)
	}
	return Finding{
		Node:     h.Name,
		Summary:  fmt.Sprintf("etcd's disk on %s takes %s to sync a write; etcd needs under %s.", h.Name, took, inMilliseconds(syncLimitOf(h))),
		Evidence: quotes,
		Fix: []Step{{
			Where: h.Name, Via: viaOf(h), Effect: Manual,
			Why:     "Give etcd's data a faster disk of its own (a local SSD, or a volume with provisioned IOPS), or stop what else uses this one. This shows which disk it is on now.",
			Command: "df -hT " + shellescape.Quote(onHost),
		}, {
			Where: h.Name, Via: viaOf(h), Effect: Inspects,
			Why:     "Check the disk afterwards: these 100 synced writes should take under one second.",
			Command: fmt.Sprintf(`f=$(mktemp -p %s) && { dd if=/dev/zero of="$f" bs=2300 count=100 oflag=dsync; rm -f "$f"; }`, shellescape.Quote(onHost)),
		}},
	}
}

func inMilliseconds(d time.Duration) string {
	if d < etcdSyncLimit {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.0f ms", d.Seconds()*1000)
}
