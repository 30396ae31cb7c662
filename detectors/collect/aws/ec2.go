package aws

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/protocol/ec2query"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// ec2Client calls EC2 with the SDK's configuration, signer and retryer. The SDK's own EC2 package
// takes three times as long to compile as all the other AWS packages together.
type ec2Client struct{ config aws.Config }

// describe reads every page of an EC2 list, or nothing. Page names the path to the items.
func describe[Page ec2Page[Item], Item any](ctx context.Context, r *reader, action string, query url.Values) ([]Item, bool) {
	var all []Item
	for query = maps.Clone(query); ; {
		var page Page
		if !r.ok("ec2:"+action, r.ec2.call(ctx, action, query, &page)) {
			return nil, false
		}
		all = append(all, page.items()...)
		if page.next() == "" {
			return all, true
		}
		query.Set("NextToken", page.next())
	}
}

type ec2Page[Item any] interface {
	items() []Item
	next() string
}

// paged is the part that all lists share.
type paged struct {
	NextToken string `xml:"nextToken"`
}

func (p paged) next() string { return p.NextToken }

// filters selects what has, for each name, one of its values.
type filters map[string][]string

func (f filters) query() url.Values {
	query := url.Values{}
	for i, name := range slices.Sorted(maps.Keys(f)) {
		query.Set(fmt.Sprintf("Filter.%d.Name", i+1), name)
		for j, value := range f[name] {
			query.Set(fmt.Sprintf("Filter.%d.Value.%d", i+1, j+1), value)
		}
	}
	return query
}

func (c ec2Client) call(ctx context.Context, action string, query url.Values, reply any) error {
	endpoint, err := c.endpoint(ctx)
	if err != nil {
		return err
	}
	form := url.Values{"Action": {action}, "Version": {"2016-11-15"}}
	maps.Copy(form, query)
	attempt := func(ctx context.Context, _ middleware.FinalizeInput) (out middleware.FinalizeOutput, _ middleware.Metadata, _ error) {
		return out, middleware.Metadata{}, c.send(ctx, endpoint, form, reply)
	}
	_, _, err = retry.NewAttemptMiddleware(c.config.Retryer(), func(request any) any { return request }).
		HandleFinalize(ctx, middleware.FinalizeInput{}, middleware.FinalizeHandlerFunc(attempt))
	return err
}

func (c ec2Client) send(ctx context.Context, endpoint string, form url.Values, reply any) error {
	keys, err := c.config.Credentials.Retrieve(ctx)
	if err != nil {
		return err
	}
	body := form.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSuffix(endpoint, "/")+"/", strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	sum := sha256.Sum256([]byte(body))
	if err := v4.NewSigner().SignHTTP(ctx, keys, request, hex.EncodeToString(sum[:]), "ec2", c.config.Region, time.Now()); err != nil {
		return err
	}
	response, err := c.config.HTTPClient.Do(request)
	if err != nil {
		return &smithyhttp.RequestSendError{Err: err}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return &smithyhttp.RequestSendError{Err: err}
	}
	if response.StatusCode == http.StatusOK {
		err = decodeReply(xml.NewDecoder(bytes.NewReader(text)), form.Get("Action"), reply)
	} else {
		answer, _ := ec2query.GetErrorResponseComponents(bytes.NewReader(text)) // any other body leaves the code unknown
		err = &smithy.GenericAPIError{Code: cmp.Or(answer.Code, unknownError), Message: answer.Message}
	}
	if err != nil {
		return &smithyhttp.ResponseError{Response: &smithyhttp.Response{Response: response}, Err: err}
	}
	return nil
}

// decodeReply insists on the action's own element: a proxy's page must not pass for an empty list.
func decodeReply(decoder *xml.Decoder, action string, reply any) error {
	for {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		if root, ok := token.(xml.StartElement); ok && root.Name.Local == action+"Response" {
			return decoder.DecodeElement(reply, &root)
		}
	}
}

// endpoint honours the same settings as the SDK's EC2 client, in the same order.
func (c ec2Client) endpoint(ctx context.Context) (string, error) {
	type settings interface {
		GetServiceBaseEndpoint(ctx context.Context, service string) (string, bool, error)
		GetIgnoreConfiguredEndpoints(context.Context) (bool, bool, error)
	}
	var configured string
	for _, source := range c.config.ConfigSources {
		if s, ok := source.(settings); ok {
			if ignore, _, _ := s.GetIgnoreConfiguredEndpoints(ctx); ignore {
				configured = ""
				break
			}
			own, _, _ := s.GetServiceBaseEndpoint(ctx, "EC2") // neither lookup can fail
			configured = cmp.Or(configured, own, os.Getenv("AWS_ENDPOINT_URL"))
		}
	}
	if configured = cmp.Or(configured, aws.ToString(c.config.BaseEndpoint)); configured != "" {
		return configured, nil
	}
	// In every partition, EC2's address differs from that of Auto Scaling only by the service's name.
	options := autoscaling.NewFromConfig(c.config).Options()
	sibling, err := options.EndpointResolverV2.ResolveEndpoint(ctx, autoscaling.EndpointParameters{
		Region:       &c.config.Region,
		UseFIPS:      aws.Bool(options.EndpointOptions.UseFIPSEndpoint == aws.FIPSEndpointStateEnabled),
		UseDualStack: aws.Bool(options.EndpointOptions.UseDualStackEndpoint == aws.DualStackEndpointStateEnabled),
	})
	return strings.Replace(sibling.URI.String(), "//autoscaling", "//ec2", 1), err
}
