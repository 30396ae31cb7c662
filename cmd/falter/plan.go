package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/collect/host"
	"github.com/falterlab/falter/detectors/collect/plan"
	"github.com/falterlab/falter/detectors/evidence"
	"github.com/spf13/cobra"
)

// addPlanFlags adds the flags that describe an install which is yet to come.
func addPlanFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.String("profile", "", "the installer's needs: "+strings.Join(plan.Profiles(), ", ")+", or a `FILE` that adds to one")
	flags.String("inventory", "", "take machines and roles from this `FILE`: RKE's cluster.yml, or an Ansible inventory")
	flags.StringArray("role", nil, "give a machine its roles, as `HOST=etcd,controlplane,worker`; by default the first has all, and the others are workers")
	flags.String("endpoint", "", "the `HOST[:PORT]` by which nodes are to reach the API server")
	flags.Int("nodes", 0, "check a cloud's quota and addresses for `N` nodes in each group")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("profile", cobra.FixedCompletions(plan.Profiles(), cobra.ShellCompDirectiveDefault)))
}

// flagText returns a flag's value, or nothing if the command has no such flag.
func flagText(cmd *cobra.Command, name string) string {
	value, _ := cmd.Flags().GetString(name)
	return value
}

// planTargets adds the inventory's machines to the targets, and gives each its plan. Without a profile it changes nothing.
func planTargets(cmd *cobra.Command, targets []host.Target, options host.SSHOptions) ([]host.Target, error) {
	assignments, _ := cmd.Flags().GetStringArray("role") // diagnose has none
	endpoint, inventory := flagText(cmd, "endpoint"), flagText(cmd, "inventory")
	if flagText(cmd, "profile") == "" {
		if len(assignments) > 0 || endpoint+inventory != "" {
			return nil, errors.New("--role, --inventory and --endpoint need --profile")
		}
		return targets, nil
	}
	profile, err := plan.LoadProfile(flagText(cmd, "profile"))
	if err != nil || flagText(cmd, "lab") != "" {
		return targets, err
	}
	if _, _, err := net.SplitHostPort(endpoint); endpoint != "" && err != nil {
		endpoint = net.JoinHostPort(endpoint, "6443")
	}
	var machines []plan.Machine
	if inventory != "" {
		if machines, err = plan.LoadInventory(inventory); err != nil {
			return nil, err
		}
	}
	for _, assignment := range assignments {
		destination, roles, err := plan.ParseRoles(assignment)
		if err != nil {
			return nil, fmt.Errorf("--role: %w", err)
		}
		machines = append(machines, plan.Machine{Destination: destination, Roles: roles})
	}
	for _, machine := range machines {
		own := options
		own.IdentityFile = cmp.Or(options.IdentityFile, machine.IdentityFile)
		target, err := host.SSH(machine.Destination, own)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(targets, func(t host.Target) bool { return t.Name == target.Name })
		if i < 0 {
			i, targets = len(targets), append(targets, target)
		}
		targets[i].Plan = &evidence.Plan{Profile: profile, Roles: machine.Roles, Endpoint: endpoint}
	}
	for i := range targets {
		roles := []evidence.Role{evidence.WorkerRole}
		if i == 0 && machines == nil {
			roles = evidence.Roles()
		}
		targets[i].Plan = cmp.Or(targets[i].Plan, &evidence.Plan{Profile: profile, Roles: roles, Endpoint: endpoint})
	}
	return targets, nil
}
