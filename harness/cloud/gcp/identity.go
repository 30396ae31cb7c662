package gcp

import (
	"net/http"

	"github.com/falterlab/falter/harness/cloud"
)

func (s *server) routeIdentity() {
	s.route("GET /v1/projects/{project}/serviceAccounts/{email}", "iam.serviceAccounts.get", func(r request) (object, *failure) {
		if r.PathValue("email") != defaultAccount || r.Has(cloud.IdentityDeleted) {
			return nil, &failure{code: http.StatusNotFound, reason: "notFound", message: "Unknown service account"}
		}
		return object{"name": "projects/" + Project + "/serviceAccounts/" + defaultAccount, "projectId": Project, "email": defaultAccount,
			"displayName": "Compute Engine default service account", "disabled": r.Has(cloud.IdentityDisabled)}, nil
	})
}
