package host

import (
	"net/netip"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
)

var _ = register(probe{
	name: "listeners",
	script: `
have ss || skip "ss is not installed"
ss -lntup || skip "ss failed"`,
	parse: func(g *gathered, out output) error {
		listeners := evidence.Listeners{}
		for line := range out.lines() {
			if listener, ok := parseListener(line); ok {
				listeners = append(listeners, listener)
			}
		}
		evidence.HostListeners.Set(&g.Host, listeners)
		return nil
	},
})

// parseListener reads `tcp LISTEN 0 4096 127.0.0.53%lo:53 0.0.0.0:* users:(("name",pid=7,fd=3))`.
func parseListener(line string) (evidence.Listener, bool) {
	words := strings.Fields(line)
	if len(words) < 6 || !strings.Contains(words[4], ":") {
		return evidence.Listener{}, false
	}
	colon := strings.LastIndex(words[4], ":")
	bound, _, _ := strings.Cut(words[4][:colon], "%")
	addr, err := netip.ParseAddr(strings.Replace(strings.Trim(bound, "[]"), "*", "::", 1))
	listener := evidence.Listener{
		Protocol: words[0],
		Address:  netip.AddrPortFrom(addr.Unmap(), parsePort(words[4][colon+1:])),
		Queued:   parseInt(words[2]),
	}
	if _, users, ok := strings.Cut(line, `users:(("`); ok {
		listener.Process, users, _ = strings.Cut(users, `",pid=`)
		pid, _, _ := strings.Cut(users, ",")
		listener.PID = parseInt(pid)
	}
	return listener, err == nil
}
