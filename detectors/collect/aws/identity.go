package aws

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/falterlab/falter/detectors/evidence"
)

// readIdentity finds the role of a self-managed group. An instance profile that is gone,
// or has lost its role, stands in the role's place.
func (r *reader) readIdentity(ctx context.Context, p *pool) {
	var why string
	if issue, found := p.issue(ekstypes.NodegroupIssueCodeIamInstanceProfileNotFound); found && p.profile != "" {
		why = quoteIssue(issue)
	} else if p.managed == nil && p.profile != "" {
		switch found, err := r.iam.GetInstanceProfile(ctx, &iam.GetInstanceProfileInput{InstanceProfileName: &p.profile}); {
		case hasCode(err, "NoSuchEntity"):
			why = explain(err)
		case !r.ok("iam:GetInstanceProfile", err) || found.InstanceProfile == nil:
		case len(found.InstanceProfile.Roles) == 0:
			why = "the instance profile holds no role"
		default:
			p.Identity = aws.ToString(found.InstanceProfile.Roles[0].Arn)
		}
	}
	if why != "" {
		p.Identity = "instance-profile/" + p.profile
		p.lostProfile = &evidence.Identity{Name: p.Identity, State: evidence.IdentityDeleted, Message: why}
	}
}

// identities reads each role once. cluster is nil unless EKS runs it.
func (r *reader) identities(ctx context.Context, cluster *ekstypes.Cluster, pools []*pool) []evidence.Identity {
	var names []string
	for _, p := range pools {
		names = append(names, p.Identity)
	}
	all := inParallel(distinct(names), func(name string) evidence.Identity {
		users := slices.DeleteFunc(slices.Clone(pools), func(p *pool) bool { return p.Identity != name })
		if lost := users[0].lostProfile; lost != nil {
			return *lost
		}
		return r.role(ctx, cluster, users)
	})
	return slices.DeleteFunc(all, func(id evidence.Identity) bool { return id.State == "" })
}

// role leaves the state empty when nothing is known of the role that these groups share.
func (r *reader) role(ctx context.Context, cluster *ekstypes.Cluster, users []*pool) evidence.Identity {
	id := evidence.Identity{Name: users[0].Identity}
	var created time.Time
	found, err := r.iam.GetRole(ctx, &iam.GetRoleInput{RoleName: aws.String(baseName(id.Name))})
	if hasCode(err, "NoSuchEntity") {
		id.State, id.Message = evidence.IdentityDeleted, explain(err)
		return id
	}
	if r.ok("iam:GetRole", err) && found.Role != nil {
		id.State, created = evidence.IdentityEnabled, aws.ToTime(found.Role.CreateDate)
	} else if id.Message = stated(users, ekstypes.NodegroupIssueCodeIamNodeRoleNotFound); id.Message != "" {
		id.State = evidence.IdentityDeleted
		return id
	}
	if cluster == nil {
		return id
	}

	failing := slices.ContainsFunc(users, func(p *pool) bool { return p.JoinFailure != "" })
	if id.Mapping, id.Message = r.mapping(ctx, cluster, users, created); id.Mapping != "" {
		id.Unmapped = true
	}
	if failing && id.State == evidence.IdentityEnabled {
		r.simulate(ctx, &id)
	}
	if id.Unmapped {
		id.State = evidence.IdentityEnabled // EKS would have said so first, were the role gone
	}
	return id
}

// stated quotes the first of the groups' health issues that has a code.
func stated(pools []*pool, code ekstypes.NodegroupIssueCode) string {
	for _, p := range pools {
		if issue, found := p.issue(code); found {
			return quoteIssue(issue)
		}
	}
	return ""
}

// mapping says what keeps the cluster from taking the role for a node's, if that is known.
func (r *reader) mapping(ctx context.Context, cluster *ekstypes.Cluster, users []*pool, roleCreated time.Time) (evidence.MappingFault, string) {
	mode := cmp.Or(cmp.Or(cluster.AccessConfig, &ekstypes.AccessConfigResponse{}).AuthenticationMode, ekstypes.AuthenticationModeConfigMap)
	fault := evidence.MappingInCluster
	if mode != ekstypes.AuthenticationModeConfigMap {
		fault = evidence.MappingAbsent
		found, err := r.eks.DescribeAccessEntry(ctx, &eks.DescribeAccessEntryInput{ClusterName: cluster.Name, PrincipalArn: &users[0].Identity})
		absent := hasCode(err, "ResourceNotFoundException")
		switch {
		case absent && mode == ekstypes.AuthenticationModeApi:
			return fault, "the cluster's authentication mode is API, and it has no access entry for the role"
		case !absent && r.ok("eks:DescribeAccessEntry", err) && found.AccessEntry != nil:
			return judgeEntry(found.AccessEntry, roleCreated)
		}
	}
	// The same code also stands for EKS's own lack of access to the cluster.
	if text := stated(users, ekstypes.NodegroupIssueCodeAccessDenied); strings.Contains(text, "nodes do not have access") {
		return fault, text
	}
	if mode != ekstypes.AuthenticationModeApi && slices.ContainsFunc(users, func(p *pool) bool { return p.JoinFailure != "" }) {
		r.skip("aws-auth", "the role "+users[0].Identity+" may be mapped in this ConfigMap, which AWS does not show: kubectl -n kube-system get configmap aws-auth -o yaml")
	}
	return "", ""
}

func judgeEntry(entry *ekstypes.AccessEntry, roleCreated time.Time) (evidence.MappingFault, string) {
	switch {
	case aws.ToString(entry.Type) == "STANDARD":
		return evidence.MappingUseless, "its access entry is of type STANDARD, which is not for nodes"
	case entry.CreatedAt != nil && roleCreated.After(*entry.CreatedAt):
		// An entry holds the role's unique ID, which a new role of the same name does not share.
		return evidence.MappingUseless, fmt.Sprintf("its access entry of %s is for an earlier role of that name: this one was created on %s",
			entry.CreatedAt.UTC().Format(time.RFC3339), roleCreated.UTC().Format(time.RFC3339))
	}
	return "", ""
}

// simulate asks IAM itself, so that inline and custom policies count as much as managed ones.
// These actions take no resource, so no policy can allow them in a narrower form.
func (r *reader) simulate(ctx context.Context, id *evidence.Identity) {
	question := &iam.SimulatePrincipalPolicyInput{PolicySourceArn: &id.Name, ActionNames: []string{"ec2:DescribeInstances", "ecr:GetAuthorizationToken"},
		ContextEntries: []iamtypes.ContextEntry{{ContextKeyName: aws.String("aws:RequestedRegion"),
			ContextKeyType: iamtypes.ContextKeyTypeEnumString, ContextKeyValues: []string{r.config.Region}}}}
	results, _ := readPages(ctx, r, "iam:SimulatePrincipalPolicy", iam.NewSimulatePrincipalPolicyPaginator(r.iam, question),
		func(p *iam.SimulatePrincipalPolicyOutput) []iamtypes.EvaluationResult { return p.EvaluationResults })
	var decisions []string
	for _, result := range results {
		action, organization, boundary := aws.ToString(result.EvalActionName), result.OrganizationsDecisionDetail, result.PermissionsBoundaryDecisionDetail
		switch {
		case result.EvalDecision == iamtypes.PolicyEvaluationDecisionTypeAllowed:
		case len(result.MissingContextValues) > 0 || organization != nil && !organization.AllowedByOrganizations:
			r.skip("iam:SimulatePrincipalPolicy", fmt.Sprintf("whether %s may call %s rests on conditions or organization policies, which a simulation does not settle", id.Name, action))
		default:
			id.Lacks, decisions = append(id.Lacks, action), append(decisions, action+": "+string(result.EvalDecision))
			id.Overruled = id.Overruled || result.EvalDecision == iamtypes.PolicyEvaluationDecisionTypeExplicitDeny || boundary != nil && !boundary.AllowedByPermissionsBoundary
		}
	}
	if len(decisions) > 0 && id.Message == "" {
		id.Message = "IAM's policy simulator decides " + strings.Join(decisions, ", ")
	}
}
