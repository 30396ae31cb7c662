// Package gcp reads a GKE cluster, and what it stands on, through Google's own client.
// It only reads, and translates what it finds into the cloud model of package evidence.
package gcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/api/container/v1"

	"github.com/falterlab/falter/detectors/collect"
	"github.com/falterlab/falter/detectors/evidence"
)

// deadline bounds a whole collection, the waits for a throttled API included.
const deadline = 45 * time.Second

// Options say which cluster to read, and how to get at it.
type Options struct {
	Project string
	// Location and Cluster may be left out as long as only one cluster fits.
	Location, Cluster string
	// Endpoint replaces Google's addresses. The default credentials are never sent to it.
	Endpoint string
	// TokenFile holds an access token to use instead of the default credentials.
	TokenFile string
}

// Source checks the options, and returns the source that reads the cluster.
func Source(o Options) (collect.Source, error) {
	if o.Project == "" {
		return nil, errors.New("name the cluster's project with --gcp-project")
	}
	access, err := newAccess(o)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (*evidence.Bundle, error) {
		ctx, cancel := context.WithTimeout(ctx, deadline)
		defer cancel()
		api, err := access.connect(ctx)
		if err != nil {
			return &evidence.Bundle{Skipped: []evidence.Skip{{Source: "gcp", Reason: err.Error()}}}, nil
		}
		r := &reader{services: api, project: o.Project, anonymous: o.Endpoint != "" && o.TokenFile == ""}
		return r.collect(ctx, o)
	}, nil
}

func (r *reader) collect(ctx context.Context, o Options) (*evidence.Bundle, error) {
	cloud := evidence.Cloud{Provider: evidence.GCP, Account: o.Project, Location: o.Location, Cluster: o.Cluster}
	switch clusters := r.findClusters(ctx, o); len(clusters) {
	case 0:
	case 1:
		r.describe(ctx, clusters[0], &cloud)
	default:
		var choices strings.Builder
		for _, c := range clusters {
			fmt.Fprintf(&choices, "\n  --gcp-location %q --gcp-cluster %q", c.Location, c.Name)
		}
		return nil, fmt.Errorf("project %s has several clusters; choose one:%s", o.Project, choices.String())
	}

	cloud.Refusals = r.refusals
	slices.SortFunc(r.skipped, func(a, b evidence.Skip) int { return strings.Compare(a.Source+a.Reason, b.Source+b.Reason) })
	bundle := &evidence.Bundle{Skipped: slices.Compact(r.skipped)}
	if len(cloud.Groups) > 0 || len(cloud.Refusals) > 0 {
		bundle.Clouds = []evidence.Cloud{cloud}
	}
	return bundle, nil
}

func (r *reader) findClusters(ctx context.Context, o Options) []*container.Cluster {
	clusters := r.container.Projects.Locations.Clusters
	if o.Location != "" && o.Cluster != "" {
		name := fmt.Sprintf("projects/%s/locations/%s/clusters/%s", o.Project, o.Location, o.Cluster)
		if cluster, ok := read(ctx, r, call{"container.clusters.get", o.Project}, clusters.Get(name).Context(ctx).Do); ok {
			return []*container.Cluster{cluster}
		}
		return nil
	}
	listing := call{"container.clusters.list", o.Project}
	list, ok := read(ctx, r, listing, clusters.List("projects/"+o.Project+"/locations/-").Context(ctx).Do)
	if !ok {
		return nil
	}
	fitting := slices.DeleteFunc(list.Clusters, func(c *container.Cluster) bool {
		return o.Cluster != "" && c.Name != o.Cluster || o.Location != "" && c.Location != o.Location
	})
	if len(fitting) == 0 {
		r.skip(listing, "project "+o.Project+" has no such cluster")
	}
	return fitting
}

// describe reads everything that the cluster's node pools depend on.
func (r *reader) describe(ctx context.Context, cluster *container.Cluster, cloud *evidence.Cloud) {
	cloud.Cluster, cloud.Location = cluster.Name, cluster.Location
	if len(cluster.NodePools) == 0 {
		r.skip(call{"container.clusters.get", r.project}, "cluster "+cluster.Name+" shows no node pool")
		return
	}
	var (
		reading        sync.WaitGroup
		defaultAccount string
	)
	cloud.Groups = make([]evidence.NodeGroup, len(cluster.NodePools))
	for i, pool := range cluster.NodePools {
		reading.Go(func() { cloud.Groups[i] = r.nodePool(ctx, cluster, pool) })
	}
	reading.Go(func() { cloud.Quotas, defaultAccount = r.quotasAndDefaultAccount(ctx, regionOf(cluster.Location)) })
	reading.Go(func() { cloud.Subnets = r.subnets(ctx, cluster) })
	reading.Wait()
	cloud.Identities = r.identities(ctx, cluster, cloud.Groups, defaultAccount)
}

// regionOf gives the region of a zone, or a region itself.
func regionOf(location string) string {
	if parts := strings.Split(location, "-"); len(parts) > 2 {
		return parts[0] + "-" + parts[1]
	}
	return location
}

// segment gives what follows a collection's name in a resource's URL or path.
func segment(resource, collection string) string {
	_, rest, _ := strings.Cut("/"+resource, "/"+collection+"/")
	name, _, _ := strings.Cut(rest, "/")
	return name
}

// relative turns a resource's URL into its path, which starts with "projects/".
func relative(resource string) string {
	if i := strings.Index(resource, "/projects/"); i >= 0 {
		return resource[i+1:]
	}
	return resource
}
