package main

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/falterlab/falter/detectors"
	"github.com/falterlab/falter/report"
	"github.com/falterlab/falter/scenarios"
)

var _ = addCommand(func() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "list [NAME|FILE|DIR|GLOB...]",
		Short:             "List the scenarios, or check scenario files",
		ValidArgsFunction: completeScenario,
	}
	selection := addSelectionFlags(cmd)
	format := addOutputFlag(cmd, report.Text, report.JSON)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		selected, err := selection(args)
		if err != nil {
			return err
		}
		if *format == report.JSON {
			return report.WriteJSON(cmd.OutOrStdout(), listingOf(selected))
		}
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "SCENARIO\tFIDELITY\tSUMMARY")
		for _, s := range selected {
			fmt.Fprintf(table, "%s\t%s\t%s\n", s.Name, s.Fidelity, report.Visible(strings.Join(strings.Fields(s.Summary), " ")))
		}
		return table.Flush()
	}
	return cmd
})

type listing struct {
	Schema    int              `json:"schema"`
	Scenarios []listedScenario `json:"scenarios"`
	Causes    []listedCause    `json:"causes"`
}

type listedScenario struct {
	Name     string             `json:"name"`
	Summary  string             `json:"summary"`
	Fidelity scenarios.Fidelity `json:"fidelity"`
	Causes   []detectors.Cause  `json:"causes"`
}

type listedCause struct {
	ID    detectors.Cause `json:"id"`
	Title string          `json:"title"`
}

func listingOf(selected []*scenarios.Scenario) listing {
	l := listing{Schema: 1, Scenarios: []listedScenario{}}
	for _, s := range selected {
		l.Scenarios = append(l.Scenarios, listedScenario{s.Name, s.Summary, s.Fidelity, s.Expect.Causes()})
	}
	for _, d := range detectors.All() {
		l.Causes = append(l.Causes, listedCause{d.Cause, d.Page.Title})
	}
	return l
}

func completeScenario(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return scenarios.Names(), cobra.ShellCompDirectiveDefault
}

// addSelectionFlags returns a function that gives the scenarios which the arguments and flags select.
func addSelectionFlags(cmd *cobra.Command) func([]string) ([]*scenarios.Scenario, error) {
	var filter scenarios.Filter
	cmd.Flags().StringSliceVar(&filter.Causes, "cause", nil, "only the scenarios that expect this `CAUSE`")
	cmd.Flags().StringSliceVar(&filter.Fidelities, "fidelity", nil, "only those that are real, emulated or replayed")
	return func(args []string) ([]*scenarios.Scenario, error) {
		selected, err := scenarios.Select(args...)
		if err != nil {
			return nil, err
		}
		return filter.Apply(selected)
	}
}
