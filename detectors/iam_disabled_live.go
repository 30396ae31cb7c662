package detectors

import (
	"fmt"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
)

func iamDisabledLive(b *evidence.Bundle) Verdict {
	return Verdict{Findings: identityFindings(b, func(id evidence.Identity, users []cloudGroup) (Finding, bool) {
		g := users[0]
		f := Finding{
			Summary:  fmt.Sprintf("The machines of %s run as %s, which is %s.", groupNames(users), id.Name, id.State),
			Evidence: []Quote{cloudQuote(g.cloud, "identity "+id.Name, "%s", strings.TrimSuffix(string(id.State)+": "+id.Message, ": "))},
			Fix:      cloudFix(g.cloud, func(r cloudRemedies) []Step { return r.restoreIdentity(g, id) }),
		}
		return f, id.State == evidence.IdentityDisabled || id.State == evidence.IdentityDeleted
	})}
}

// identityFindings judges each identity that some group's machines run as, or would.
func identityFindings(b *evidence.Bundle, judge func(id evidence.Identity, users []cloudGroup) (Finding, bool)) []Finding {
	var findings []Finding
	for i := range b.Clouds {
		for _, id := range b.Clouds[i].Identities {
			users := slices.DeleteFunc(slices.Collect(cloudGroups(b)), func(g cloudGroup) bool {
				return g.cloud != &b.Clouds[i] || g.Identity != id.Name || !g.wantsMachines()
			})
			if len(users) == 0 {
				continue
			}
			if f, found := judge(id, users); found {
				for _, g := range users {
					f.Evidence = append(f.Evidence, g.trouble()...)
				}
				findings = append(findings, f)
			}
		}
	}
	return findings
}

func groupNames(groups []cloudGroup) string {
	var names []string
	for _, g := range groups {
		names = append(names, g.Name)
	}
	if len(names) == 1 {
		return "node group " + names[0]
	}
	return "node groups " + strings.Join(names, ", ")
}
