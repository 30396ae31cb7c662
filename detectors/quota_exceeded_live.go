package detectors

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/falterlab/falter/detectors/evidence"
)

func quotaExceededLive(b *evidence.Bundle) Verdict {
	return launchVerdict(b, evidence.OverQuota, func(g cloudGroup, errors []evidence.LaunchError) (Finding, bool) {
		for _, e := range errors {
			if f, reached := quotaReached(g, e); reached {
				return f, true
			}
		}
		return Finding{}, false
	})
}

// quotaReached sets the error beside the quota's present figures, which show if it was raised since.
func quotaReached(g cloudGroup, e evidence.LaunchError) (Finding, bool) {
	quota, limit := evidence.Quota{ID: e.Quota}, 0.0
	f := Finding{Summary: fmt.Sprintf("%s: quota %s is reached.", g.shortfall(), cmp.Or(e.Quota, "of the account"))}
	if i := slices.IndexFunc(g.cloud.Quotas, func(q evidence.Quota) bool { return q.ID == e.Quota }); i >= 0 {
		quota = g.cloud.Quotas[i]
		name, scope := quota.ID, cmp.Or(quota.Region, g.cloud.Account)
		if quota.Title != "" {
			name += ` "` + quota.Title + `"`
		}
		f.Summary = fmt.Sprintf("%s: quota %s in %s has %s of %s in use", g.shortfall(), name, scope, figure(quota.Used), figure(quota.Limit))
		f.Evidence = []Quote{cloudQuote(g.cloud, "quotas of "+scope, "%s: used %s, limit %s", quota.ID, figure(quota.Used), figure(quota.Limit))}
		if need := g.QuotaUse[quota.ID] * float64(g.wanted()); need > 0 {
			if limit = quota.Used + need; limit <= quota.Limit {
				return f, false
			}
			f.Summary += fmt.Sprintf(", and the group needs %s more, which takes a limit of %s", figure(need), figure(limit))
		}
		f.Summary += "."
	}
	f.Fix = cloudFix(g.cloud, func(r cloudRemedies) []Step { return r.raiseQuota(g, quota, limit) })
	return f, true
}

func figure(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }
