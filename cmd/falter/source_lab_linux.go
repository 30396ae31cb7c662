package main

import (
	"bytes"
	"context"

	"github.com/spf13/cobra"

	"github.com/falterlab/falter/detectors/collect"
	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/harness"
)

var _ = addSource(func(cmd *cobra.Command) func([]string) (collect.Source, error) {
	name := cmd.Flags().String("lab", "", "examine the `LAB` that falter up left standing, from its operator's node")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("lab", func(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return completeLab(cmd, nil, typed)
	}))
	return func([]string) (collect.Source, error) {
		if *name == "" {
			return nil, nil
		}
		lab, err := harness.Open(*name)
		if err != nil {
			return nil, err
		}
		return func(ctx context.Context) (*evidence.Bundle, error) {
			file, err := collectIn(ctx, cmd, lab)
			if err != nil {
				return nil, err
			}
			return evidence.ReadFile(bytes.NewReader(file))
		}, nil
	}
})

func collectIn(ctx context.Context, cmd *cobra.Command, lab *harness.Lab) ([]byte, error) {
	if profile := flagText(cmd, "profile"); profile != "" {
		return lab.CollectBeforeInstall(ctx, profile)
	}
	return lab.Collect(ctx)
}
