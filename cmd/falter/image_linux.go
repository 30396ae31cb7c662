package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/falterlab/falter/harness/nodeimage"
)

var _ = addCommand(func() *cobra.Command {
	var programs nodeimage.Programs
	var name string
	build := &cobra.Command{
		Use:   "build",
		Short: "Build the node image into the cache",
		Example: `  falter image build
  falter image build --name 1.33 --kubernetes v1.33.4
  falter image build --kubernetes ./kubernetes/server/bin --etcd ./etcd/bin`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cache, err := nodeimage.UserCache(cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			image, err := cache.Build(cmd.Context(), name, programs)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "node image %s (%s, Kubernetes %s) is in %s\n", image.Name, image.ID(), image.Kubernetes, cache.Dir)
			return err
		},
	}
	flags := build.Flags()
	flags.StringVar(&name, "name", nodeimage.DefaultName, "the name by which --image selects it")
	flags.StringVar(&programs.Kubernetes, "kubernetes", nodeimage.DefaultKubernetes, "a release's version, or a folder with the programs")
	flags.StringVar(&programs.Etcd, "etcd", nodeimage.DefaultEtcd, "a release's version, or a folder with etcd, etcdctl and etcdutl")
	flags.StringVar(&programs.KubernetesMirror, "kubernetes-mirror", "", "base `URL` in place of the official releases'")
	flags.StringVar(&programs.EtcdMirror, "etcd-mirror", "", "base `URL` in place of the official releases'")

	cmd := &cobra.Command{Use: "image", Short: "Manage the node image", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(build)
	return cmd
})
