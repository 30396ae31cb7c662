package faults

import (
	"context"
	"fmt"
	"time"
)

var _ = register("slowNetwork", "What a node sends to others is held up.", func() Fault { return &SlowNetwork{} })

// SlowNetwork routes packets through a process that delays them, which needs no netem in the kernel.
type SlowNetwork struct {
	Node  string   `json:"node" jsonschema:"required,format=node"`
	To    []string `json:"to" jsonschema:"required,minItems=1,format=node"`
	Delay Duration `json:"delay" jsonschema:"required" jsonschema_description:"Added to each round trip, such as 150ms."`
}

// Driver implements NeedsDriver.
func (SlowNetwork) Driver() string { return "tun" }

// Inject implements Fault. A packet comes back from the tunnel as one to forward, so the rules pass it by.
func (s SlowNetwork) Inject(ctx context.Context, lab Lab) error {
	args := []string{s.Delay.String(), lab.Node(s.Node).Address.String()}
	for _, peer := range s.To {
		args = append(args, lab.Node(peer).Address.String())
	}
	return run(ctx, lab.Node(s.Node), `
	delay=$1 own=$2; shift 2
	ip tuntap add wan0 mode tun
	sysctl -qw net.ipv4.conf.wan0.accept_local=1 net.ipv4.conf.wan0.rp_filter=0 net.ipv4.conf.all.rp_filter=0 net.ipv4.conf.eth0.rp_filter=0
	ip link set wan0 up
	systemd-run --quiet --unit wan0 --property CPUWeight=10000 falter node slow-link wan0 "$delay"
	until [ "$(cat /sys/class/net/wan0/carrier)" = 1 ]; do sleep 0.02; done
	ip route add default dev wan0 src "$own" table 77
	for peer; do ip rule add iif lo to "$peer" table 77; done`, args...)
}

// Prove times one ping.
func (s SlowNetwork) Prove(ctx context.Context, lab Lab) error {
	return run(ctx, lab.Node(s.Node), `
	took=$(ping -n -c 1 "$1" | sed -n 's/.*time=\([0-9]*\).*/\1/p')
	[ "$took" -ge "$2" ] || { echo "a round trip took $took ms"; exit 1; }`,
		lab.Node(s.To[0]).Address.String(), fmt.Sprint(time.Duration(s.Delay).Milliseconds()))
}

// Lift implements Fault.
func (s SlowNetwork) Lift(ctx context.Context, lab Lab) error {
	return run(ctx, lab.Node(s.Node), `while ip rule delete table 77 2>/dev/null; do :; done; systemctl stop wan0; ip link delete wan0`)
}
