package providers_test

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/falterlab/falter/detectors"
	"github.com/falterlab/falter/detectors/collect"
	awscollector "github.com/falterlab/falter/detectors/collect/aws"
	gcpcollector "github.com/falterlab/falter/detectors/collect/gcp"
	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/harness/cloud"
	"github.com/falterlab/falter/harness/cloud/aws"
	"github.com/falterlab/falter/harness/cloud/gcp"
	"github.com/falterlab/falter/harness/cloud/providers"
)

// emulate starts a cloud with one group of that size, and returns what its collector reads.
func emulate(t *testing.T, provider string, manners cloud.Manners, size int, watch func(*http.Request, []byte), faults ...cloud.Fault) *evidence.Bundle {
	t.Helper()
	spec := cloud.Spec{Provider: provider, CPUQuota: 60, Groups: []cloud.Group{{Name: "web", Size: size, CPUs: 2}}}
	vendor := providers.Of(spec)
	world := cloud.NewWorld(cloud.Setup{Spec: spec, Subnet: netip.MustParsePrefix("10.77.0.0/24"), ControlPlane: netip.MustParseAddr("10.77.0.10"), OperatorToken: "let-me-in"}, vendor.MachineName)
	for _, fault := range faults {
		world.Inject(fault)
	}
	handler := map[string]func(*cloud.World, cloud.Manners) http.Handler{"gcp": gcp.NewHandler, "aws": aws.NewHandler}[provider](world, manners)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := httptest.NewRecorder()
		if handler.ServeHTTP(reply, r); watch != nil && reply.Code == http.StatusOK {
			watch(r, reply.Body.Bytes())
		}
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	}))
	t.Cleanup(server.Close)
	credentials := filepath.Join(t.TempDir(), "credentials")
	if err := errors.Join(world.Grow("web", size), os.WriteFile(credentials, []byte(vendor.Credentials("let-me-in")), 0o600)); err != nil {
		t.Fatal(err)
	}
	machines := world.State().Machines
	for i := range machines {
		machines[i].Address, machines[i].Registered = netip.AddrFrom4([4]byte{10, 77, 0, byte(20 + i)}), true
	}
	world.Report(machines, true)
	var source collect.Source
	var err error
	if provider == "gcp" {
		source, err = gcpcollector.Source(gcpcollector.Options{Project: gcp.Project, Location: gcp.Zone, Cluster: gcp.Cluster, Endpoint: server.URL, TokenFile: credentials})
	} else {
		source, err = awscollector.Source(awscollector.Options{Cluster: aws.Cluster, Region: aws.Region, Endpoint: server.URL, CredentialsFile: credentials})
	}
	if err != nil {
		t.Fatal(err)
	}
	bundle, err := collect.Gather(t.Context(), source)
	if err != nil {
		t.Fatal(err)
	}
	return bundle
}

func causes(bundle *evidence.Bundle) (named []detectors.Cause) {
	for _, f := range detectors.Diagnose(bundle).Findings {
		named = append(named, f.Cause)
	}
	return named
}

func TestCollectorsFollowPagesAndOutlastThrottling(t *testing.T) {
	for _, provider := range []string{"gcp", "aws"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			bundle := emulate(t, provider, cloud.Manners{PageSize: 4, ThrottleEvery: 7}, 24, nil, cloud.Fault{Condition: cloud.QuotaLow, Room: 19})
			found := detectors.Diagnose(bundle).Findings
			if len(bundle.Skipped) > 0 || len(found) != 1 || !regexp.MustCompile(`19 of its 24 .* 38 of 38 in use.* 10 more`).MatchString(found[0].Summary) {
				t.Errorf("found %+v, skipped %v", found, bundle.Skipped)
			}
		})
	}
}

func TestAPermissionThatTheOperatorLacksIsSkippedByName(t *testing.T) {
	for provider, permissions := range map[string][]string{
		"gcp": {"iam.serviceAccounts.get", "compute.routes.list", "compute.regions.get", "compute.networks.getEffectiveFirewalls"},
		"aws": {"iam:GetRole", "ec2:DescribeSecurityGroups", "autoscaling:DescribeScalingActivities", "servicequotas:GetServiceQuota"},
	} {
		for _, permission := range permissions {
			bundle := emulate(t, provider, cloud.Manners{PageSize: 50, Denied: []string{permission}}, 2, nil)
			if !strings.Contains(fmt.Sprint(bundle.Skipped), permission) || !detectors.Diagnose(bundle).Clean() {
				t.Errorf("without %s: skipped %v, found %v", permission, bundle.Skipped, causes(bundle))
			}
		}
	}
}

func TestACheckLooksAheadToThePlannedSize(t *testing.T) {
	for _, provider := range []string{"gcp", "aws"} {
		roomy, crowded := emulate(t, provider, cloud.Manners{PageSize: 50}, 2, nil), emulate(t, provider, cloud.Manners{PageSize: 50}, 2, nil, cloud.Fault{Condition: cloud.AddressesTaken, Room: 5})
		for _, c := range []struct {
			bundle *evidence.Bundle
			nodes  int
			want   []detectors.Cause
		}{{roomy, 30, nil}, {roomy, 31, []detectors.Cause{detectors.QuotaExceeded}}, {crowded, 5, nil}, {crowded, 6, []detectors.Cause{detectors.SubnetExhausted}}} {
			if c.bundle.PlannedNodes = c.nodes; !slices.Equal(causes(c.bundle), c.want) {
				t.Errorf("%s with %d nodes: got %v, want %v", provider, c.nodes, causes(c.bundle), c.want)
			}
		}
	}
}
