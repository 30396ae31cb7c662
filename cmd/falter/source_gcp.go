package main

import (
	"github.com/spf13/cobra"

	"github.com/falterlab/falter/detectors/collect"
	"github.com/falterlab/falter/detectors/collect/gcp"
)

var _ = addSource(func(cmd *cobra.Command) func([]string) (collect.Source, error) {
	var o gcp.Options
	flags := cmd.Flags()
	flags.StringVar(&o.Project, "gcp-project", "", "read the GKE cluster of this `PROJECT`")
	flags.StringVar(&o.Location, "gcp-location", "", "the cluster's `REGION` or zone")
	flags.StringVar(&o.Cluster, "gcp-cluster", "", "the cluster's `NAME`, if the project has several")
	flags.StringVar(&o.TokenFile, "gcp-token-file", "", "use the access token in this `FILE`, not the default credentials")
	flags.StringVar(&o.Endpoint, "gcp-endpoint", "", "call this `URL` instead of Google; it never gets the default credentials")
	return func([]string) (collect.Source, error) {
		if o == (gcp.Options{}) {
			return nil, nil
		}
		return gcp.Source(o)
	}
})
