package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/falterlab/falter/harness"
)

var _ = addCommand(func() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "down LAB... | --all",
		Short:             "Remove labs",
		ValidArgsFunction: completeLab,
	}
	all := cmd.Flags().Bool("all", false, "remove every lab but those that a running falter is using")
	abandoned := cmd.Flags().Bool("abandoned", false, "remove only the labs whose process was killed")
	cmd.RunE = func(cmd *cobra.Command, names []string) (err error) {
		var removed []string
		switch {
		case (*all || *abandoned) == (len(names) > 0):
			return errors.New("name the labs to remove, or give --all")
		case *all:
			removed, err = harness.SweepAll(cmd.Context())
		case *abandoned:
			removed, err = harness.SweepAbandoned(cmd.Context())
		default:
			removed, err = downByName(cmd.Context(), names)
		}
		for _, name := range removed {
			fmt.Fprintln(cmd.OutOrStdout(), "Removed lab", name)
		}
		return err
	}
	return cmd
})

func downByName(ctx context.Context, names []string) (removed []string, problems error) {
	for _, name := range names {
		lab, err := harness.Open(name)
		if err == nil {
			err = lab.Down(ctx)
		}
		if err == nil {
			removed = append(removed, name)
		}
		problems = errors.Join(problems, err)
	}
	return removed, problems
}
