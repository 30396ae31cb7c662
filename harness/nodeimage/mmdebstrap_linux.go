package nodeimage

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
)

func (c Cache) mmdebstrap(ctx context.Context, args []string, tarball io.Writer) error {
	cmd := exec.CommandContext(ctx, "mmdebstrap", args...)
	cmd.Stdout = tarball
	// On SIGINT to its whole group, mmdebstrap removes its temporary root.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGINT}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGINT) }
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Unshareflags = syscall.CLONE_NEWNS // its mounts stay off the host
	}
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start mmdebstrap: %w", err)
	}
	var output []string
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		output = append(output, lines.Text())
		step, isStep := strings.CutPrefix(lines.Text(), "I: ")
		verb, _, _ := strings.Cut(step, " ")
		if isStep && slices.Contains([]string{"downloading", "extracting", "installing", "creating"}, verb) {
			c.say("  %s", step)
		}
	}
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("mmdebstrap: %w\n%s", err, strings.Join(output[max(0, len(output)-15):], "\n"))
	}
	return nil
}
