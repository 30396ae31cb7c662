package detectors

import (
	"cmp"
	"fmt"

	"github.com/falterlab/falter/detectors/evidence"
)

func apiDisabledLive(b *evidence.Bundle) Verdict {
	var verdict Verdict
	for i := range b.Clouds {
		cloud := &b.Clouds[i]
		for _, refusal := range cloud.Refusals {
			if refusal.Kind != evidence.ServiceDisabled {
				continue
			}
			refusal.Account = cmp.Or(refusal.Account, cloud.Account)
			verdict.Findings = append(verdict.Findings, Finding{
				Summary:  fmt.Sprintf("The API %s is not enabled in %s.", refusal.Service, refusal.Account),
				Evidence: []Quote{cloudQuote(cloud, refusal.Service, "%s", refusal.Message)},
				Fix:      cloudFix(cloud, func(r cloudRemedies) []Step { return r.enableService(refusal) }),
			})
		}
	}
	return verdict
}
