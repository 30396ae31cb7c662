package main

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"os"
	"os/signal"
	"strconv"
	"time"

	"github.com/falterlab/falter/harness/backend/kind"
	"github.com/falterlab/falter/harness/backend/sandbox"

	"github.com/falterlab/falter/harness/faults/slowlink"

	"github.com/spf13/cobra"

	"github.com/falterlab/falter/harness/cloud"
	"github.com/falterlab/falter/harness/cloud/providers"
	"github.com/falterlab/falter/harness/faults/slowfs"
	"github.com/falterlab/falter/harness/provision"
)

// nodeCommands are what falter's binary does inside a lab's nodes. addNodeCommand fills it.
var nodeCommands []func() *cobra.Command

func addNodeCommand(build func() *cobra.Command) bool {
	nodeCommands = append(nodeCommands, build)
	return true
}

var _ = addCommand(func() *cobra.Command {
	cmd := &cobra.Command{Use: "node", Short: "Work inside a lab's node", Hidden: true}
	for _, build := range nodeCommands {
		cmd.AddCommand(build())
	}
	return cmd
})

var _ = addNodeCommand(func() *cobra.Command {
	return &cobra.Command{
		Use:   "provision PHASE",
		Short: "Run one phase of the plan on standard input; status 1 is its failure",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var plan provision.Plan
			if err := json.NewDecoder(cmd.InOrStdin()).Decode(&plan); err != nil {
				return err
			}
			log, err := os.OpenFile(provision.LogPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
			if err != nil {
				return err
			}
			defer log.Close()
			if err := provision.Run(cmd.Context(), plan, provision.Phase(args[0]), log); err != nil {
				cmd.PrintErrln(err)
				return exitFound
			}
			return nil
		},
	}
})

var _ = addNodeCommand(func() *cobra.Command {
	return &cobra.Command{
		Use:   "slow-fs SOURCE TARGET DELAY_FILE",
		Short: "Show a folder at another place, with slow syncs; print a line once it is mounted",
		Args:  cobra.ExactArgs(3),
		RunE: func(cmd *cobra.Command, args []string) error {
			return slowfs.Serve(args[0], args[1], args[2], func() { fmt.Fprintln(cmd.OutOrStdout(), "mounted") })
		},
	}
})

var _ = addNodeCommand(func() *cobra.Command {
	return &cobra.Command{
		Use:   "cloud",
		Short: "Emulate the cloud that standard input describes",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var setup cloud.Setup
			if err := json.NewDecoder(cmd.InOrStdin()).Decode(&setup); err != nil {
				return err
			}
			signal.Reset() // it has nothing to tidy up
			return cloud.Serve(setup, providers.Of(setup.Spec))
		},
	}
})

var _ = addNodeCommand(func() *cobra.Command {
	return &cobra.Command{
		Use:   "slow-link INTERFACE DELAY",
		Short: "Delay the packets that are routed to a TUN interface",
		Args:  cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			delay, err := time.ParseDuration(args[1])
			if err != nil {
				return err
			}
			signal.Reset() // it has nothing to tidy up
			return slowlink.Serve(args[0], delay)
		},
	}
})

var _ = addNodeCommand(func() *cobra.Command {
	return &cobra.Command{
		Use:   "enclose NAME ADDRESS",
		Short: "Start a node inside this container",
		Args:  cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			address, err := netip.ParseAddr(args[1])
			if err != nil {
				return err
			}
			return sandbox.Enclose(cmd.Context(), args[0], address)
		},
	}
})

var _ = addNodeCommand(func() *cobra.Command {
	return &cobra.Command{
		Use:   "kind NAME IMAGE SIZE KUBECONFIG",
		Short: "Have kind make a cluster's containers",
		Args:  cobra.ExactArgs(4),
		RunE: func(_ *cobra.Command, args []string) error {
			size, err := strconv.Atoi(args[2])
			if err != nil || size < 1 {
				return fmt.Errorf("%q is no size", args[2])
			}
			return kind.Create(args[0], args[1], size, args[3])
		},
	}
})
