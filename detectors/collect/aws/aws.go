// Package aws reads a cluster's node groups, and what they stand on, through the AWS SDK.
// It only reads, and translates what it finds into the cloud model of package evidence.
package aws

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/falterlab/falter/detectors/collect"
	"github.com/falterlab/falter/detectors/evidence"
)

// deadline bounds a whole collection, the waits for a throttled API included.
const deadline = 45 * time.Second

// Options say which cluster to read, and how to get at it.
type Options struct {
	// Cluster may be left out when the region has only one EKS cluster.
	Cluster string
	// Region and Profile replace those of the environment and the shared configuration.
	Region, Profile string
	// CredentialsFile holds keys to use instead of the default credentials.
	CredentialsFile string
	// Endpoint replaces the addresses of AWS. The default credentials are never sent to it.
	Endpoint string
}

// Source checks the options, and returns the source that reads the cluster.
func Source(o Options) (collect.Source, error) {
	access, err := newAccess(o)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (*evidence.Bundle, error) {
		ctx, cancel := context.WithTimeout(ctx, deadline)
		defer cancel()
		config, err := access.config(ctx)
		if err != nil {
			return nil, err
		}
		return newReader(config).collect(ctx, o.Cluster)
	}, nil
}

func (r *reader) collect(ctx context.Context, cluster string) (*evidence.Bundle, error) {
	cloud := evidence.Cloud{Provider: evidence.AWS, Location: r.config.Region, Cluster: cluster}
	if cloud.Account = r.signIn(ctx); cloud.Account != "" {
		var err error
		if cluster == "" {
			if cloud.Cluster, err = r.onlyCluster(ctx); err != nil {
				return nil, err
			}
		}
		if cloud.Cluster != "" {
			r.describe(ctx, &cloud)
		}
	}

	cloud.Refusals = r.refusals
	slices.SortFunc(r.skipped, func(a, b evidence.Skip) int { return strings.Compare(a.Source+a.Reason, b.Source+b.Reason) })
	bundle := &evidence.Bundle{Skipped: slices.Compact(r.skipped)}
	if len(cloud.Groups) > 0 || len(cloud.Refusals) > 0 {
		bundle.Clouds = []evidence.Cloud{cloud}
	}
	return bundle, nil
}

// signIn gives the caller's account. The call needs no permission, so it tests the credentials alone.
func (r *reader) signIn(ctx context.Context) (account string) {
	const action = "sts:GetCallerIdentity"
	if _, err := r.config.Credentials.Retrieve(ctx); err != nil {
		r.notSignedIn(action, fmt.Errorf("no usable credentials; sign in, or give --aws-profile: %w", err))
		return ""
	}
	caller, err := sts.NewFromConfig(r.config).GetCallerIdentity(ctx, nil)
	switch {
	case err != nil:
		r.notSignedIn(action, err)
		return ""
	case aws.ToString(caller.Account) == "":
		r.skip(action, "the endpoint did not answer as AWS does")
	}
	return aws.ToString(caller.Account)
}

func (r *reader) onlyCluster(ctx context.Context) (string, error) {
	const action = "eks:ListClusters"
	names, ok := readPages(ctx, r, action, eks.NewListClustersPaginator(r.eks, nil), func(p *eks.ListClustersOutput) []string { return p.Clusters })
	switch {
	case !ok:
		return "", nil
	case len(names) == 0:
		r.skip(action, "region "+r.config.Region+" has no EKS cluster; name any other kind with --aws-cluster")
		return "", nil
	case len(names) == 1:
		return names[0], nil
	}
	var choices strings.Builder
	for _, name := range names {
		fmt.Fprintf(&choices, "\n  --aws-cluster %q", name)
	}
	return "", fmt.Errorf("region %s has several clusters; choose one:%s", r.config.Region, choices.String())
}

// describe reads everything that the cluster's node groups depend on.
func (r *reader) describe(ctx context.Context, cloud *evidence.Cloud) {
	// cluster stays nil where EKS does not run the control plane, as with kOps.
	var cluster *ekstypes.Cluster
	described, err := r.eks.DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &cloud.Cluster})
	notEKS := hasCode(err, "ResourceNotFoundException")
	if !notEKS && r.ok("eks:DescribeCluster", err) {
		cluster = described.Cluster
	}

	pools, complete := r.pools(ctx, cloud.Cluster, !notEKS)
	switch {
	case len(pools) > 0 || !complete:
	case notEKS:
		r.skip("eks:DescribeCluster", fmt.Sprintf("account %s has no EKS cluster %s in %s, and no Auto Scaling group tagged %s=owned",
			cloud.Account, cloud.Cluster, cloud.Location, ownerTag(cloud.Cluster)))
	default:
		r.skip("eks:ListNodegroups", "cluster "+cloud.Cluster+" has no node group; nodes from Karpenter, Auto Mode and Fargate are not read")
	}

	var reading sync.WaitGroup
	var needs []evidence.Flow
	reading.Go(func() { cloud.Quotas = r.quotas(ctx, pools) })
	reading.Go(func() { cloud.Identities = r.identities(ctx, cluster, pools) })
	reading.Go(func() { cloud.Subnets, needs = r.network(ctx, cluster, pools) })
	reading.Wait()
	for _, p := range pools {
		p.Needs = needs
		cloud.Groups = append(cloud.Groups, p.NodeGroup)
	}
}
