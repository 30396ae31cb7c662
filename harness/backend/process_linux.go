package backend

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// RunAs connects the command's streams to a process that carries it into a node, and runs that.
func (c Command) RunAs(process *exec.Cmd) error {
	process.Stdin, process.Stdout, process.Stderr = c.Stdin, c.Stdout, c.Stderr
	// Ctrl-C is to reach only falter, but a reader of the terminal must stay in the foreground.
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: c.Stdin != os.Stdin}
	process.Cancel = func() error { return process.Process.Signal(syscall.SIGTERM) } // runc passes it on
	process.WaitDelay = 500 * time.Millisecond
	err := process.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return &ExitError{Status: exit.ExitCode()}
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return err
}
