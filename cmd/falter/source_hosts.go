package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/falterlab/falter/detectors"
	"github.com/falterlab/falter/detectors/collect"
	"github.com/falterlab/falter/detectors/collect/host"
	"github.com/falterlab/falter/detectors/collect/logs"
)

var _ = addSource(func(cmd *cobra.Command) func([]string) (collect.Source, error) {
	var options host.SSHOptions
	flags := cmd.Flags()
	local := flags.Bool("local", false, "examine this machine")
	destinations := flags.StringSlice("ssh", nil, "examine the machine `[USER@]HOST[:PORT]` over SSH; repeat it for each node")
	flags.StringVarP(&options.IdentityFile, "identity", "i", "", "private key `file` for SSH, besides those of the agent and ~/.ssh/config")
	flags.StringVar(&options.ConfigFile, "ssh-config", "", "SSH configuration `file`, in place of ~/.ssh/config")
	kindCluster := flags.String("kind", "", "examine the nodes of the kind cluster of this `NAME`, through Docker")
	timeout := flags.Duration("timeout", host.UsualTimeout, "how long a machine has for each of the two rounds of probes")

	return func([]string) (collect.Source, error) {
		if *timeout <= 0 {
			return nil, errors.New("--timeout must be more than zero")
		}
		for _, file := range []string{options.IdentityFile, options.ConfigFile} {
			if _, err := os.Stat(file); file != "" && err != nil {
				return nil, fmt.Errorf("cannot use the file for SSH: %w", err)
			}
		}
		options.ConnectTimeout = *timeout / 2
		targets, err := hostTargets(*local, *destinations, options)
		if *kindCluster != "" && err == nil {
			var nodes []host.Target
			nodes, err = host.Kind(cmd.Context(), *kindCluster)
			targets = append(targets, nodes...)
		}
		if err == nil {
			targets, err = planTargets(cmd, targets, options)
		}
		if len(targets) == 0 || err != nil {
			return nil, err
		}
		reader, err := logs.NewReader(detectors.Patterns())
		if err != nil {
			return nil, err
		}
		return host.Source(targets, *timeout, reader.Read), nil
	}
})

func hostTargets(local bool, destinations []string, options host.SSHOptions) ([]host.Target, error) {
	var targets []host.Target
	if local {
		target, err := host.Local()
		if err != nil {
			return nil, err
		}
		targets = append(targets, target)
	}
	for _, destination := range destinations {
		target, err := host.SSH(destination, options)
		if err != nil {
			return nil, fmt.Errorf("--ssh: %w", err)
		}
		if !slices.ContainsFunc(targets, func(t host.Target) bool { return t.Name == target.Name }) {
			targets = append(targets, target)
		}
	}
	return targets, nil
}
