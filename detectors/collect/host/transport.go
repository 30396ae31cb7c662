package host

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/falterlab/falter/detectors/evidence"
)

// Transport is a way to run a shell on a machine.
type Transport interface {
	// Run feeds the script to one POSIX shell as it is written, as root where that needs no
	// password, and copies what it prints to output. It returns when the shell or ctx ends.
	Run(ctx context.Context, script io.Reader, output io.Writer) error
	// Describe says how the machine is reached, given what Run failed with if it was not entered.
	Describe(ctx context.Context, failure error) evidence.Access
}

// Target is a machine to collect from.
type Target struct {
	Name      string
	Transport Transport
	// Plan is set for a machine that is checked before an install.
	Plan *evidence.Plan
}

// rootShell is a script for `sh -c`. The shell it starts has the SSH client's address as $1.
// It is one line without single quotes, so that any login shell passes it on.
const rootShell = `if [ "$(id -u)" -gt 0 ] && sudo -n sh -c : </dev/null 2>/dev/null; ` +
	`then exec sudo -n sh -s "$SSH_CONNECTION"; else exec sh -s "$SSH_CONNECTION"; fi`

// Local returns the machine that falter runs on.
func Local() (Target, error) {
	name, err := os.Hostname()
	return Target{Name: name, Transport: local{}}, err
}

type local struct{}

func (local) Run(ctx context.Context, script io.Reader, output io.Writer) error {
	return runShell(exec.CommandContext(ctx, "sh", "-c", rootShell), script, output)
}

func (local) Describe(_ context.Context, failure error) evidence.Access {
	access := evidence.Access{Transport: evidence.TransportLocal}
	if failure != nil {
		access.Failure = evidence.AccessNotTried
	}
	return access
}

// runShell runs a command that leads to a shell. Its error is the end of what the command complained of.
func runShell(cmd *exec.Cmd, script io.Reader, output io.Writer) error {
	var complaints tail
	cmd.Stdout, cmd.Stderr = output, &complaints
	cmd.WaitDelay = 50 * time.Millisecond // a probe that hangs keeps the output open
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(input, script) // fails only when the shell has ended, which Run reports
		input.Close()
	}()
	err = cmd.Run()
	if text := strings.TrimSpace(string(complaints)); err != nil && text != "" {
		return errors.New(text)
	}
	return err
}

// tail keeps the last bytes written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const keep = 2048
	*t = append(*t, p...)
	if extra := len(*t) - keep; extra > 0 {
		*t = append((*t)[:0], (*t)[extra:]...)
	}
	return len(p), nil
}
