package aws

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"golang.org/x/sync/errgroup"

	"github.com/falterlab/falter/detectors/evidence"
)

// reader makes the calls of one collection, and keeps what became of those that failed.
// A call is named by the IAM action that it needs.
type reader struct {
	config  aws.Config
	eks     *eks.Client
	scaling *autoscaling.Client
	iam     *iam.Client
	ec2     ec2Client

	mu       sync.Mutex
	skipped  []evidence.Skip
	refusals []evidence.Refusal
}

func newReader(c aws.Config) *reader {
	return &reader{config: c, eks: eks.NewFromConfig(c), scaling: autoscaling.NewFromConfig(c), iam: iam.NewFromConfig(c), ec2: ec2Client{c}}
}

// paginator is any of the SDK's paginators.
type paginator[Page, Options any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*Options)) (Page, error)
}

// readPages reads a whole list or nothing: half a list would look like missing groups.
func readPages[Page, Options, Item any](ctx context.Context, r *reader, action string, pages paginator[Page, Options], items func(Page) []Item) ([]Item, bool) {
	var all []Item
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if !r.ok(action, err) {
			return nil, false
		}
		all = append(all, items(page)...)
	}
	return all, true
}

// inParallel reads a few items at a time, which the account's limits on calls allow.
func inParallel[In, Out any](items []In, read func(In) Out) []Out {
	results := make([]Out, len(items))
	var reading errgroup.Group
	reading.SetLimit(8)
	for i, item := range items {
		reading.Go(func() error {
			results[i] = read(item)
			return nil
		})
	}
	_ = reading.Wait() // no read returns an error
	return results
}

// distinct sorts names, and drops the repeated and the empty.
func distinct(names []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool { return name == "" })
}

func hasCode(err error, codes ...string) bool {
	answer, ok := errors.AsType[smithy.APIError](err)
	return ok && slices.Contains(codes, answer.ErrorCode())
}

// explain gives the service's own words, without the SDK's account of the request.
func explain(err error) string {
	if answer, ok := errors.AsType[smithy.APIError](err); ok && answer.ErrorCode() != unknownError {
		return answer.ErrorCode() + ": " + answer.ErrorMessage()
	}
	if reply, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && reply.HTTPStatusCode() != 0 {
		return fmt.Sprintf("the endpoint answered HTTP %d, and not as AWS does", reply.HTTPStatusCode())
	}
	return err.Error()
}

// unknownError is the SDK's code for a reply that has none.
const unknownError = "UnknownError"

// ok reports whether a call succeeded. What would stop a provisioner too is recorded as a refusal,
// and any other failure as skipped.
func (r *reader) ok(action string, err error) bool {
	switch {
	case err == nil:
		return true
	case hasCode(err, "AccessDenied", "AccessDeniedException", "UnauthorizedOperation"):
		r.skip(action, "you lack the permission "+action)
	case hasCode(err, "OptInRequired"):
		r.refuse(evidence.ServiceDisabled, action, err)
	default:
		r.skip(action, explain(err))
	}
	return false
}

// notSignedIn tells credentials that AWS turns down from those that could not be tried.
func (r *reader) notSignedIn(action string, err error) {
	text := explain(err)
	_, sessionEnded := errors.AsType[*ssocreds.InvalidTokenError](err)
	sessionEnded = sessionEnded || strings.Contains(text, "SSO token is expired")
	// The same code stands for a wrong secret and for a wrong clock.
	wrongSecret := hasCode(err, "SignatureDoesNotMatch") && !strings.Contains(text, "Signature expired") && !strings.Contains(text, "not yet current")
	if sessionEnded || wrongSecret || hasCode(err, "ExpiredToken", "ExpiredTokenException", "InvalidClientTokenId", "InvalidGrantException", "UnauthorizedException") {
		r.refuse(evidence.BadCredentials, action, err)
	} else {
		r.skip(action, text)
	}
}

func (r *reader) skip(action, reason string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.skipped = append(r.skipped, evidence.Skip{Source: "aws " + action, Reason: reason})
}

// refuse records a refusal once, and that the service behind it went unread.
func (r *reader) refuse(kind evidence.RefusalKind, action string, err error) {
	service, _, _ := strings.Cut(action, ":")
	r.skip(service, "it refused to answer")
	r.mu.Lock()
	defer r.mu.Unlock()
	if refusal := (evidence.Refusal{Kind: kind, Service: service, Message: explain(err)}); !slices.Contains(r.refusals, refusal) {
		r.refusals = append(r.refusals, refusal)
	}
}
