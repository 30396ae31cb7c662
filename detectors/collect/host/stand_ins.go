package host

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

// Before an install nothing serves the ports that a cluster needs. Python, which cloud-init and Ansible
// both need, stands in: it accepts TCP, echoes UDP, and ends with falter's shell or after a minute.
const python = `for python in python3 /usr/libexec/platform-python ''; do have "$python" && break; done
[ -n "$python" ] || skip "python3 is not installed, so ports are judged by the firewall's rules and by refusals alone"
`

const standInProgram = `
import os, select, socket, sys, time
shell, sockets = int(sys.argv[1]), []
for wanted in sys.argv[2:]:
    protocol, port = wanted.split("/")
    for family in socket.AF_INET6, socket.AF_INET:
        try:
            s = socket.socket(family, socket.SOCK_STREAM if protocol == "tcp" else socket.SOCK_DGRAM)
            if family == socket.AF_INET6: s.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
            if protocol == "tcp": s.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            s.bind(("", int(port)))
            if protocol == "tcp": s.listen(512)
        except OSError: continue
        sockets.append(s); print(wanted); break
sys.stdout.flush()
if os.fork(): os._exit(0)
os.closerange(0, min([s.fileno() for s in sockets] + [99]))
end = time.time() + 60
while time.time() < end and os.path.exists("/proc/%d/fd/0" % shell):
    for s in select.select(sockets, [], [], 0.02)[0]:
        try:
            if s.type & 15 == socket.SOCK_STREAM: s.accept()[0].close()
            else:
                data, sender = s.recvfrom(16)
                if data == b"falter?": s.sendto(b"falter!", sender)
        except OSError: pass
`

// standInName is the Process of a stand-in's Listener.
const standInName = "falter check"

// standIn serves the planned ports of a machine that nothing else holds.
func (v *visit) standIn(ctx context.Context) {
	plan := evidence.HostPlan.Get(v.Host)
	var wanted []string
	for _, port := range plan.Profile.Ports {
		if plan.Has(port.To...) {
			wanted = append(wanted, fmt.Sprintf("%s/%d", port.Protocol, port.Port))
		}
	}
	if wanted == nil || !v.Access.Entered {
		return
	}
	out, err := v.shell.wait(ctx, v.shell.start("listeners-for-check", python+`"$python" -c `+shellescape.Quote(standInProgram)+" $$ "+shellescape.QuoteCommand(wanted)))
	if err != nil {
		v.skip("test listeners", err.Error())
	}
	listeners := evidence.HostListeners.Get(v.Host)
	for line := range out.lines() {
		protocol, port, _ := strings.Cut(line, "/")
		listeners = append(listeners, evidence.Listener{Protocol: protocol, Address: netip.AddrPortFrom(netip.IPv6Unspecified(), parsePort(port)), Process: standInName})
	}
	evidence.HostListeners.Set(&v.Host, listeners)
}

const echoProgram = `
import select, socket, sys
waiting = {}
for target in sys.argv[1:]:
    host, port = target.rsplit(":", 1)
    s = socket.socket(socket.AF_INET6 if "[" in host else socket.AF_INET, socket.SOCK_DGRAM)
    s.setblocking(False); waiting[s] = target, (host.strip("[]"), int(port))
for attempt in range(6):
    for s in waiting:
        try: s.sendto(b"falter?", waiting[s][1])
        except OSError: pass
    while waiting:
        ready = select.select(list(waiting), [], [], 0.25)[0]
        if not ready: break
        for s in ready: print(waiting.pop(s)[0], "open")
for target, _ in waiting.values(): print(target, "silent")
`

var _ = register(probe{
	name: "echoes",
	followUp: func(node *cluster.Node, known *cluster.Cluster) string {
		var targets []string
		for _, flow := range known.FlowsFrom(node) {
			if flow.Protocol == "udp" && flow.Server != nil && slices.ContainsFunc(evidence.HostListeners.Get(flow.Server.Host), func(l evidence.Listener) bool {
				return l.Process == standInName && l.Protocol == "udp" && l.Address.Port() == flow.To.Port()
			}) {
				targets = append(targets, flow.To.String())
			}
		}
		if targets == nil {
			return ""
		}
		return python + `"$python" -c ` + shellescape.Quote(echoProgram) + " " + shellescape.QuoteCommand(targets)
	},
	parse: func(g *gathered, out output) error {
		var echoes evidence.Dials
		for _, line := range slices.Sorted(out.lines()) {
			target, result, _ := strings.Cut(line, " ")
			if to, err := netip.ParseAddrPort(target); err == nil {
				echoes = append(echoes, evidence.Dial{To: to, Result: evidence.DialResult(result), Waited: 1500 * time.Millisecond})
			}
		}
		evidence.HostEchoes.Set(&g.Host, echoes)
		return nil
	},
})
