package main

import (
	"github.com/falterlab/falter/detectors/collect"
	"github.com/falterlab/falter/detectors/collect/vsphere"
	"github.com/spf13/cobra"
)

var _ = addSource(func(cmd *cobra.Command) func([]string) (collect.Source, error) {
	var o vsphere.Options
	flags := cmd.Flags()
	flags.StringVar(&o.URL, "vsphere-url", "", "read virtual machines from the vCenter or ESXi at this `URL`")
	flags.StringArrayVar(&o.Machines, "vsphere-vm", nil, "a virtual machine's `NAME`, or a glob of names")
	flags.StringVar(&o.CredentialsFile, "vsphere-credentials-file", "", "log in with USER:PASSWORD from this `FILE`, not GOVC_USERNAME and GOVC_PASSWORD")
	flags.StringVar(&o.CAFile, "vsphere-ca-file", "", "trust the authority in this `FILE` for the server's certificate")
	return func([]string) (collect.Source, error) {
		if o.URL+o.CredentialsFile+o.CAFile == "" && o.Machines == nil {
			return nil, nil
		}
		return vsphere.Source(o)
	}
})
