package gcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"cloud.google.com/go/auth"
	"github.com/googleapis/gax-go/v2"
	"github.com/googleapis/gax-go/v2/apierror"
	"golang.org/x/oauth2"
	"google.golang.org/api/googleapi"

	"github.com/falterlab/falter/detectors/evidence"
)

// reader makes the calls of one collection, and keeps what became of those that failed.
type reader struct {
	services
	project string
	// anonymous is set when no credentials are sent, so that a 401 says nothing about them.
	anonymous bool

	mu       sync.Mutex
	skipped  []evidence.Skip
	refusals []evidence.Refusal
}

// call names a request by the permission that it needs, and the project it needs it in.
type call struct{ permission, project string }

func (c call) service() string {
	api, _, _ := strings.Cut(c.permission, ".")
	return api + ".googleapis.com"
}

// request is the Do method of one of the client's calls.
type request[T any] func(...googleapi.CallOption) (T, error)

const maxAttempts = 7

// insist repeats a request for as long as the API asks for patience, waiting longer each time.
func insist[T any](ctx context.Context, do request[T]) (reply T, err error) {
	attempts := 0
	retry := gax.WithRetry(func() gax.Retryer {
		return gax.OnErrorFunc(gax.Backoff{Initial: 200 * time.Millisecond, Max: 8 * time.Second}, func(err error) bool {
			return attempts < maxAttempts && isPassing(err)
		})
	})
	err = gax.Invoke(ctx, func(context.Context, gax.CallSettings) (err error) {
		attempts++
		reply, err = do()
		return err
	}, retry)
	return reply, err
}

// read makes a request, and records why if it fails.
func read[T any](ctx context.Context, r *reader, c call, do request[T]) (T, bool) {
	reply, err := insist(ctx, do)
	if err != nil {
		r.failed(c, err)
	}
	return reply, err == nil
}

// readPages reads a whole list or nothing: half a list would look like missing machines or routes.
func readPages[Page, Item any](ctx context.Context, r *reader, c call,
	page func(token string) request[Page], split func(Page) (items []Item, next string),
) ([]Item, bool) {
	var all []Item
	for token := ""; ; {
		reply, ok := read(ctx, r, c, page(token))
		if !ok {
			return nil, false
		}
		items, next := split(reply)
		all = append(all, items...)
		if token = next; token == "" {
			return all, true
		}
	}
}

// apiError returns the API's answer, or the zero value when err is not one.
func apiError(err error) *googleapi.Error {
	if e, ok := errors.AsType[*googleapi.Error](err); ok {
		return e
	}
	return &googleapi.Error{}
}

// hasReason looks at both places where Google's APIs give a reason.
func hasReason(err error, reasons ...string) bool {
	if e, ok := errors.AsType[*apierror.APIError](err); ok && slices.Contains(reasons, e.Reason()) {
		return true
	}
	return slices.ContainsFunc(apiError(err).Errors, func(e googleapi.ErrorItem) bool { return slices.Contains(reasons, e.Reason) })
}

// isPassing tells throttling and outages from refusals. Compute Engine throttles with a 403.
func isPassing(err error) bool {
	code := apiError(err).Code
	return code == http.StatusTooManyRequests || code >= http.StatusInternalServerError ||
		hasReason(err, "rateLimitExceeded", "userRateLimitExceeded", "RATE_LIMIT_EXCEEDED")
}

// tokenRefusal gives the answer of Google's token service if it turned the credentials down.
func tokenRefusal(err error) (string, bool) {
	var response *http.Response
	var body []byte
	if e, ok := errors.AsType[*auth.Error](err); ok {
		response, body = e.Response, e.Body
	} else if e, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		response, body = e.Response, e.Body
	}
	refused := response != nil && (response.StatusCode == http.StatusBadRequest || response.StatusCode == http.StatusUnauthorized)
	return strings.Join(strings.Fields(string(body)), " "), refused
}

// failed sorts a failure: what would stop a provisioner too is a refusal, and the rest is skipped.
func (r *reader) failed(c call, err error) {
	answer := apiError(err)
	tokenAnswer, tokenRefused := tokenRefusal(err)
	switch {
	case tokenRefused:
		r.refuse(evidence.Refusal{Kind: evidence.BadCredentials, Service: c.service(), Message: tokenAnswer})
	case answer.Code == http.StatusUnauthorized && r.anonymous:
		r.skip(c, "the endpoint wants credentials, and only those of --gcp-token-file are sent to it")
	case answer.Code == http.StatusUnauthorized && answer.Message != "":
		r.refuse(evidence.Refusal{Kind: evidence.BadCredentials, Service: c.service(), Message: answer.Message})
	case hasReason(err, "SERVICE_DISABLED", "accessNotConfigured") && clusterNeeds(c, err):
		r.refuse(evidence.Refusal{Kind: evidence.ServiceDisabled, Service: c.service(), Account: cmp.Or(consumer(err), c.project), Message: answer.Message})
	case answer.Code == http.StatusForbidden && answer.Message != "" && hasReason(err, "forbidden", "IAM_PERMISSION_DENIED"):
		r.skip(c, fmt.Sprintf("you lack the permission %s in project %s", c.permission, c.project))
	case answer.Message != "":
		r.skip(c, answer.Message)
	case answer.Code != 0:
		r.skip(c, fmt.Sprintf("the endpoint answered HTTP %d, and not as Google's APIs do", answer.Code))
	default:
		r.skip(c, err.Error())
	}
}

// clusterNeeds reports whether a disabled API stops the cluster, and not only this reader.
// A cluster runs without the IAM API, and does not depend on the reader's quota project.
func clusterNeeds(c call, err error) bool {
	named := strings.Trim(consumer(err), "0123456789") != "" // a project's number cannot be compared with its ID
	elsewhere := named && consumer(err) != c.project || strings.Contains(apiError(err).Message, "quota project")
	return c.service() != "iam.googleapis.com" && !elsewhere
}

// consumer gives the project in which the API says that it is off. Credentials with a quota
// project make that another one than the call's.
func consumer(err error) string {
	if e, ok := errors.AsType[*apierror.APIError](err); ok {
		return segment(e.Metadata()["consumer"], "projects")
	}
	return ""
}

func (r *reader) skip(c call, reason string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.skipped = append(r.skipped, evidence.Skip{Source: "gcp " + c.permission, Reason: reason})
}

// refuse records a refusal once, and that the service behind it went unread.
func (r *reader) refuse(refusal evidence.Refusal) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.refusals, refusal) {
		r.refusals = append(r.refusals, refusal)
		r.skipped = append(r.skipped, evidence.Skip{Source: "gcp " + refusal.Service, Reason: "it refused to answer"})
	}
}
