// Package providers lists the emulated clouds.
package providers

import (
	"github.com/falterlab/falter/harness/cloud"
	"github.com/falterlab/falter/harness/cloud/aws"
	"github.com/falterlab/falter/harness/cloud/gcp"
)

// Of returns the provider that a cloud.Spec names.
func Of(spec cloud.Spec) cloud.Provider {
	return map[string]func() cloud.Provider{"gcp": gcp.Provider, "aws": aws.Provider}[spec.Provider]()
}
