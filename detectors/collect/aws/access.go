package aws

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/smithy-go/logging"

	"github.com/falterlab/falter/detectors/collect/internal/clouds"
)

// access is where requests go, and the credentials that go with them.
type access struct {
	Options
	keys aws.CredentialsProvider // nil for the default credentials
}

func newAccess(o Options) (a access, err error) {
	a.Options = o
	if o.Endpoint != "" {
		if _, err := clouds.ParseEndpoint("--aws-endpoint", o.Endpoint, true); err != nil {
			return a, err
		}
		if o.CredentialsFile == "" || o.Region == "" || o.Profile != "" {
			return a, errors.New("--aws-endpoint never gets the default credentials or a profile's: give --aws-credentials-file and --aws-region")
		}
	}
	if o.Region != "" && !regexp.MustCompile(`^[a-z]+(-[a-z]+)+-\d+$`).MatchString(o.Region) {
		return a, fmt.Errorf("--aws-region: %q is not the name of a region, such as eu-west-1", o.Region)
	}
	if o.CredentialsFile != "" {
		a.keys, err = readKeys(o.CredentialsFile)
	}
	return a, err
}

// readKeys never quotes the file, which holds secrets whatever its form.
func readKeys(path string) (aws.CredentialsProvider, error) {
	text, err := clouds.ReadSaved(path)
	if err != nil {
		return nil, fmt.Errorf("--aws-credentials-file: %w", err)
	}
	var keys struct{ AccessKeyID, SecretAccessKey, SessionToken string }
	if json.Unmarshal(text, &keys) != nil || keys.AccessKeyID == "" || keys.SecretAccessKey == "" {
		return nil, fmt.Errorf("--aws-credentials-file: %s must hold the JSON that `aws configure export-credentials` prints; "+
			"name a file of profiles in AWS_SHARED_CREDENTIALS_FILE instead", path)
	}
	return credentials.NewStaticCredentialsProvider(keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken), nil
}

var errNeedsMFA = errors.New("the profile asks for an MFA code: save `aws configure export-credentials` to a file, and give --aws-credentials-file")

func (a access) config(ctx context.Context) (aws.Config, error) {
	if a.Endpoint != "" {
		// Nothing of the environment or the shared files applies to another endpoint.
		return aws.Config{Region: a.Region, BaseEndpoint: &a.Endpoint, Credentials: a.keys,
			HTTPClient: awshttp.NewBuildableClient(), Retryer: newRetryer}, nil
	}
	c, err := config.LoadDefaultConfig(ctx, config.WithRegion(a.Region), config.WithSharedConfigProfile(a.Profile),
		config.WithCredentialsProvider(a.keys), config.WithRetryer(newRetryer), config.WithLogger(logging.Nop{}),
		config.WithAssumeRoleCredentialOptions(func(o *stscreds.AssumeRoleOptions) {
			o.TokenProvider = func() (string, error) { return "", errNeedsMFA }
		}))
	switch {
	case err != nil:
		return c, fmt.Errorf("reading the AWS configuration: %w", err)
	case c.Region == "":
		return c, errors.New("name the cluster's region with --aws-region")
	case c.HTTPClient == nil:
		c.HTTPClient = awshttp.NewBuildableClient()
	}
	return c, nil
}

// newRetryer tries more often than the SDK's default, and sooner: a cluster in trouble
// is often throttled by its own controllers, and someone is waiting for the answer.
func newRetryer() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts, o.RateLimiter = 7, ratelimit.None
		o.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
			return rand.N(100 * time.Millisecond << attempt), nil
		})
	})
}
