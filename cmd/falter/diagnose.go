package main

import (
	"github.com/spf13/cobra"

	"github.com/falterlab/falter/detectors"
	"github.com/falterlab/falter/report"
)

var _ = addCommand(func() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diagnose [PATH...|-]",
		Short: "Name the cause from logs, machines, a cloud or a bundle",
		Long: `Name the cause of a failed provisioning, and say how to fix it and on which machine.

A PATH is a log, a folder or archive of logs, or a bundle from "falter collect"; - is standard
input. No fix is ever run. The exit status is 0 when nothing was found, 1 for a cause or a
symptom, and 2 when there was nothing to judge.`,
		Example: `  falter diagnose provisioning.log
  journalctl -u kubelet | falter diagnose -
  falter diagnose --ssh root@cp1 --ssh root@worker1 -o html >diagnosis.html`,
	}
	return diagnoses(cmd)
})

// diagnoses makes a command gather evidence, and report what the detectors make of it.
func diagnoses(cmd *cobra.Command) *cobra.Command {
	gather := addGatherFlags(cmd)
	format := addOutputFlag(cmd, report.Formats()...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		bundle, err := gather(args)
		if err != nil {
			return err
		}
		answer := detectors.Diagnose(bundle)
		if err := report.WriteDiagnosis(cmd.OutOrStdout(), *format, report.Diagnosis{Report: answer, Evidence: bundle}); err != nil {
			return err
		}
		if !answer.Clean() {
			return exitFound
		}
		return nil
	}
	return cmd
}
