package main

import (
	"github.com/spf13/cobra"

	"github.com/falterlab/falter/detectors/collect"
	"github.com/falterlab/falter/detectors/collect/aws"
)

var _ = addSource(func(cmd *cobra.Command) func([]string) (collect.Source, error) {
	var o aws.Options
	flags := cmd.Flags()
	flags.StringVar(&o.Cluster, "aws-cluster", "", "read the node groups of the cluster of this `NAME` on AWS")
	flags.StringVar(&o.Region, "aws-region", "", "the cluster's `REGION`, if it is not your default")
	flags.StringVar(&o.Profile, "aws-profile", "", "use this `PROFILE` of your AWS configuration")
	flags.StringVar(&o.CredentialsFile, "aws-credentials-file", "", "use the exported keys in this `FILE`, not the default credentials")
	flags.StringVar(&o.Endpoint, "aws-endpoint", "", "call this `URL` instead of AWS; it never gets the default credentials")
	return func([]string) (collect.Source, error) {
		if o == (aws.Options{}) {
			return nil, nil
		}
		return aws.Source(o)
	}
})
