package harness

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/falterlab/falter/harness/faults"
	"github.com/falterlab/falter/harness/internal/wait"
	"github.com/falterlab/falter/scenarios"
)

// faultDeadline bounds each of a fault's inject, prove and lift.
const faultDeadline = 30 * time.Second

// Inject puts a fault into a lab that stands, and proves that it bites. Its Lift takes it out again.
func (l *Lab) Inject(ctx context.Context, fault faults.Fault) error {
	if validator, ok := fault.(faults.Validator); ok {
		if err := validator.Validate(); err != nil {
			return err
		}
	}
	late := []scenarios.Fault{{When: scenarios.Running, Kind: fmt.Sprintf("%T", fault), Fault: fault}}
	if err := l.prepare(ctx, late[0]); err != nil {
		return err
	}
	if err := l.inject(ctx, late); err != nil {
		return err
	}
	return l.prove(ctx, late)
}

func (l *Lab) prepare(ctx context.Context, fault scenarios.Fault) error {
	if preparer, ok := fault.Fault.(faults.Preparer); ok {
		if err := l.withDeadline(ctx, preparer.Prepare); err != nil {
			return failf("the fault %s could not be prepared: %w", fault.Kind, err)
		}
	}
	return nil
}

func (l *Lab) inject(ctx context.Context, due []scenarios.Fault) error {
	for _, fault := range due {
		l.clock.begin(Inject)
		l.injected = append(l.injected, fault)
		if err := l.withDeadline(ctx, fault.Inject); err != nil {
			return failf("the fault %s could not be injected: %w", fault.Kind, err)
		}
	}
	return nil
}

func (l *Lab) prove(ctx context.Context, due []scenarios.Fault) error {
	for _, fault := range due {
		l.clock.begin(Inject)
		if err := l.withDeadline(ctx, fault.Prove); err != nil {
			return failf("the fault %s does not bite: %w", fault.Kind, err)
		}
	}
	return nil
}

// lift takes every fault out, newest first.
func (l *Lab) lift(ctx context.Context) error {
	for _, fault := range slices.Backward(l.injected) {
		if err := l.withDeadline(ctx, fault.Lift); err != nil {
			return failf("the fault %s could not be lifted: %w", fault.Kind, err)
		}
	}
	l.injected = nil
	return nil
}

func (l *Lab) withDeadline(ctx context.Context, act func(context.Context, faults.Lab) error) error {
	ctx, cancel := wait.Within(ctx, faultDeadline)
	defer cancel()
	return act(ctx, l)
}
