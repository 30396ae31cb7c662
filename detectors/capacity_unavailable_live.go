package detectors

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
)

func capacityUnavailableLive(b *evidence.Bundle) Verdict {
	return launchVerdict(b, evidence.NoCapacity, func(g cloudGroup, errors []evidence.LaunchError) (Finding, bool) {
		var failed, offered []string
		for _, e := range errors {
			if e.Zone != "" {
				failed = appendNew(failed, e.Zone)
			}
			offered = appendNew(offered, e.OtherZones...)
		}
		offered = slices.DeleteFunc(offered, func(zone string) bool { return slices.Contains(failed, zone) })

		kind := g.Shape.Type
		if g.Spot {
			kind = "spot " + kind
		}
		summary := fmt.Sprintf("%s: the cloud has no %s machines to give in %s.", g.shortfall(), kind, cmp.Or(strings.Join(failed, ", "), "its zones"))
		if len(offered) > 0 {
			summary += " It offers " + strings.Join(offered, ", ") + " instead."
		}
		return Finding{Summary: summary, Fix: cloudFix(g.cloud, func(r cloudRemedies) []Step { return r.findCapacity(g, failed, offered) })}, true
	})
}
