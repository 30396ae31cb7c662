package faults

import (
	"context"
	"fmt"

	"github.com/falterlab/falter/harness/cloud"
)

var _ = register("breakCloud", "The emulated cloud is in a bad condition.", func() Fault { return &BreakCloud{} })

// BreakCloud changes the cloud's state. Machines then fail to launch, or to join, because of it.
type BreakCloud struct {
	Condition cloud.Condition `json:"condition" jsonschema:"required"`
	Room      int             `json:"room" jsonschema:"minimum=0" jsonschema_description:"How many machines still fit, for the conditions that limit them."`
}

func (BreakCloud) inCloud() {}

// Inject implements Fault.
func (b BreakCloud) Inject(ctx context.Context, lab Lab) error {
	_, err := cloud.Apply(ctx, lab.Node(Operator), cloud.Change{Inject: &cloud.Fault{Condition: b.Condition, Room: b.Room}})
	return err
}

// Prove reads the cloud's state: the condition must hold, and leave no room for every machine.
func (b BreakCloud) Prove(ctx context.Context, lab Lab) error {
	state, err := cloud.Apply(ctx, lab.Node(Operator), cloud.Change{})
	wanted := 0
	for _, group := range state.Groups {
		wanted += group.Size
	}
	switch {
	case err != nil:
		return err
	case !state.Has(b.Condition):
		return fmt.Errorf("the cloud is not in the condition %s", b.Condition)
	case b.Room >= wanted:
		return fmt.Errorf("there is room for all %d machines", wanted)
	}
	return nil
}

// Lift implements Fault.
func (b BreakCloud) Lift(ctx context.Context, lab Lab) error {
	_, err := cloud.Apply(ctx, lab.Node(Operator), cloud.Change{Lift: b.Condition})
	return err
}
