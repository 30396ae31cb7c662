package harness

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors"
	"github.com/falterlab/falter/detectors/collect/plan"
	"github.com/falterlab/falter/harness/backend"
	"github.com/falterlab/falter/harness/faults"
	"github.com/falterlab/falter/harness/provision"
	"github.com/falterlab/falter/scenarios"
)

// planOf returns the roles and the endpoint that a scenario's installer will use, as arguments.
func planOf(s *scenarios.Scenario) (args []string) {
	endpoint := ""
	for _, node := range s.Cluster.Nodes() {
		var roles []string
		for _, role := range node.Roles {
			withheld := slices.ContainsFunc(s.Faults, func(f scenarios.Fault) bool {
				w, ok := f.Fault.(*faults.WithholdRoles)
				return ok && w.Node == node.Name && slices.Contains(w.Roles, string(role))
			})
			if !withheld {
				roles = append(roles, string(role))
			}
			if role == provision.ControlPlane {
				endpoint = cmp.Or(endpoint, node.Name)
			}
		}
		if roles != nil && !slices.Contains(s.Withhold, scenarios.SSHAccess) {
			args = append(args, "--role", node.Name+"="+strings.Join(roles, ","))
		}
	}
	return append(args, "--endpoint", endpoint)
}

// CollectBeforeInstall is Collect as `falter check` does it. The profile is a name, or a file on this machine.
func (l *Lab) CollectBeforeInstall(ctx context.Context, profile string) ([]byte, error) {
	if text, err := os.ReadFile(profile); err == nil && !slices.Contains(plan.Profiles(), profile) {
		profile = "/run/profile.yaml"
		if err := l.operator().WriteFiles(ctx, backend.File{Path: profile, Mode: 0o600, Data: text}); err != nil {
			return nil, err
		}
	}
	return l.falter(ctx, nil, slices.Concat([]string{"collect", "--out", "-", "--profile", profile}, l.presentSources(ctx), l.record.Plan)...)
}

// Check runs `falter check` on the operator's node. See UpOptions.Bare.
func (l *Lab) Check(ctx context.Context, profile string) (detectors.Report, error) {
	bundle, err := l.CollectBeforeInstall(ctx, profile)
	if err != nil {
		return detectors.Report{}, err
	}
	d, err := l.judgeBundle(ctx, bundle)
	return d.Report, err
}
