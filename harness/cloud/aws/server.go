// Package aws speaks the parts of the EKS, Auto Scaling, EC2, IAM, STS and Service Quotas protocols that
// a provisioner and a diagnosis need, in front of an emulated cloud. Like the real APIs it pages, throttles and denies.
package aws

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/falterlab/falter/harness/cloud"
)

// The names of what the emulator holds.
const (
	Account = "111122223333"
	Region  = "eu-west-1"
	Zone    = Region + "a"
	Cluster = "shop"

	accessKeyID = "ASIAIOSFODNN7EXAMPLE"
	operatorARN = "arn:aws:sts::" + Account + ":assumed-role/operator/workstation"
)

type server struct {
	cloud.Manners
	world     *cloud.World
	throttled func(key string) bool
	// actions holds the answer to each call, by the IAM action that it needs.
	actions map[string]answer
	eks     http.ServeMux
}

// object is a reply's content. The SDK's types are not used, so that a mistake cannot cancel out.
type object = map[string]any

type answer func(request) (object, *failure)

// request is a call that has passed the checks, with the cloud as it was at that moment.
type request struct {
	*http.Request
	cloud.State
	pageSize int
}

// failure is an error reply.
type failure struct {
	status        int
	code, message string
}

// NewHandler serves all the APIs on one address. A request's signature says which one it is for.
func NewHandler(world *cloud.World, manners cloud.Manners) http.Handler {
	s := &server{Manners: manners, world: world, throttled: manners.Throttle(), actions: map[string]answer{}}
	s.routeEKS()
	s.routeScaling()
	s.routeMachines()
	s.routeNetwork()
	s.routeIdentity()
	return s
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch _, service := signer(r); service {
	case "":
		writeJSON(w, nil, &failure{http.StatusForbidden, "MissingAuthenticationTokenException", "Missing Authentication Token"})
	case "eks":
		s.eks.ServeHTTP(w, r)
	case "servicequotas":
		_, name, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
		body, failed := s.call(r, service, name)
		writeJSON(w, body, failed)
	default:
		name := r.FormValue("Action")
		body, failed := s.call(r, service, name)
		writeXML(w, service == "ec2", name, body, failed)
	}
}

// signer reads the key and the service from a signature's scope: KEY/DATE/REGION/SERVICE/aws4_request.
func signer(r *http.Request) (key, service string) {
	_, scope, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	if parts := strings.Split(scope, "/"); len(parts) >= 5 {
		return parts[0], parts[3]
	}
	return "", ""
}

func (s *server) call(httpRequest *http.Request, service, name string) (object, *failure) {
	r, action := request{httpRequest, s.world.State(), s.PageSize}, service+":"+name
	key, _ := signer(httpRequest)
	switch codes := refusalsOf(service); {
	case key != accessKeyID || r.Header.Get("X-Amz-Security-Token") != r.OperatorToken:
		return nil, &failure{http.StatusForbidden, codes.invalid, "The security token included in the request is invalid."}
	case r.Has(cloud.CredentialsExpired):
		return nil, &failure{http.StatusForbidden, codes.expired, "The security token included in the request is expired"}
	case r.Has(cloud.APIDisabled) && service != "sts":
		return nil, &failure{http.StatusForbidden, "OptInRequired", "The AWS Access Key Id needs a subscription for the service"}
	case s.actions[action] == nil:
		return nil, &failure{http.StatusBadRequest, "InvalidAction", "Could not find operation " + name}
	case slices.Contains(s.Denied, action):
		return nil, &failure{http.StatusForbidden, codes.denied, fmt.Sprintf("User: %s is not authorized to perform: %s", operatorARN, action)}
	case s.throttled(action + r.URL.String() + r.Form.Encode()):
		return nil, &failure{codes.throttledStatus, codes.throttled, "Rate exceeded"}
	}
	return s.actions[action](r)
}

// refusals are the codes with which a service turns a call down. Each protocol has its own.
type refusals struct {
	invalid, expired, denied, throttled string
	throttledStatus                     int
}

func refusalsOf(service string) refusals {
	switch service {
	case "ec2":
		return refusals{"AuthFailure", "RequestExpired", "UnauthorizedOperation", "RequestLimitExceeded", http.StatusServiceUnavailable}
	case "eks", "servicequotas":
		return refusals{"UnrecognizedClientException", "ExpiredTokenException", "AccessDeniedException", "TooManyRequestsException", http.StatusTooManyRequests}
	}
	return refusals{"InvalidClientTokenId", "ExpiredToken", "AccessDenied", "Throttling", http.StatusBadRequest}
}

// page answers a list call. It returns the token for the rest under the name next, and
// takes it from the parameter of that name, which the query protocols start with a capital.
func page[T any](r request, list, next string, items []T) (object, *failure) {
	items, token, valid := cloud.Page(items, r.pageSize, r.FormValue("NextToken")+r.FormValue("nextToken"))
	if !valid {
		return nil, &failure{http.StatusBadRequest, "InvalidNextToken", "The token is not valid."}
	}
	body := object{list: items}
	if token != "" {
		body[next] = token
	}
	return body, nil
}

// values gives a list parameter, whose items are numbered from 1.
func (r request) values(prefix string) []string {
	var all []string
	for i := 1; r.Form.Has(fmt.Sprintf("%s.%d", prefix, i)); i++ {
		all = append(all, r.FormValue(fmt.Sprintf("%s.%d", prefix, i)))
	}
	return all
}

// selects reports whether something with these properties passes every filter of the request.
func (r request) selects(properties map[string]string) bool {
	for _, form := range [][2]string{{"Filter.%d", ".Value"}, {"Filters.member.%d", ".Values.member"}} {
		for i := 1; r.Form.Has(fmt.Sprintf(form[0], i) + ".Name"); i++ {
			filter := fmt.Sprintf(form[0], i)
			if value, has := properties[r.FormValue(filter+".Name")]; !has || !slices.Contains(r.values(filter+form[1]), value) {
				return false
			}
		}
	}
	return true
}

// created lists the groups that the provisioner has asked for.
func (r request) created() []cloud.Group {
	return slices.DeleteFunc(slices.Clone(r.Groups), func(g cloud.Group) bool {
		_, exists := r.Targets[g.Name]
		return !exists
	})
}
