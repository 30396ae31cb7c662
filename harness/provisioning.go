package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/falterlab/falter/harness/backend"
	"github.com/falterlab/falter/harness/internal/wait"
	"github.com/falterlab/falter/harness/provision"
)

// provisionNext takes the first unfinished stage. One that fails stays unfinished, and sets
// l.failure; an error means that the provisioner could not be run.
func (l *Lab) provisionNext(ctx context.Context, impatient bool) error {
	phase := func(phase provision.Phase) func(context.Context) error {
		return func(ctx context.Context) error { return l.runPhase(ctx, phase, impatient) }
	}
	steps := []func(context.Context) error{phase(l.unfinished[0])}
	switch {
	case l.unfinished[0] != provision.Join || l.plan.Cloud == nil:
	case l.plan.Cloud.Groups == nil:
		steps = []func(context.Context) error{l.reportGuests, phase(provision.Await), phase(provision.Join)}
	default:
		// Machines that have started will register, whatever is wrong with the cloud.
		register := func(ctx context.Context) error { return l.runPhase(ctx, provision.Register, false) }
		steps = []func(context.Context) error{phase(provision.Join), phase(provision.Order), l.startMachines, register, l.settleMachines, phase(provision.Await)}
	}
	l.failure = nil
	for _, step := range steps {
		if err := step(ctx); err != nil || l.failure != nil {
			return err
		}
	}
	l.unfinished = l.unfinished[1:]
	return nil
}

// runPhase runs the provisioner on the operator's node.
func (l *Lab) runPhase(ctx context.Context, phase provision.Phase, impatient bool) error {
	plan := l.plan
	plan.Impatient = impatient
	input, err := json.Marshal(plan)
	if err != nil {
		return err
	}
	ctx, cancel := wait.Within(ctx, 5*time.Minute)
	defer cancel()
	var output strings.Builder
	err = l.operator().Exec(ctx, backend.Command{
		Args:  []string{"env", wait.ScaleVariable + "=" + os.Getenv(wait.ScaleVariable), backend.AgentPath, "node", "provision", string(phase)},
		Stdin: bytes.NewReader(input), Stdout: &output, Stderr: &output,
	})
	exit, exited := errors.AsType[*backend.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil:
	case exited && exit.Status == 1:
		l.failure = errors.New(strings.TrimSpace(output.String()))
	default:
		return fmt.Errorf("run the provisioner: %w: %s", err, output.String())
	}
	return nil
}
