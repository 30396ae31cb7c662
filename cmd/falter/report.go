package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/falterlab/falter/report"
)

var _ = addCommand(func() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report DIR...",
		Short: "Merge the results of runs, and show what regressed",
		Long: `Merge what "falter run --report-dir" saved into one report.

A DIR holds a run.json, or folders that do; the file itself serves too. The exit status is 0
when nothing failed, 1 when a scenario did, and 2 when a shard is missing or given twice.`,
		Example: "  falter report shards/ --baseline last-night/ -o html >report.html",
		Args:    cobra.MinimumNArgs(1),
	}
	baseline := cmd.Flags().String("baseline", "", "the `DIR` of an earlier run to compare with")
	format := addOutputFlag(cmd, report.Formats()...)
	cmd.RunE = func(cmd *cobra.Command, dirs []string) error {
		run, err := report.Merge(dirs...)
		if err != nil {
			return err
		}
		if *baseline != "" {
			earlier, err := report.Merge(*baseline)
			if err != nil {
				return fmt.Errorf("baseline: %w", err)
			}
			run.Baseline = report.Compare(earlier, run)
		}
		if err := report.WriteRun(cmd.OutOrStdout(), *format, run); err != nil {
			return err
		}
		if len(run.MissingShards) > 0 {
			return fmt.Errorf("the report is incomplete: no results from shard %s", strings.Join(run.MissingShards, ", "))
		}
		if run.Tally().Failed > 0 {
			return exitFound
		}
		return nil
	}
	return cmd
})
