package detectors

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

var diskFreed = signal(Message{Name: "disk-freed", Phrases: []string{"status is now: NodeHasNoDiskPressure"}})

var _ = register(Detector{
	Cause: DiskFull,
	Page: Page{
		Title:      "A node's disk or inodes are full",
		What:       "Images cannot be unpacked and etcd cannot write. Well before that, at 85 to 90% full, the kubelet deletes images, evicts pods and taints the node.",
		LookAlikes: "`no space left on device` from inotify or from a cgroup is `limits-exhausted`, and etcd's `database space exceeded` is its own quota. `invalid capacity 0 on image filesystem` is routine as a kubelet starts.",
		Fix:        "Free or add space under `/var/lib`. If `df -h` shows room, look at `df -i`.",
	},
	Explains:  brokenEtcd,
	Hides:     []Cause{RegistryUnreachable, RuntimeDown, EtcdQuorumLost, EtcdCorrupt, CNIMissing, PlacementMismatch},
	Check:     onNode(failingNode, Inspects, "The kubelet needs 15% of the space and 5% of the inodes free.", "df -h / /var/lib /var/log; df -i / /var/lib"),
	Local:     true,
	ClearedBy: provisioned,
	Messages: []Message{
		{Name: "write", Phrases: []string{"no space left on device", "not enough space on the disk", "database or disk is full"}, Regexp: mayHold(`(?:write|open|mkdir|create|fallocate) (?P<top>/(?:var/lib/|var/)?[\w.-]+)`), Unless: notDiskSpace + `|/dev/shm`,
			Says: "The disk that holds {top|the node's data} is full"},
		{Name: "pressure", Phrases: []string{"NodeHasDiskPressure", "KubeletHasDiskPressure", "kubelet has disk pressure", "node had condition: [DiskPressure]", "low on resource: ephemeral-storage", "low on resource: inodes", "low on resource: nodefs", "low on resource: imagefs", "attempting to reclaim ephemeral-storage", "to reclaim\" resourceName=\"ephemeral-storage", "to reclaim nodefs", "to reclaim imagefs", "node has conditions: [DiskPressure]"},
			ClearedBy: []Ref{diskFreed}, Says: "The kubelet finds the disk nearly full, and evicts or refuses pods"},
		{Name: "taint", Phrases: []string{"node.kubernetes.io/disk-pressure", "node(s) had disk pressure"}, Regexp: `node\(s\) had|^Taints:`, ClearedBy: []Ref{diskFreed, podScheduled}, Yields: true, Says: "A node takes no pods because its disk is nearly full"},
		{Name: "images", Phrases: []string{"failed to garbage collect required amount of images", "FreeDiskSpaceFailed"}, Yields: true, Says: "The disk is over the kubelet's threshold, and deleting images does not free enough"},
		{Name: "listed", Phrases: []string{" 0 100% /"}, Regexp: ` 0 100% (?P<top>/(?:var(?:/lib(?:/(?:etcd|docker|containerd|kubelet|rancher))?)?)?)(?: |$)`, Unless: `loop\d|overlay|composefs|/dev/root`, Says: "The file system at {top} is full"},
		{Name: "installer", Phrases: []string{"is out of disk space", "RSRC_DOCKER_STORAGE", "have enough free space in"}, Says: "The installer finds the disk full"},
		statement("A check found too little disk space",
			`(?:not enough|insufficient|ran out of) (?:free |available )?(?:disk|storage) space|(?:disk|file ?system) is full`,
			"disk space", "storage space", "disk is full", "filesystem is full", "file system is full").unless(`nearly|almost`),
	},
	Fix: steps(
		onNode(thisNode, Inspects, "See which file system is full, and of what.", "df -h; df -i; du -xh -d 3 /var 2>/dev/null | sort -h | tail -n 15"),
		onNode(thisNode, Manual, "Delete what is not needed, or grow the disk. This removes unused images, which must then be pulled again, and old journals.", freeSpace)),
	OnNode:   diskIsFull,
	Measured: true,
})

// notDiskSpace matches the kernel's other tables, which report that they are full in a disk's words.
const notDiskSpace = `(?i:inotify|watch|fsnotify|cgroup|keyring|session key|bpf|semget|mount.*no space)|Failed to start cAdvisor`

const (
	// noRoom is less than any of a node's programs gets by with.
	noRoom, noInodes = 4 << 20, 16
	// etcdSegment is what etcd sets aside for each file of its log.
	etcdSegment = 64_000_000
)

func diskIsFull(b *scene, node *cluster.Node) *Finding {
	pressed := slices.Contains(b.registered[node].Pressures, "DiskPressure")
	for _, disk := range evidence.HostDisks.Get(node.Host) {
		forEtcd := node.Etcd && disk.Folder == cmp.Or(node.EtcdFolder(), "/var/lib/etcd")
		state := fmt.Sprintf("has %s free of %s", inMebibytes(disk.FreeBytes), inMebibytes(disk.Bytes))
		switch {
		case !node.NeedsAPI && !node.Etcd:
			continue
		case disk.Inodes > 0 && (disk.FreeInodes < noInodes || disk.Folder == "/var/lib/kubelet" && pressed && disk.FreeInodes*20 < disk.Inodes):
			state = fmt.Sprintf("has %d inodes free of %d", disk.FreeInodes, disk.Inodes)
		case disk.FreeBytes < noRoom && disk.FreeBytes*10 < disk.Bytes:
		case disk.Folder == "/var/lib" && disk.FreeBytes>>20 < evidence.HostPlan.Get(node.Host).Least().DiskMiB:
			state += ", less than the profile asks for"
		case forEtcd && disk.FreeBytes < etcdSegment:
			state += ", less than the 64 MB that etcd takes for each file of its log"
		case disk.Folder == "/var/lib/kubelet" && belowEviction(node, disk), pressed && disk.FreeBytes*100 < disk.Bytes*15:
			state += ", so little that the kubelet evicts pods"
		default:
			continue
		}
		return &Finding{
			Summary:  fmt.Sprintf("The file system of %s on %s %s.", disk.Folder, node.Name, state),
			Evidence: measured(node, "df", "%s, mounted on %s, %s", disk.Folder, disk.Mount, state),
			Fix: []Step{
				at(node, Inspects, "See what takes the space, or the inodes.", "du -xah %s 2>/dev/null | sort -h | tail -n 15; du -x --inodes %[1]s 2>/dev/null | sort -n | tail -n 5", disk.Mount),
				at(node, Manual, "Delete what is not needed, or grow the disk. This removes unused images, which must then be pulled again, and old journals.", freeSpace),
			},
		}
	}
	return nil
}

const freeSpace = "crictl rmi --prune; journalctl --vacuum-size=200M"

// belowEviction applies a running kubelet's own threshold, where that is a percentage.
func belowEviction(node *cluster.Node, disk evidence.Disk) bool {
	kubelet, threshold := evidence.HostKubelet.Get(node.Host), "10%"
	if kubelet.Config.EvictionHard != nil {
		threshold = kubelet.Config.EvictionHard["nodefs.available"]
	}
	text, isPercent := strings.CutSuffix(threshold, "%")
	percent, _ := strconv.ParseFloat(text, 64)
	return kubelet.ConfigFile != "" && node.Standalone() && node.KubeletFlag("eviction-hard") == "" &&
		isPercent && percent < 100 && float64(disk.FreeBytes) < float64(disk.Bytes)*percent/100
}
