package main

import (
	"github.com/spf13/cobra"
)

var _ = addCommand(func() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check --profile kubeadm|rke|rke2|k3s|FILE",
		Short: "Find what would stop an install, before it starts",
		Long: `Examine bare machines with the detectors of "falter diagnose", and list what passed, failed or
could not be known. The needed ports are tried with listeners that end with the check.
The exit status is 0 when nothing failed, 1 when something did, and 2 when nothing could be checked.`,
		Example: `  falter check --profile kubeadm --ssh cp1 --ssh worker1
  falter check --profile rke --inventory cluster.yml -o markdown`,
		Args: cobra.NoArgs,
	}
	addPlanFlags(cmd)
	cobra.CheckErr(cmd.MarkFlagRequired("profile"))
	return diagnoses(cmd)
})
