package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/falterlab/falter/harness"
	"github.com/falterlab/falter/internal/redact"
	"github.com/falterlab/falter/report"
	"github.com/falterlab/falter/scenarios"
)

var _ = addCommand(func() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "up NAME|FILE",
		Short:             "Build a scenario's lab, break it, and leave it standing",
		Example:           "  falter up port-blocked\n  falter up healthy --name mine",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeScenario,
	}
	newHarness := addLabFlags(cmd, &harness.Options{})
	name := cmd.Flags().String("name", "", "call it `LAB`, in place of the scenario's name")
	bare := cmd.Flags().Bool("bare", false, "stop before the install, with the faults that come before it")
	format := addOutputFlag(cmd, report.Text, report.JSON)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		selected, err := scenarios.Select(args...)
		if err != nil {
			return err
		}
		if len(selected) != 1 {
			return fmt.Errorf("%s stands for %d scenarios, and a lab holds one", args[0], len(selected))
		}
		h, err := newHarness()
		if err != nil {
			return err
		}
		progress := newProgress(cmd.ErrOrStderr(), selected)
		lab, err := h.Up(cmd.Context(), selected[0], harness.UpOptions{
			Name: cmp.Or(*name, selected[0].Name), Bare: *bare, OnStep: func(step harness.Step) { progress.Began(0, step) },
		})
		progress.stop()
		if err != nil {
			return err
		}
		if err := lab.Keep(); err != nil {
			return errors.Join(err, lab.Down(cmd.Context()))
		}
		return writeStanding(cmd, *format, lab, *bare)
	}
	return cmd
})

func writeStanding(cmd *cobra.Command, format report.Format, lab *harness.Lab, bare bool) error {
	type node struct {
		Name    string `json:"name"`
		Address string `json:"address"`
	}
	standing := struct {
		Schema  int    `json:"schema"`
		Lab     string `json:"lab"`
		Nodes   []node `json:"nodes"`
		Failure string `json:"failure,omitempty"`
	}{Schema: 1, Lab: lab.Name()}
	for _, n := range lab.Nodes() {
		standing.Nodes = append(standing.Nodes, node{n.Name, n.Address.String()})
	}
	outcome := "Provisioning finished."
	if bare {
		outcome = "Nothing is installed."
	} else if lab.Failure() != nil {
		standing.Failure = redact.All(lab.Failure().Error())
		outcome = "Provisioning failed: " + report.Visible(standing.Failure)
	}
	if format == report.JSON {
		return report.WriteJSON(cmd.OutOrStdout(), standing)
	}
	text := fmt.Sprintf("Lab %s stands. %s\n\n", lab.Name(), outcome)
	for _, n := range standing.Nodes {
		text += fmt.Sprintf("  %-15s %s\n", n.Address, n.Name)
	}
	_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s\n  falter diagnose --lab %s\n  falter shell %[2]s %s\n  falter down %[2]s\n", text, lab.Name(), standing.Nodes[0].Name)
	return err
}
