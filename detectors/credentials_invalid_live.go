package detectors

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/falterlab/falter/detectors/evidence"
)

func credentialsInvalidLive(b *evidence.Bundle) Verdict {
	var verdict Verdict
	for i := range b.Clouds {
		cloud := &b.Clouds[i]
		if j := slices.IndexFunc(cloud.Refusals, func(r evidence.Refusal) bool { return r.Kind == evidence.BadCredentials }); j >= 0 {
			verdict.Findings = append(verdict.Findings, Finding{
				Summary: fmt.Sprintf("The credentials given for %s are wrong or have expired: a provisioner that uses them fails, and the cluster could not be examined.",
					cmp.Or(cloud.Account, string(cloud.Provider))),
				Evidence: []Quote{cloudQuote(cloud, cloud.Refusals[j].Service, "%s", cloud.Refusals[j].Message)},
				Fix:      cloudFix(cloud, cloudRemedies.renewCredentials),
			})
		}
	}
	return verdict
}
