// Package gcp speaks the parts of the GKE, Compute Engine and IAM protocols that a provisioner and
// a diagnosis need, in front of an emulated cloud. Like the real APIs it pages, throttles and denies.
package gcp

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/falterlab/falter/harness/cloud"
)

// The names of what the emulator holds.
const (
	Project = "shop-prod"
	Zone    = "us-central1-a"
	Cluster = "shop"

	projectNumber  = "482913057716"
	hostProject    = "network-host"
	region         = "us-central1"
	networkName    = "main"
	subnetName     = "gke-nodes"
	defaultAccount = projectNumber + "-compute@developer.gserviceaccount.com"
	nodeTag        = "gke-" + Cluster + "-5e1f0c3a-node"
)

// machineName names a machine as GKE does.
func machineName(pool, suffix string) string { return baseName(pool) + "-" + suffix }

func baseName(pool string) string { return "gke-" + Cluster + "-" + pool + "-7d2b" }

type server struct {
	cloud.Manners
	world     *cloud.World
	mux       http.ServeMux
	throttled func(key string) bool
}

// NewHandler serves all three APIs on one address, under their usual paths.
func NewHandler(world *cloud.World, manners cloud.Manners) http.Handler {
	s := &server{Manners: manners, world: world, throttled: manners.Throttle()}
	s.routeContainer()
	s.routeCompute()
	s.routeNetwork()
	s.routeIdentity()
	return &s.mux
}

// object is a JSON object. The client's types are not used, so that a mistake cannot cancel out.
type object = map[string]any

// request is a call that has passed the checks, with the cloud as it was at that moment.
type request struct {
	*http.Request
	cloud.State
	pageSize int
}

// failure is an error reply.
type failure struct {
	code            int
	reason, message string
	details         []object
}

func notFound(r request) *failure {
	return &failure{code: http.StatusNotFound, reason: "notFound",
		message: fmt.Sprintf("The resource '%s' was not found", r.URL.Path[strings.Index(r.URL.Path, "projects/"):])}
}

func (s *server) route(pattern, permission string, answer func(request) (object, *failure)) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, httpRequest *http.Request) {
		r := request{httpRequest, s.world.State(), s.PageSize}
		var body object
		failed := s.admit(r, permission)
		if failed == nil {
			body, failed = answer(r)
		}
		reply(w, body, failed)
	})
}

func reply(w http.ResponseWriter, body object, failed *failure) {
	w.Header().Set("Content-Type", "application/json")
	if failed != nil {
		w.WriteHeader(failed.code)
		body = object{"error": object{"code": failed.code, "message": failed.message, "details": failed.details,
			"errors": []object{{"domain": "global", "reason": failed.reason, "message": failed.message}}}}
	}
	_ = json.NewEncoder(w).Encode(body) // fails only when the client has gone
}

func (s *server) admit(r request, permission string) *failure {
	api, _, _ := strings.Cut(permission, ".")
	project := r.PathValue("project")
	switch {
	case r.Header.Get("Authorization") != "Bearer "+r.OperatorToken || r.Has(cloud.CredentialsExpired):
		return &failure{code: http.StatusUnauthorized, reason: "authError",
			message: "Request had invalid authentication credentials. Expected OAuth 2 access token, login cookie or other valid authentication credential."}
	case api == "container" && r.Has(cloud.APIDisabled):
		return &failure{code: http.StatusForbidden, reason: "accessNotConfigured",
			message: "Kubernetes Engine API has not been used in project " + project + " before or it is disabled.",
			details: []object{{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "SERVICE_DISABLED", "domain": "googleapis.com",
				"metadata": object{"service": "container.googleapis.com", "consumer": "projects/" + project}}}}
	case slices.Contains(s.Denied, permission) || project != Project && project != networkProject(r.State):
		return &failure{code: http.StatusForbidden, reason: "forbidden", message: fmt.Sprintf("Required '%s' permission for 'projects/%s'", permission, project)}
	case !s.throttled(r.URL.String()):
		return nil
	case api == "compute":
		return &failure{code: http.StatusForbidden, reason: "rateLimitExceeded", message: "Rate Limit Exceeded"}
	}
	return &failure{code: http.StatusTooManyRequests, reason: "rateLimitExceeded", message: "Quota exceeded for quota metric 'Requests'"}
}

// page answers a list call with the part of items that the request's token asks for.
func (r request) page(items []object) (object, *failure) {
	items, next, valid := cloud.Page(items, r.pageSize, r.FormValue("pageToken"))
	if !valid {
		return nil, &failure{code: http.StatusBadRequest, reason: "invalid", message: "Invalid value for field 'pageToken'"}
	}
	body := object{}
	if len(items) > 0 {
		body["items"] = items
	}
	if next != "" {
		body["nextPageToken"] = next
	}
	return body, nil
}
