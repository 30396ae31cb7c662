package main

import (
	"github.com/spf13/cobra"

	"github.com/falterlab/falter/detectors"
	"github.com/falterlab/falter/detectors/collect"
	"github.com/falterlab/falter/detectors/collect/logs"
)

// Logs are the command's arguments: files, folders, archives, or - for standard input.
var _ = addSource(func(cmd *cobra.Command) func([]string) (collect.Source, error) {
	return func(paths []string) (collect.Source, error) {
		if len(paths) == 0 {
			return nil, nil
		}
		return logs.Source(append(detectors.Patterns(), wrappedBundle), paths, cmd.InOrStdin()), nil
	}
})
