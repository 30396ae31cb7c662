package aws

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/falterlab/falter/harness/cloud"
	"github.com/falterlab/falter/harness/internal/wait"
)

// Provider presents the lab's cloud as AWS.
func Provider() cloud.Provider {
	return cloud.Provider{
		MachineName: machineName,
		GroupLabel:  "eks.amazonaws.com/nodegroup",
		Handler:     func(w *cloud.World) (http.Handler, error) { return NewHandler(w, cloud.UsualManners), nil },
		Request:     requestGroups,
		Await:       awaitGroups,
		Credentials: func(token string) string {
			return fmt.Sprintf(`{"AccessKeyId": %q, "SecretAccessKey": "unchecked", "SessionToken": %q}`, accessKeyID, token)
		},
		DiagnoseFlags: func(a cloud.Access) []string {
			return []string{"--aws-cluster", Cluster, "--aws-region", Region, "--aws-endpoint", a.Endpoint, "--aws-credentials-file", a.CredentialsFile}
		},
	}
}

func connect(access cloud.Access) (*eks.Client, error) {
	var keys credentials.StaticCredentialsProvider
	file, err := os.ReadFile(access.CredentialsFile)
	if err == nil {
		err = json.Unmarshal(file, &keys.Value)
	}
	return eks.New(eks.Options{
		Region: Region, BaseEndpoint: &access.Endpoint, Credentials: keys,
		Retryer: retry.AddWithMaxBackoffDelay(retry.NewStandard(), 100*time.Millisecond),
	}), err
}

// requestGroups creates each node group, or sets the size of one that exists.
func requestGroups(ctx context.Context, access cloud.Access, groups []cloud.Group) error {
	api, err := connect(access)
	if err != nil {
		return err
	}
	for _, g := range groups {
		size := &types.NodegroupScalingConfig{DesiredSize: aws.Int32(int32(g.Size))}
		_, err := api.CreateNodegroup(ctx, &eks.CreateNodegroupInput{
			ClusterName: aws.String(Cluster), NodegroupName: &g.Name, NodeRole: aws.String(nodeRoleARN), Subnets: []string{subnetID}, ScalingConfig: size,
		})
		if _, exists := errors.AsType[*types.ResourceInUseException](err); exists {
			_, err = api.UpdateNodegroupConfig(ctx, &eks.UpdateNodegroupConfigInput{ClusterName: aws.String(Cluster), NodegroupName: &g.Name, ScalingConfig: size})
		}
		if err != nil {
			return fmt.Errorf("creating EKS Node Group (%s): %w", g.Name, err)
		}
	}
	return nil
}

func awaitGroups(ctx context.Context, access cloud.Access, groups []cloud.Group, say func(string, ...any)) error {
	api, err := connect(access)
	if err != nil {
		return err
	}
	for _, g := range groups {
		err := wait.Until(ctx, 50*time.Millisecond, func() error {
			described, err := api.DescribeNodegroup(ctx, &eks.DescribeNodegroupInput{ClusterName: aws.String(Cluster), NodegroupName: &g.Name})
			if err != nil {
				return wait.Final(err)
			}
			switch group := described.Nodegroup; group.Status {
			case types.NodegroupStatusActive:
				return nil
			case types.NodegroupStatusCreateFailed:
				return wait.Final(fmt.Errorf("unexpected state 'CREATE_FAILED', wanted target 'ACTIVE'. last error: %s", group.Health.Issues[0].Code))
			default:
				return fmt.Errorf("the state is %s", group.Status)
			}
		})
		if err != nil {
			return fmt.Errorf("waiting for EKS Node Group (%s) create: %w", g.Name, err)
		}
		say("Node group %s is ACTIVE", g.Name)
	}
	return nil
}
