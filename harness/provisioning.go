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
)

// provisionNext runs the first unfinished phase on the operator's node. A phase that fails stays
// unfinished, and sets l.failure; an error means that the provisioner could not be run.
func (l *Lab) provisionNext(ctx context.Context, impatient bool) error {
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
		Args:  []string{"env", wait.ScaleVariable + "=" + os.Getenv(wait.ScaleVariable), backend.AgentPath, "node", "provision", string(l.unfinished[0])},
		Stdin: bytes.NewReader(input), Stdout: &output, Stderr: &output,
	})
	exit, exited := errors.AsType[*backend.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil:
		l.unfinished, l.failure = l.unfinished[1:], nil
	case exited && exit.Status == 1:
		l.failure = errors.New(strings.TrimSpace(output.String()))
	default:
		return fmt.Errorf("run the provisioner: %w: %s", err, output.String())
	}
	return nil
}
