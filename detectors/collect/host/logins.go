package host

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/falterlab/falter/detectors/evidence"
)

// A server on the internet refuses strangers all day, so only the operator's own address counts.
var _ = register(probe{
	name:      "logins",
	needsRoot: true,
	script: `
[ -n "$operator" ] || exit
within 3 journalctl -q -b -t sshd -t sshd-session --since -30min -n 500 -o cat --no-pager | grep -F " $operator port "`,
	parse: func(g *gathered, out output) error {
		var refused []evidence.RefusedLogin
		for line := range out.lines() {
			match := loginLine().FindStringSubmatch(line)
			if match == nil {
				continue
			}
			refused = slices.DeleteFunc(refused, func(r evidence.RefusedLogin) bool { return r.User == match[2] })
			if !strings.HasPrefix(match[1], "Accepted") {
				refused = append(refused, evidence.RefusedLogin{User: match[2], Unknown: strings.HasSuffix(match[1], "nvalid user"), Line: line})
			}
		}
		evidence.HostRefusals.Set(&g.Host, refused)
		return nil
	},
})

var loginLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(Accepted \w+ for|[Ii]nvalid user|authenticating user) (\S+)`)
})

var _ = register(probe{
	name:      "cloud-init",
	needsRoot: true,
	script: `
have cloud-init && echo installed=yes
for seed in /var/lib/cloud/seed/nocloud/user-data /var/lib/cloud/seed/nocloud-net/user-data /dev/disk/by-label/cidata /dev/disk/by-label/CIDATA; do
	[ -e $seed ] && echo "seed=$seed"
done
grep -qw cloud-init=disabled /proc/cmdline && echo disabled=cloud-init=disabled
for unit in cloud-init.target cloud-init.service cloud-init-local.service; do
	[ "$(readlink /etc/systemd/system/$unit)" = /dev/null ] && echo disabled=/etc/systemd/system/$unit
done
[ -e /etc/cloud/cloud-init.disabled ] && echo disabled=/etc/cloud/cloud-init.disabled
echo "sources=$(grep -H '^datasource_list' /etc/cloud/cloud.cfg /etc/cloud/cloud.cfg.d/*.cfg | tail -n 1)"
[ -z "$(pids cloud-init)$(within 2 systemctl list-jobs --no-legend 'cloud-*')" ] || echo running=yes
echo "used=$(sed -n 's/.*"datasource": *"\([A-Za-z0-9]*\).*/\1/p' /run/cloud-init/result.json /var/lib/cloud/data/result.json | head -n 1)"`,
	parse: func(g *gathered, out output) error {
		state := out.pairs("=")
		evidence.HostCloudInit.Set(&g.Host, evidence.CloudInit{
			Installed: state["installed"] != "", Seed: state["seed"], DisabledBy: state["disabled"], Sources: state["sources"], Running: state["running"] != "", Used: state["used"],
		})
		return nil
	},
})
