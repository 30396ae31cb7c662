// Command falter names the cause of a failed Kubernetes provisioning, and proves its
// detectors on small real clusters that it breaks on purpose.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/falterlab/falter/internal/redact"
	"github.com/falterlab/falter/report"
)

// exitStatus ends the program with a status of its own, once the command has said all it has to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

const (
	exitFound  exitStatus = 1 // a finding, a symptom or a failed scenario
	exitUnable exitStatus = 2 // bad input, or no evidence at all
)

// commands is filled by addCommand, from each command's own file.
var commands []func() *cobra.Command

func addCommand(build func() *cobra.Command) bool {
	commands = append(commands, build)
	return true
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "falter",
		Short:         "Name the cause of a failed Kubernetes provisioning",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	for _, build := range commands {
		root.AddCommand(build())
	}
	return root
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := newRoot().ExecuteContext(ctx)
	stop()
	if err == nil {
		return
	}
	status := exitUnable
	if !errors.As(err, &status) {
		fmt.Fprintln(os.Stderr, "falter:", report.Visible(redact.All(err.Error())))
	}
	os.Exit(int(status))
}
