package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/falterlab/falter/harness"
	"github.com/falterlab/falter/harness/backend"
)

var _ = addCommand(func() *cobra.Command {
	return &cobra.Command{
		Use:               "shell LAB NODE [-- COMMAND...]",
		Short:             "Open a shell, or run one command, in a lab's node as root",
		Long:              "Open a shell, or run one command, in a lab's node as root. The exit status is the command's.",
		Example:           "  falter shell healthy cp1\n  falter shell healthy operator -- kubectl get nodes",
		Args:              cobra.MinimumNArgs(2),
		ValidArgsFunction: completeLab,
		RunE: func(cmd *cobra.Command, args []string) error {
			lab, err := harness.Open(args[0])
			if err != nil {
				return err
			}
			command := backend.Command{
				// env gives a program that is not there the usual status and message.
				Args:  append([]string{"env", "--"}, args[2:]...),
				Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
				Terminal: term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd())),
			}
			if len(args) == 2 {
				command.Args = []string{"bash", "--login"}
			}
			err = lab.Node(args[1]).Exec(cmd.Context(), command)
			if exit, ok := errors.AsType[*backend.ExitError](err); ok {
				return exitStatus(exit.Status)
			}
			return err
		},
	}
})
