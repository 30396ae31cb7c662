package gcp

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"google.golang.org/api/container/v1"

	"github.com/falterlab/falter/detectors/evidence"
)

// nodeRole is the least that GKE asks for a node's service account.
const nodeRole = "roles/container.defaultNodeServiceAccount"

// identities reads each group's service account, and replaces the name "default" by the real one.
func (r *reader) identities(ctx context.Context, cluster *container.Cluster, groups []evidence.NodeGroup, defaultAccount string) []evidence.Identity {
	var all []evidence.Identity
	asked := map[string]bool{"": true}
	for i := range groups {
		group := &groups[i]
		if group.Identity == "" || group.Identity == "default" {
			group.Identity = defaultAccount
		}
		if !asked[group.Identity] {
			asked[group.Identity] = true
			if identity, ok := r.serviceAccount(ctx, group.Identity, defaultAccount); ok {
				all = append(all, identity)
			}
		}
		known := slices.IndexFunc(all, func(id evidence.Identity) bool { return id.Name == group.Identity })
		for _, c := range conditions(cluster, cluster.NodePools[i]) {
			if known >= 0 && c.Code == "NODE_SERVICE_ACCOUNT_MISSING_PERMISSIONS" {
				all[known].Lacks, all[known].Message = []string{nodeRole}, c.Message
			}
		}
	}
	return all
}

func (r *reader) serviceAccount(ctx context.Context, email, defaultAccount string) (evidence.Identity, bool) {
	// Only when asked in its own project does IAM tell a deleted account from a forbidden one.
	identity, project := evidence.Identity{Name: email, State: evidence.IdentityEnabled}, "-"
	_, domain, _ := strings.Cut(email, "@")
	if owner, ok := strings.CutSuffix(domain, ".iam.gserviceaccount.com"); ok && !strings.Contains(owner, ".") {
		identity.Account, project = owner, owner
	} else if email == defaultAccount {
		identity.Account, project = r.project, r.project
	}

	account, err := insist(ctx, r.iam.Projects.ServiceAccounts.Get("projects/"+project+"/serviceAccounts/"+email).Context(ctx).Do)
	switch answer := apiError(err); {
	case answer.Code == http.StatusNotFound && answer.Message != "":
		identity.State, identity.Message = evidence.IdentityDeleted, answer.Message
	case err != nil:
		r.failed(call{"iam.serviceAccounts.get", project}, err)
		return identity, false
	case account.Disabled:
		identity.State = evidence.IdentityDisabled
	}
	return identity, true
}
