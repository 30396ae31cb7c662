package faults

import (
	"context"
	"fmt"

	"github.com/falterlab/falter/harness/cloud"
)

var _ = register("growGroup", "A group is asked for more machines, which are slow to come.", func() Fault { return &GrowGroup{} })

// GrowGroup raises a group's size, as an autoscaler does. Its new machines exist, and have not booted.
type GrowGroup struct {
	Group string `json:"group" jsonschema:"required,format=name"`
	Size  int    `json:"size" jsonschema:"required,minimum=1,maximum=50"`
}

func (GrowGroup) inCloud() {}

// Inject implements Fault.
func (g GrowGroup) Inject(ctx context.Context, lab Lab) error {
	_, err := cloud.Apply(ctx, lab.Node(Operator), cloud.Change{Grow: map[string]int{g.Group: g.Size}})
	return err
}

// Prove implements Fault.
func (g GrowGroup) Prove(ctx context.Context, lab Lab) error {
	state, err := cloud.Apply(ctx, lab.Node(Operator), cloud.Change{})
	if err == nil && state.Registered(g.Group) >= g.Size {
		return fmt.Errorf("%s has all its %d nodes", g.Group, g.Size)
	}
	return err
}

// Lift implements Fault. A scale-up that is on its way is nothing to undo.
func (GrowGroup) Lift(context.Context, Lab) error { return nil }
