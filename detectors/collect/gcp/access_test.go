package gcp

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cloud.google.com/go/auth"
	"google.golang.org/api/googleapi"

	"github.com/falterlab/falter/detectors/evidence"
)

func file(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func gather(t *testing.T, o Options) *evidence.Bundle {
	o.Project = "shop"
	source, err := Source(o)
	if err != nil {
		t.Fatal(err)
	}
	bundle, err := source(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return bundle
}

func TestBadOptionsAreRefusedBeforeAnyCall(t *testing.T) {
	token := file(t, "ya29.abc")
	for want, o := range map[string]Options{
		"--gcp-project":        {Cluster: "shop"},
		"http or https URL":    {Project: "p", Endpoint: "gcp.invalid"},
		"without a user":       {Project: "p", Endpoint: "https://me:secret@gcp.invalid"},
		"unencrypted":          {Project: "p", Endpoint: "http://127.0.0.1.invalid", TokenFile: token},
		"print-access-token":   {Project: "p", TokenFile: file(t, `{"private_key": "secret"}`)},
		"--gcp-token-file: op": {Project: "p", TokenFile: token + ".absent"},
	} {
		if _, err := Source(o); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%+v: got %v, want %q", o, err, want)
		}
	}
}

func TestATokenIsReadAsAnyShellSavesIt(t *testing.T) {
	for _, saved := range []string{"ya", "ya\n", "\xef\xbb\xbfya\r\n", "\xff\xfey\x00a\x00\r\x00\n\x00"} {
		if token, err := readToken(file(t, saved)); token != "ya" {
			t.Errorf("%q: got %q, %v", saved, token, err)
		}
	}
}

func TestDefaultCredentialsNeverReachACustomEndpoint(t *testing.T) {
	tokens := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the default credentials were used") })
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS",
		file(t, `{"type": "external_account", "audience": "a", "subject_token_type": "t", "token_url": "`+tokens+`", "credential_source": {"url": "`+tokens+`"}}`))
	bundle := gather(t, Options{Endpoint: serve(t, func(w http.ResponseWriter, r *http.Request) {
		if header := r.Header.Get("Authorization"); header != "" {
			t.Errorf("sent %q", header)
		}
		http.Error(w, `{"error": {"code": 401, "message": "Login Required."}}`, http.StatusUnauthorized)
	})})
	if len(bundle.Clouds) > 0 || len(bundle.Skipped) != 1 || !strings.Contains(bundle.Skipped[0].Reason, "--gcp-token-file") {
		t.Errorf("got %+v", bundle)
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the token went to another address") })
	bundle := gather(t, Options{TokenFile: file(t, "ya29.abc"), Endpoint: serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, elsewhere, http.StatusFound)
	})})
	if len(bundle.Skipped) != 1 || !strings.Contains(bundle.Skipped[0].Reason, "HTTP 302") {
		t.Errorf("got %+v", bundle)
	}
}

func TestSeveralClustersMustBeChosenFrom(t *testing.T) {
	source, err := Source(Options{Project: "p", Endpoint: serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"clusters": [{"name": "a", "location": "us-east1"}, {"name": "b", "location": "us-east1"}]}`)
	})})
	if err == nil {
		_, err = source(t.Context())
	}
	if err == nil || !strings.Contains(err.Error(), `--gcp-cluster "b"`) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyWhatStopsAProvisionerIsARefusal(t *testing.T) {
	disabled := func(consumer, message string) error {
		_, err := insist(t.Context(), func(...googleapi.CallOption) (int, error) {
			return 0, googleapi.CheckResponse(&http.Response{StatusCode: http.StatusForbidden, Body: io.NopCloser(strings.NewReader(
				`{"error": {"code": 403, "message": "` + message + `", "details": [{"@type": "type.googleapis.com/google.rpc.ErrorInfo",
				"reason": "SERVICE_DISABLED", "metadata": {"consumer": "projects/` + consumer + `"}}]}}`))})
		})
		return err
	}
	token := func(status int) error {
		return &auth.Error{Response: &http.Response{StatusCode: status}, Body: []byte(`{"error": "invalid_grant"}`)}
	}
	for name, tc := range map[string]struct {
		permission string
		err        error
		want       evidence.RefusalKind
	}{
		"off in the project":         {"compute.regions.get", disabled("shop", "off"), evidence.ServiceDisabled},
		"off, by project number":     {"compute.regions.get", disabled("1234", "off"), evidence.ServiceDisabled},
		"off in another project":     {"compute.regions.get", disabled("billing", "off"), ""},
		"reader needs quota project": {"compute.regions.get", disabled("1234", "requires a quota project"), ""},
		"IAM API off":                {"iam.serviceAccounts.get", disabled("shop", "off"), ""},
		"refresh token revoked":      {"container.clusters.get", token(http.StatusBadRequest), evidence.BadCredentials},
		"token service down":         {"container.clusters.get", token(http.StatusServiceUnavailable), ""},
		"a proxy's 401":              {"container.clusters.get", &googleapi.Error{Code: http.StatusUnauthorized, Body: "<html>"}, ""},
	} {
		var r reader
		r.failed(call{tc.permission, "shop"}, tc.err)
		if got := append(slices.Clone(r.refusals), evidence.Refusal{})[0].Kind; got != tc.want || len(r.skipped) != 1 {
			t.Errorf("%s: got %q and skipped %v, want %q", name, got, r.skipped, tc.want)
		}
	}
}
