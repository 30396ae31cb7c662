package main

import (
	"errors"

	"github.com/falterlab/falter/detectors"
	"github.com/falterlab/falter/detectors/collect"
	"github.com/falterlab/falter/detectors/collect/kube"
	"github.com/falterlab/falter/detectors/collect/logs"
	"github.com/spf13/cobra"
)

var _ = addSource(func(cmd *cobra.Command) func([]string) (collect.Source, error) {
	file := cmd.Flags().String("kubeconfig", "", "read nodes, pending pods and events, and a Rancher's or Cluster API's stuck clusters, with this `FILE`")
	contextName := cmd.Flags().String("context", "", "the kubeconfig's context of this `NAME`, in place of its current one")
	return func([]string) (collect.Source, error) {
		if *file == "" && *contextName != "" {
			return nil, errors.New("--context needs --kubeconfig")
		} else if *file == "" {
			return nil, nil
		}
		reader, err := logs.NewReader(detectors.Patterns())
		if err != nil {
			return nil, err
		}
		timeout, err := cmd.Flags().GetDuration("timeout")
		if err != nil {
			return nil, err
		}
		return kube.Source(*file, *contextName, timeout, reader.Read)
	}
})
