// Package providers lists the clouds that a lab can emulate.
package providers

import (
	"github.com/falterlab/falter/harness/cloud"
	"github.com/falterlab/falter/harness/cloud/aws"
	"github.com/falterlab/falter/harness/cloud/gcp"
	"github.com/falterlab/falter/harness/cloud/vsphere"
)

// Of returns the provider that a Spec names. The scenario's schema allows no other.
func Of(spec cloud.Spec) cloud.Provider {
	return map[string]func() cloud.Provider{"gcp": gcp.Provider, "aws": aws.Provider, "vsphere": vsphere.Provider}[spec.Provider]()
}
