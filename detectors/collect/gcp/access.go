package gcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/oauth2"
	"google.golang.org/api/compute/v1"
	"google.golang.org/api/container/v1"
	"google.golang.org/api/iam/v1"
	"google.golang.org/api/option"
	transport "google.golang.org/api/transport/http"

	"github.com/falterlab/falter/detectors/collect/internal/clouds"
)

// access is where requests go, and the credentials that go with them.
type access struct {
	endpoint *url.URL // nil for Google's own
	token    string
}

func newAccess(o Options) (a access, err error) {
	if o.Endpoint != "" {
		a.endpoint, err = clouds.ParseEndpoint("--gcp-endpoint", o.Endpoint, o.TokenFile != "")
	}
	if err == nil && o.TokenFile != "" {
		a.token, err = readToken(o.TokenFile)
	}
	return a, err
}

// readToken refuses any other kind of file, so that a key given by mistake is sent nowhere.
func readToken(path string) (string, error) {
	raw, err := clouds.ReadSaved(path)
	if err != nil {
		return "", fmt.Errorf("--gcp-token-file: %w", err)
	}
	token := strings.TrimSpace(string(raw))
	if !regexp.MustCompile(`^[\w.~+/-]+=*$`).MatchString(token) {
		return "", fmt.Errorf("--gcp-token-file: %s must hold only what `gcloud auth print-access-token` prints; "+
			"name a key file in GOOGLE_APPLICATION_CREDENTIALS instead", path)
	}
	return token, nil
}

type services struct {
	container *container.Service
	compute   *compute.Service
	iam       *iam.Service
}

func (a access) connect(ctx context.Context) (services, error) {
	client, err := a.client(ctx)
	if err != nil {
		return services{}, err
	}
	// The transport signs every request, so a redirect would carry the token to another host.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	at := func(base string) []option.ClientOption {
		options := []option.ClientOption{option.WithHTTPClient(client)}
		if a.endpoint != nil {
			options = append(options, option.WithEndpoint(strings.TrimSuffix(a.endpoint.String(), "/")+base))
		}
		return options
	}
	var s services
	var errs [3]error
	s.container, errs[0] = container.NewService(ctx, at("/")...)
	s.compute, errs[1] = compute.NewService(ctx, at("/compute/v1/")...)
	s.iam, errs[2] = iam.NewService(ctx, at("/")...)
	return s, errors.Join(errs[:]...)
}

func (a access) client(ctx context.Context) (*http.Client, error) {
	switch {
	case a.token != "":
		return oauth2.NewClient(ctx, oauth2.StaticTokenSource(&oauth2.Token{AccessToken: a.token})), nil
	case a.endpoint != nil:
		return &http.Client{}, nil
	}
	client, _, err := transport.NewClient(ctx, option.WithScopes(compute.CloudPlatformScope), option.WithTelemetryDisabled())
	if err != nil {
		return nil, fmt.Errorf("no usable credentials; run `gcloud auth application-default login`, or give --gcp-token-file: %w", err)
	}
	return client, nil
}
