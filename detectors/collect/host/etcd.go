package host

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/falterlab/falter/detectors/evidence"
)

// The script prints where etcd's settings come from, the strongest last.
var _ = register(probe{
	name:      "etcd",
	needsRoot: true,
	script: `
pid='' root=''
for candidate in $(pids 'etcd(-v?[0-9.]+)?'); do
	[ -e "/proc/$candidate/exe" ] || continue # it has just ended
	isolated "$candidate" || { pid=$candidate; break; }
	grep -q kubepods "/proc/$candidate/cgroup" || pid=$candidate # a pod with its own network is an application's
done
setting() { printf '%s\n' "$text" | tr '\n' ' ' | sed -nE "s/.*($1)[=: ]+[\"']?([^\"' ]+).*/\2/p"; }
if [ -n "$pid" ]; then
	root=/proc/$pid/root
	text=$(tr '\0' '\n' <"/proc/$pid/environ" | grep ^ETCD_; tr '\0' ' ' <"/proc/$pid/cmdline")
else
	set -- /etc/kubernetes/manifests/etcd.yaml /var/lib/rancher/*/server/db/etcd/config
	for file; do [ -f "$file" ] && member=yes; done
	text=$(grep -hv '^ *#' /lib/systemd/system/etcd*.service /etc/systemd/system/etcd*.service /run/systemd/system/etcd*.service \
		/etc/systemd/system/etcd*.service.d/*.conf /run/systemd/system/etcd*.service.d/*.conf "$@")
	case $text in *EnvironmentFile=*) text="$text
$(printf '%s\n' "$text" | sed -n 's/^EnvironmentFile=-*//p' | sed 's/%[pN]/etcd/' | xargs grep -hv '^ *#' /dev/null)" ;; esac
	[ -n "$text" ] || { [ -d /var/lib/etcd/member ] && have docker && text=$(within 2 docker inspect -f '{{join .Args " "}}' etcd) && member=yes; } || exit
	[ -f /var/lib/rancher/k3s/server/db/etcd/config ] && pid=$(pids k3s-server | head -n 1)
fi
case $text in *config-file* | *CONFIG_FILE*) text="$text
$(grep -v '^ *#' "$root$(setting 'config-file|ETCD_CONFIG_FILE')")" ;; esac
if [ -z "$pid${member-}" ]; then # a unit that is merely installed makes no member
	[ -d "$(setting 'data-dir|ETCD_DATA_DIR')/member" ] || systemctl -q is-enabled etcd || systemctl -q is-failed etcd ||
		[ "$(systemctl is-active etcd)" = activating ] || exit
fi
section pid; echo "$pid"
[ -n "$pid" ] && isolated "$pid" && section isolated && echo yes
section settings; printf '%s\n' "$text"`,
	parse: func(g *gathered, out output) error {
		if out.trimmed() != "" {
			evidence.HostEtcd.Set(&g.Host, evidence.Etcd{
				PID:      parseInt(out.section("pid").trimmed()),
				Isolated: out.section("isolated") != "",
				Settings: parseEtcdSettings(out.section("settings")),
			})
		}
		return nil
	},
})

// etcdSetting matches a flag, a variable or a line of the configuration file. Its list of names keeps secrets out.
var etcdSetting = sync.OnceValue(func() *regexp.Regexp {
	const names = `name|data-dir|wal-dir|config-file|initial-cluster|initial-cluster-state|[a-z-]+-urls|` +
		`(?:peer-)?(?:cert|key|trusted-ca)-file|quota-backend-bytes|heartbeat-interval|election-timeout`
	variables := strings.ToUpper(strings.ReplaceAll(strings.ReplaceAll(names, "-", "_"), "a_z", "a-z"))
	return regexp.MustCompile(`(?m)(?:(?:^|[\s"'])--?(` + names + `)[= ]|\bETCD_(` + variables + `)=|^(?:  )?(` + names + `): ) *["']?([^\s"'\\]+)`)
})

func parseEtcdSettings(text output) map[string]string {
	settings := map[string]string{}
	for _, match := range etcdSetting().FindAllStringSubmatch(string(text), -1) {
		name := strings.ToLower(strings.ReplaceAll(match[1]+match[2]+match[3], "_", "-"))
		// What a unit leaves to systemd to fill in must not hide the variable's own value.
		if value := match[4]; !strings.ContainsAny(value, "$%") {
			settings[name] = value
		}
	}
	return settings
}

// etcdPath returns the path on the host of a file as etcd sees it.
func etcdPath(etcd evidence.Etcd, path string) string {
	switch process := "/proc/" + strconv.Itoa(etcd.PID); {
	case etcd.PID == 0:
		return path
	case strings.HasPrefix(path, "/"):
		return process + "/root" + path
	default:
		return process + "/cwd/" + path
	}
}

// etcdMetricsURL returns where etcd serves /metrics and /health on its own host.
func etcdMetricsURL(etcd evidence.Etcd) string {
	listed := strings.Split(etcd.Settings["listen-metrics-urls"]+","+etcd.Settings["listen-client-urls"], ",")
	for _, text := range slices.Concat(listed, []string{"http://127.0.0.1:2379"}) {
		if u, err := url.Parse(text); err == nil && (u.Scheme == "http" || u.Scheme == "https") {
			return u.Scheme + "://" + strings.NewReplacer("0.0.0.0:", "127.0.0.1:", "[::]", "[::1]").Replace(u.Host)
		}
	}
	return ""
}
