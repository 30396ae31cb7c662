//go:build unix

package host

import (
	"os/exec"
	"syscall"
)

// detach gives the command a session of its own: it has no terminal, and its children end with it.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
