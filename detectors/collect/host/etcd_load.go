package host

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

// etcdLoadScript needs $pid, $url and a function ask, which is curl with etcd's certificate.
const etcdLoadScript = `
set --
while IFS=: read -r _ controllers group; do
	case ,$controllers, in ,, | *,cpu,* | *,blkio,*) ;; *) continue ;; esac
	while :; do
		folder=/sys/fs/cgroup${controllers:+/$controllers}${group%/}
		for file in cpu.max cpu.cfs_quota_us cpu.cfs_period_us cpu.stat io.max blkio.throttle.write_bps_device blkio.throttle.write_iops_device; do
			[ -f "$folder/$file" ] && set -- "$@" "$folder/$file"
		done
		[ -n "${group%/}" ] || break
		group=${group%/*}
	done
done <"/proc/$pid/cgroup"
queued() { section "$1"; cat /proc/$pid/task/*/schedstat; }
show "$@"; queued before
if [ -n "$url" ] && have curl; then
	section answers
	ask -w '\nread %{http_code} %{time_pretransfer} %{time_total}\n' "$url/health" "$url/health" "$url/health" |
		grep -e '^read ' -e '"health":"false"' &
	ask "$url/metrics" | grep -E '^(etcd_(server|disk|mvcc_db|network_peer)_|process_(cpu|start_time)_)' | grep -v '_bucket{' |
		while read -r line; do echo "$line"; done
	wait
fi
queued after; show "$@"`

var _ = register(probe{
	name:      "etcd-load",
	needsRoot: true,
	followUp: func(node *cluster.Node, _ *cluster.Cluster) string {
		etcd := evidence.HostEtcd.Get(node.Host)
		if etcd.PID == 0 {
			return ""
		}
		url := etcdMetricsURL(etcd)
		if etcd.Isolated {
			url = ""
		}
		curl := []string{"fetch", "1", "--noproxy", "*", "--fail-early"}
		if cert, key := etcd.Settings["cert-file"], etcd.Settings["key-file"]; cert != "" && key != "" {
			curl = append(curl, "--cert", etcdPath(etcd, cert), "--key", etcdPath(etcd, key))
		}
		return fmt.Sprintf("pid=%d url=%s\nask() { %s \"$@\"; }", etcd.PID, shellescape.Quote(url), shellescape.QuoteCommand(curl)) + etcdLoadScript
	},
	parse: func(g *gathered, out output) error {
		load := evidence.EtcdLoad{Metrics: map[string]float64{}, Cgroups: parseCgroupLimits(out)}
		for line := range out.section("answers").lines() {
			words := strings.Fields(line)
			if _, reason, ok := strings.Cut(line, `"reason":"`); ok {
				load.Unhealthy, _, _ = strings.Cut(reason, `"`)
			} else if len(words) == 4 && words[0] == "read" && words[1] != "200" {
				load.Unhealthy = cmp.Or(load.Unhealthy, "no healthy answer in time")
			} else if len(words) == 4 && words[0] == "read" {
				load.Reads = append(load.Reads, parseSeconds(words[3])-parseSeconds(words[2]))
			} else if value, err := strconv.ParseFloat(words[len(words)-1], 64); err == nil && len(words) == 2 && !math.IsNaN(value) && !math.IsInf(value, 0) {
				load.Metrics[words[0]] = value
			}
		}
		ranBefore, waitedBefore := sumSchedules(out.section("before"))
		ran, waited := sumSchedules(out.section("after"))
		load.Ran, load.Waited = max(0, ran-ranBefore), max(0, waited-waitedBefore)
		evidence.HostEtcdLoad.Set(&g.Host, load)
		return nil
	},
})

// parseCgroupLimits reads cgroup v1 and v2 files, each shown twice.
func parseCgroupLimits(out output) []evidence.CgroupLimit {
	var folders []string
	before, after := map[string]output{}, map[string]output{}
	for file, body := range out.sections() {
		if _, again := before[file]; again {
			after[file] = body
			continue
		}
		before[file] = body
		if folder := path.Dir(file); !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	var limits []evidence.CgroupLimit
	for _, folder := range folders {
		limit := evidence.CgroupLimit{Path: folder}
		quota := strings.Fields(string(before[folder+"/cpu.max"] + before[folder+"/cpu.cfs_quota_us"] + before[folder+"/cpu.cfs_period_us"]))
		if len(quota) == 2 && parseInt(quota[0]) > 0 && parseInt(quota[1]) > 0 {
			limit.CPUs = float64(parseInt(quota[0])) / float64(parseInt(quota[1]))
			limit.Before, limit.After = parseThrottling(before[folder+"/cpu.stat"]), parseThrottling(after[folder+"/cpu.stat"])
		}
		for _, file := range []string{"io.max", "blkio.throttle.write_bps_device", "blkio.throttle.write_iops_device"} {
			for line := range before[folder+"/"+file].lines() {
				limit.IO = append(limit.IO, file+": "+line)
			}
		}
		if limit.CPUs > 0 || limit.IO != nil {
			limits = append(limits, limit)
		}
	}
	return limits
}

func parseThrottling(stat output) evidence.Throttling {
	values := stat.pairs(" ")
	return evidence.Throttling{
		Periods:   int64(parseInt(values["nr_periods"])),
		Throttled: int64(parseInt(values["nr_throttled"])),
		Time:      time.Duration(parseInt(values["throttled_time"])) + time.Duration(parseInt(values["throttled_usec"]))*time.Microsecond,
	}
}

// sumSchedules adds up the schedstat files of a process's threads.
func sumSchedules(out output) (ran, waited time.Duration) {
	for line := range out.lines() {
		if words := strings.Fields(line); len(words) == 3 {
			ran, waited = ran+time.Duration(parseInt64(words[0])), waited+time.Duration(parseInt64(words[1]))
		}
	}
	return ran, waited
}
