package faults

import (
	"context"

	"github.com/falterlab/falter/harness/provision"
)

var _ = register("withholdRoles", "A node is registered with the installer without some of its roles.", func() Fault { return &WithholdRoles{} })

// WithholdRoles leaves the installer waiting for a node with those roles.
type WithholdRoles struct {
	Node  string   `json:"node" jsonschema:"required,format=node"`
	Roles []string `json:"roles" jsonschema:"required,minItems=1,enum=etcd,enum=controlplane,enum=worker"`
}

// Inject implements Fault.
func (w WithholdRoles) Inject(ctx context.Context, lab Lab) error {
	return run(ctx, lab.Node(Operator), `file=$1 node=$2; shift 2; for role; do echo "$node $role"; done >>"$file"`, append([]string{provision.WithheldRolesPath, w.Node}, w.Roles...)...)
}

// Prove implements Fault.
func (w WithholdRoles) Prove(ctx context.Context, lab Lab) error {
	return run(ctx, lab.Node(Operator), `grep -q "^$2 " "$1"`, provision.WithheldRolesPath, w.Node)
}

// Lift implements Fault.
func (w WithholdRoles) Lift(ctx context.Context, lab Lab) error {
	return run(ctx, lab.Node(Operator), `sed -i "/^$2 /d" "$1"`, provision.WithheldRolesPath, w.Node)
}
