package host

import (
	"cmp"
	"errors"
	"path"
	"regexp"
	"strings"
	"sync"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

// syncScript times small writes in the first of its arguments that is a folder. dd times itself,
// so a busy machine's slow forks are not counted. The file is unlinked as soon as it is open, so
// it goes however the probe ends. Times are hundredths of a second since boot.
const syncScript = `
tick() { read -r now _ </proc/uptime; now=${now%.*}${now#*.}; now=${now#0}; }
write() { say "$1 $(dd if=/dev/zero bs=2300 count=1 $2 2>&1 >&4 | tr '\n' ' ')"; }
sync=conv=fdatasync
dd $sync count=0 </dev/null 2>&1 | grep -q records || sync=conv=fsync
sleep $((3 * pace)) >/dev/null & watchdog=$!
(
	trap '' HUP INT TERM PIPE
	trap 'kill $watchdog' EXIT
	tick; first=$now; say "begin $now"
	for folder; do [ -d "$folder" ] && break; done
	[ -d "$folder" ] || skip "etcd's data folder does not exist"
	say "folder $folder"
	file=$folder/.falter-$$-$now.tmp
	umask 077; set -C
	command exec 4>"$file" || skip "no file can be made in etcd's data folder"
	rm -f "$file"
	for count in 1 2 3 4 5 6 7 8; do
		tick; say "begin $now"; write synced $sync
		tick; say "begin $now"; write unsynced
		tick; [ $((now - first)) -ge $((count < 4 ? 300 * pace : 50)) ] && break
	done
) >/dev/null &
wait $watchdog && tick && say "overdue $now"`

var _ = register(probe{
	name:      "etcd-sync",
	needsRoot: true,
	followUp: func(node *cluster.Node, _ *cluster.Cluster) string {
		if plan := evidence.HostPlan.Get(node.Host); plan.Has(evidence.EtcdRole) {
			// The folder may not exist yet, and will be on the disk of the nearest that does.
			folders := []string{path.Clean("/" + plan.Profile.EtcdFolder)}
			for folder := folders[0]; folder != "/"; folders = append(folders, folder) {
				folder = path.Dir(folder)
			}
			return "set -- " + shellescape.QuoteCommand(folders) + syncScript
		}
		etcd, ok := evidence.HostEtcd.Of(node.Host)
		if !ok {
			return ""
		}
		data := cmp.Or(etcd.Settings["data-dir"], cmp.Or(etcd.Settings["name"], "default")+".etcd")
		folders := []string{cmp.Or(etcd.Settings["wal-dir"], data+"/member/wal"), data}
		if etcd.PID == 0 {
			folders = append(folders, "/var/lib/etcd") // where a stopped container's folder is on the host
		}
		for i, folder := range folders {
			folders[i] = etcdPath(etcd, folder)
		}
		// etcd may have crashed since the first round.
		return "set -- " + shellescape.QuoteCommand(append(folders, data)) + syncScript
	},
	parse: func(g *gathered, out output) error {
		probe, err := parseSyncProbe(out)
		if err == nil {
			evidence.HostEtcdSync.Set(&g.Host, probe)
		}
		return err
	},
})

var (
	ddSeconds   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`copied, ([0-9.e-]+) s`) })
	processRoot = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^/proc/\d+/(root|cwd/)`) })
)

func parseSyncProbe(out output) (evidence.SyncProbe, error) {
	var probe evidence.SyncProbe
	var began int
	for line := range out.lines() {
		switch kind, rest, _ := strings.Cut(line, " "); kind {
		case "folder":
			probe.Folder = processRoot().ReplaceAllString(rest, "")
		case "begin":
			began = parseInt(rest)
		case "overdue":
			if began > 0 {
				probe.Pending = time.Duration(parseInt(rest)-began) * 10 * time.Millisecond
			}
		case "synced", "unsynced":
			took := ddSeconds().FindStringSubmatch(rest)
			if took == nil || strings.Contains(rest, "dd:") {
				return probe, errors.New("the write could not be timed: " + rest)
			}
			if began = 0; kind == "synced" {
				probe.Synced = append(probe.Synced, parseSeconds(took[1]))
			} else {
				probe.Unsynced = append(probe.Unsynced, parseSeconds(took[1]))
			}
		}
	}
	return probe, nil
}
