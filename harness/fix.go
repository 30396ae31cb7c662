package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/falterlab/falter/detectors"
	"github.com/falterlab/falter/harness/backend"
	"github.com/falterlab/falter/harness/internal/wait"
	"github.com/falterlab/falter/harness/provision"
)

// ErrNoCommand is returned for a finding whose fix is not a command that a lab can run.
var ErrNoCommand = errors.New("its fix has no command that the lab can run")

// Fix runs the steps of a finding that repair or destroy, each on the machine and in the way that it names.
func (l *Lab) Fix(ctx context.Context, finding detectors.Finding) error {
	steps := slices.DeleteFunc(slices.Clone(finding.Fix), func(step detectors.Step) bool { return !l.canRun(step) })
	if len(steps) == 0 {
		return fmt.Errorf("%s: %w", describe(finding.Cause, finding.Node), ErrNoCommand)
	}
	ctx, cancel := wait.Within(ctx, 2*time.Minute)
	defer cancel()
	for _, step := range steps {
		if err := l.runStep(ctx, step); err != nil {
			return fmt.Errorf("the fix for %s failed: `%s`: %w", describe(finding.Cause, finding.Node), step.Command, err)
		}
	}
	return nil
}

func (l *Lab) canRun(step detectors.Step) bool {
	if step.Effect != detectors.Repairs && step.Effect != detectors.Destroys || step.Via == detectors.ViaCloud {
		return false
	}
	return step.Via == detectors.ViaOperator || slices.ContainsFunc(l.Nodes(), func(node backend.Node) bool { return node.Name == step.Where })
}

func (l *Lab) runStep(ctx context.Context, step detectors.Step) (err error) {
	switch step.Via {
	case detectors.ViaSSH:
		_, err = l.operator().Run(ctx, `ssh -n -o BatchMode=yes -o ConnectTimeout=20 -- "$1" "$2"`, step.Where, "sh -c "+shellescape.Quote(step.Command))
	case detectors.ViaConsole:
		_, err = l.Node(step.Where).Run(ctx, `sh -c "$1"`, step.Command)
	default:
		_, err = l.operator().Run(ctx, `sh -c "$1"`, step.Command)
	}
	return err
}

// Recover provisions again from where that failed. It returns nil once every node is Ready and a new pod runs.
func (l *Lab) Recover(ctx context.Context) error {
	if l.keys == nil {
		return errors.New("only the process that built a lab can provision it")
	}
	if len(l.unfinished) == 0 {
		l.unfinished = append(l.unfinished, provision.Verify)
	}
	for len(l.unfinished) > 0 {
		if err := l.provisionNext(ctx, false); err != nil {
			return err
		}
		if l.failure != nil {
			return failf("provisioning still fails: %w", l.failure)
		}
	}
	return nil
}
