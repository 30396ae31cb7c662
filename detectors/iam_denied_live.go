package detectors

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
)

func iamDeniedLive(b *evidence.Bundle) Verdict {
	launcher := launchVerdict(b, evidence.NotPermitted, func(g cloudGroup, errors []evidence.LaunchError) (Finding, bool) {
		e := errors[0]
		return Finding{
			Summary: fmt.Sprintf("%s: %s lacks the permission %s on %s.", g.shortfall(), cmp.Or(e.Identity, "the identity that creates them"), e.Permission, e.Resource),
			Fix:     cloudFix(g.cloud, func(r cloudRemedies) []Step { return r.grantToLauncher(g, e) }),
		}, true
	})
	nodes := identityFindings(b, deniedNodes)
	return Verdict{Findings: append(launcher.Findings, nodes...), RuledOut: launcher.RuledOut && len(nodes) == 0}
}

// deniedNodes judges the nodes' own identity. Many clusters run without a recommended role,
// so its lack counts only where nodes fail to register; an unmapped identity can never work.
func deniedNodes(id evidence.Identity, users []cloudGroup) (Finding, bool) {
	var problem string
	switch {
	case id.State != evidence.IdentityEnabled:
		return Finding{}, false
	case id.Unmapped:
		problem = "is not mapped to the cluster as a node"
	case len(id.Lacks) > 0 && slices.ContainsFunc(users, func(g cloudGroup) bool { return g.JoinFailure != "" }):
		problem = "lacks " + strings.Join(id.Lacks, ", ")
	default:
		return Finding{}, false
	}
	g := users[0]
	return Finding{
		Summary:  fmt.Sprintf("The machines of %s run as %s, which %s.", groupNames(users), id.Name, problem),
		Evidence: []Quote{cloudQuote(g.cloud, "identity "+id.Name, "%s", cmp.Or(id.Message, problem))},
		Fix:      cloudFix(g.cloud, func(r cloudRemedies) []Step { return r.grantToNodes(g, id) }),
	}, true
}
