package main

import (
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/falterlab/falter/detectors"
	"github.com/falterlab/falter/harness"
	"github.com/falterlab/falter/harness/backend"
	"github.com/falterlab/falter/report"
	"github.com/falterlab/falter/scenarios"
)

var _ = addCommand(func() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [NAME|FILE|DIR|GLOB...]",
		Short: "Break real clusters, and judge the diagnosis and the fix",
		Long: `Take each scenario through its life: build a lab, inject the faults, provision, diagnose blind,
judge, fix, recover and tear down. With no argument, run the whole catalogue.

The exit status is 0 when none failed, 1 when one did, and 2 when they could not be run.`,
		Example:           "  falter run port-blocked\n  falter run 'etcd-*' --repeat 5\n  falter run ./my-failure.yaml --keep",
		ValidArgsFunction: completeScenario,
	}
	var options harness.Options
	newHarness := addLabFlags(cmd, &options)
	flags := cmd.Flags()
	parallel := flags.Int("parallel", harness.UsualParallel(), "how many labs stand at a time")
	repeat := flags.Int("repeat", 1, "run each scenario `N` times, and report those that flake")
	allow := flags.StringSlice("allow", nil, "report this `CAUSE`, which the host brings with it, without judging it")
	flags.BoolVar(&options.Keep, "keep", false, "leave each lab standing, still broken, once it has been judged")
	flags.BoolVar(&options.KeepEvidence, "keep-evidence", false, "keep the evidence of the scenarios that pass too")
	flags.StringVar(&options.EvidenceDir, "report-dir", "", "write run.json, junit.xml, report.html and the evidence of failures into `DIR`")
	flags.StringVar(&options.Detector, "detector", "", "judge this shell `COMMAND` in place of falter's detectors")
	shardText := flags.String("shard", "", "run only part `I/N` of the selection")
	selection := addSelectionFlags(cmd)
	format := addOutputFlag(cmd, report.Formats()...)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *parallel < 1 || *repeat < 1 || *repeat > 10_000 {
			return errors.New("--parallel must be at least 1, and --repeat from 1 to 10000")
		}
		shard, err := scenarios.ParseShard(*shardText)
		if err != nil {
			return err
		}
		selected, err := selection(args)
		if err != nil {
			return err
		}
		selected = scenarios.Share(selected, shard)
		for _, cause := range *allow {
			options.Allow = append(options.Allow, detectors.Cause(cause))
		}
		h, err := newHarness()
		if err != nil {
			return err
		}
		if options.EvidenceDir != "" {
			if err := os.MkdirAll(options.EvidenceDir, 0o755); err != nil {
				return err
			}
		}
		if slices.ContainsFunc(selected, func(s *scenarios.Scenario) bool { return s.Replay == nil }) {
			// With an image that lacks something, each scenario is reported as skipped.
			if err := h.Prepare(cmd.Context()); err != nil && !errors.As(err, new(*backend.UnsupportedError)) {
				return err
			}
		}

		list := slices.Repeat(selected, *repeat)
		progress := newProgress(cmd.ErrOrStderr(), list)
		run := report.Run{Shard: shard, Results: h.RunAll(cmd.Context(), list, *parallel, progress)}
		progress.stop()
		return finishRun(cmd, run, *format, options.EvidenceDir)
	}
	return cmd
})

func finishRun(cmd *cobra.Command, run report.Run, format report.Format, dir string) error {
	err := report.WriteRun(cmd.OutOrStdout(), format, run)
	if dir != "" {
		err = errors.Join(err, report.SaveRun(dir, run))
	}
	switch {
	case err != nil:
		return err
	case cmd.Context().Err() != nil:
		return errors.New("interrupted; the labs have been torn down")
	case run.Tally().Failed > 0:
		return exitFound
	}
	return nil
}
