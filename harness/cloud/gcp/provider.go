package gcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/googleapis/gax-go/v2"
	"golang.org/x/oauth2"
	"google.golang.org/api/container/v1"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"

	"github.com/falterlab/falter/harness/cloud"
)

// Provider presents the lab's cloud as GCP.
func Provider() cloud.Provider {
	return cloud.Provider{
		MachineName: machineName,
		GroupLabel:  "cloud.google.com/gke-nodepool",
		Handler:     func(w *cloud.World) (http.Handler, error) { return NewHandler(w, cloud.UsualManners), nil },
		Request:     requestPools,
		Await:       awaitPools,
		Credentials: func(token string) string { return token },
		DiagnoseFlags: func(a cloud.Access) []string {
			return []string{"--gcp-project", Project, "--gcp-location", Zone, "--gcp-cluster", Cluster, "--gcp-endpoint", a.Endpoint, "--gcp-token-file", a.CredentialsFile}
		},
	}
}

const locationName = "projects/" + Project + "/locations/" + Zone

func connect(ctx context.Context, access cloud.Access) (*container.ProjectsLocationsService, error) {
	token, err := os.ReadFile(access.CredentialsFile)
	if err != nil {
		return nil, err
	}
	client := oauth2.NewClient(ctx, oauth2.StaticTokenSource(&oauth2.Token{AccessToken: strings.TrimSpace(string(token))}))
	service, err := container.NewService(ctx, option.WithHTTPClient(client), option.WithEndpoint(access.Endpoint+"/"))
	if err != nil {
		return nil, err
	}
	return service.Projects.Locations, nil
}

// requestPools creates each node pool, or sets the size of one that exists.
func requestPools(ctx context.Context, access cloud.Access, groups []cloud.Group) error {
	api, err := connect(ctx, access)
	if err != nil {
		return err
	}
	const parent = locationName + "/clusters/" + Cluster
	for _, g := range groups {
		create := &container.CreateNodePoolRequest{NodePool: &container.NodePool{Name: g.Name, InitialNodeCount: int64(g.Size)}}
		err := untilDone(ctx, func() error {
			_, err := api.Clusters.NodePools.Create(parent, create).Context(ctx).Do()
			if hasStatus(err, http.StatusConflict) {
				_, err = api.Clusters.NodePools.SetSize(parent+"/nodePools/"+g.Name, &container.SetNodePoolSizeRequest{NodeCount: int64(g.Size)}).Context(ctx).Do()
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("creating node pool %s: %w", g.Name, err)
		}
	}
	return nil
}

var errRunning = errors.New("the operation is still running")

func awaitPools(ctx context.Context, access cloud.Access, groups []cloud.Group, say func(string, ...any)) error {
	api, err := connect(ctx, access)
	if err != nil {
		return err
	}
	for _, g := range groups {
		err := untilDone(ctx, func() error {
			switch op, err := api.Operations.Get(locationName + "/operations/operation-" + g.Name).Context(ctx).Do(); {
			case err != nil:
				return err
			case op.Status != "DONE":
				return errRunning
			case op.Error != nil:
				return errors.New(op.Error.Message)
			}
			return nil
		})
		if err != nil {
			return fmt.Errorf("waiting for node pool %s: %w", g.Name, err)
		}
		say("Node pool %s is RUNNING", g.Name)
	}
	return nil
}

// untilDone repeats a call while it is throttled, or its operation runs.
func untilDone(ctx context.Context, call func() error) error {
	for backoff := (gax.Backoff{Initial: 50 * time.Millisecond, Max: time.Second}); ; {
		if err := call(); !errors.Is(err, errRunning) && !hasStatus(err, http.StatusTooManyRequests) {
			return err
		}
		if err := gax.Sleep(ctx, backoff.Pause()); err != nil {
			return err
		}
	}
}

func hasStatus(err error, status int) bool {
	e, ok := errors.AsType[*googleapi.Error](err)
	return ok && e.Code == status
}
