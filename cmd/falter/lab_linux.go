package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/falterlab/falter/harness"
)

// addLabFlags adds the flags that say what labs are made of, and returns a function that gives the harness.
func addLabFlags(cmd *cobra.Command, options *harness.Options) func() (*harness.Harness, error) {
	cmd.Flags().StringVar(&options.Backend, "backend", harness.DefaultBackend, "what runs the nodes: "+strings.Join(harness.Backends(), ", "))
	cmd.Flags().StringVar(&options.Image, "image", "", "the node image, by the `NAME` that image build gave it")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("backend", cobra.FixedCompletions(harness.Backends(), cobra.ShellCompDirectiveNoFileComp)))
	return func() (_ *harness.Harness, err error) {
		if options.Falter, err = os.Executable(); err != nil {
			return nil, err
		}
		options.Progress = cmd.ErrOrStderr()
		return harness.New(*options)
	}
}

// completeLab completes a lab's name, and then one of its nodes.
func completeLab(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []cobra.Completion
	labs, _ := harness.Labs() // what cannot be read is not offered
	for _, lab := range labs {
		if len(args) == 0 {
			names = append(names, lab.Name())
		} else if len(args) == 1 && args[0] == lab.Name() {
			for _, node := range lab.Nodes() {
				names = append(names, node.Name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
