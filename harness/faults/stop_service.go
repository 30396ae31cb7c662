package faults

import (
	"cmp"
	"context"
)

var _ = register("stopService", "A systemd unit does not run.", func() Fault { return &StopService{} })

// StopService keeps a systemd unit from running.
type StopService struct {
	Node string `json:"node" jsonschema:"required,format=node"`
	Unit string `json:"unit" jsonschema:"required" jsonschema_description:"Such as ssh or containerd."`
	How  string `json:"how" jsonschema:"enum=stop,enum=disable,enum=mask" jsonschema_description:"Default: stop, which before boot means disable."`
}

// Inject implements Fault.
func (s StopService) Inject(ctx context.Context, lab Lab) error {
	return run(ctx, lab.Node(s.Node), `
		if [ -d /run/systemd/system ]; then
			systemctl stop -- "$1"
			[ "$2" = stop ] || systemctl "$2" -- "$1"
		elif [ "$2" = mask ]; then systemctl mask -- "$1"
		else systemctl disable -- "$1"
		fi`, s.Unit, cmp.Or(s.How, "stop"))
}

// Prove implements Fault.
func (s StopService) Prove(ctx context.Context, lab Lab) error {
	return run(ctx, lab.Node(s.Node), `
		[ "$(systemctl show -P LoadState -- "$1")" != not-found ] || { echo "there is no unit $1"; exit 1; }
		[ "$(systemctl show -P MainPID -- "$1")" = 0 ] || { echo "$1 runs"; exit 1; }`, s.Unit)
}

// Lift implements Fault.
func (s StopService) Lift(ctx context.Context, lab Lab) error {
	return run(ctx, lab.Node(s.Node), `systemctl unmask -- "$1"; systemctl enable --now -- "$1"`, s.Unit)
}
