package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/falterlab/falter/report"
)

// addOutputFlag adds -o, whose default is the first format. Any other than these is
// refused while the flags are parsed, so before the command does any work.
func addOutputFlag(cmd *cobra.Command, formats ...report.Format) *report.Format {
	flag := &outputFlag{chosen: formats[0]}
	for _, format := range formats {
		flag.offered = append(flag.offered, string(format))
	}
	cmd.Flags().VarP(flag, "output", "o", "one of "+strings.Join(flag.offered, ", "))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(flag.offered, cobra.ShellCompDirectiveNoFileComp)))
	return &flag.chosen
}

type outputFlag struct {
	chosen  report.Format
	offered []string
}

func (f *outputFlag) String() string { return string(f.chosen) }

func (f *outputFlag) Type() string { return "format" }

func (f *outputFlag) Set(name string) error {
	if !slices.Contains(f.offered, name) {
		return fmt.Errorf("the formats are %s (the report goes to standard output)", strings.Join(f.offered, ", "))
	}
	f.chosen = report.Format(name)
	return nil
}
