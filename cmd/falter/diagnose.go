package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/falterlab/falter/detectors"
	"github.com/falterlab/falter/detectors/collect"
	"github.com/falterlab/falter/report"
)

var _ = addCommand(func() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diagnose [PATH...|-]",
		Short: "Name the cause from logs, machines or a cloud",
	}
	chosenSources := addSourceFlags(cmd)
	format := addOutputFlag(cmd, report.Formats()...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		sources, err := chosenSources(args)
		if err != nil {
			return err
		}
		if len(sources) == 0 {
			return errors.New("nothing to diagnose: give a log file, - for standard input, --local or --ssh HOST")
		}
		bundle, err := collect.Gather(cmd.Context(), sources...)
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
})
