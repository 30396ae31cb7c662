package main

import (
	"github.com/spf13/cobra"

	"github.com/falterlab/falter/detectors/collect"
)

// sourceFlags adds the flags of one kind of evidence to a command. The function it returns is
// called once they are parsed, and gives nil when the user did not ask for that kind.
type sourceFlags func(*cobra.Command) func(args []string) (collect.Source, error)

// sourceKinds is filled by addSource, from each kind's own file.
var sourceKinds []sourceFlags

func addSource(kind sourceFlags) bool {
	sourceKinds = append(sourceKinds, kind)
	return true
}

// addSourceFlags adds the flags of every kind, and returns a function that gives the chosen sources.
func addSourceFlags(cmd *cobra.Command) func(args []string) ([]collect.Source, error) {
	var parsers []func([]string) (collect.Source, error)
	for _, kind := range sourceKinds {
		parsers = append(parsers, kind(cmd))
	}
	return func(args []string) ([]collect.Source, error) {
		var sources []collect.Source
		for _, parse := range parsers {
			source, err := parse(args)
			if err != nil {
				return nil, err
			}
			if source != nil {
				sources = append(sources, source)
			}
		}
		return sources, nil
	}
}
