package aws

import (
	"cmp"
	"context"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scalingtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/falterlab/falter/detectors/evidence"
)

// pool is a node group, with what else the collection needs to know of it.
type pool struct {
	evidence.NodeGroup
	// managed is nil for a self-managed group, and scaling when the Auto Scaling group is unknown.
	managed *ekstypes.Nodegroup
	scaling *scalingtypes.AutoScalingGroup

	types   []string
	subnets []string
	// profile is the name of the machines' instance profile.
	profile string
	// lostProfile is set when that profile gives the machines no role.
	lostProfile *evidence.Identity
}

// ownerTag marks the Auto Scaling groups of a cluster, whoever manages them.
func ownerTag(cluster string) string { return "kubernetes.io/cluster/" + cluster }

// pools reads the cluster's managed and self-managed groups, and reports whether it could list both.
func (r *reader) pools(ctx context.Context, cluster string, onEKS bool) (pools []*pool, complete bool) {
	tagged, complete := r.scalingGroups(ctx, &autoscaling.DescribeAutoScalingGroupsInput{
		Filters: []scalingtypes.Filter{{Name: aws.String("tag:" + ownerTag(cluster)), Values: []string{"owned"}}},
	})
	if onEKS {
		names, listed := readPages(ctx, r, "eks:ListNodegroups", eks.NewListNodegroupsPaginator(r.eks, &eks.ListNodegroupsInput{ClusterName: &cluster}),
			func(p *eks.ListNodegroupsOutput) []string { return p.Nodegroups })
		pools = inParallel(names, func(name string) *pool { return r.managedPool(ctx, cluster, name, tagged) })
		complete = complete && listed && !slices.Contains(pools, nil)
		pools = slices.DeleteFunc(pools, func(p *pool) bool { return p == nil })
	}
	for i := range tagged {
		name := aws.ToString(tagged[i].AutoScalingGroupName)
		if !slices.ContainsFunc(pools, func(p *pool) bool { return p.scalingName() == name }) {
			pools = append(pools, &pool{NodeGroup: evidence.NodeGroup{Name: name}, scaling: &tagged[i]})
		}
	}
	pools = slices.DeleteFunc(pools, (*pool).leaving)
	return inParallel(pools, func(p *pool) *pool { return r.complete(ctx, p) }), complete
}

func (r *reader) scalingGroups(ctx context.Context, which *autoscaling.DescribeAutoScalingGroupsInput) ([]scalingtypes.AutoScalingGroup, bool) {
	return readPages(ctx, r, "autoscaling:DescribeAutoScalingGroups", autoscaling.NewDescribeAutoScalingGroupsPaginator(r.scaling, which),
		func(p *autoscaling.DescribeAutoScalingGroupsOutput) []scalingtypes.AutoScalingGroup {
			return p.AutoScalingGroups
		})
}

func (r *reader) managedPool(ctx context.Context, cluster, name string, known []scalingtypes.AutoScalingGroup) *pool {
	described, err := r.eks.DescribeNodegroup(ctx, &eks.DescribeNodegroupInput{ClusterName: &cluster, NodegroupName: &name})
	if !r.ok("eks:DescribeNodegroup", err) || described.Nodegroup == nil {
		return nil
	}
	group := described.Nodegroup
	p := &pool{managed: group, types: group.InstanceTypes, subnets: group.Subnets,
		NodeGroup: evidence.NodeGroup{Name: name, Spot: group.CapacityType == ekstypes.CapacityTypesSpot, Identity: aws.ToString(group.NodeRole)}}
	if issue, found := p.issue(ekstypes.NodegroupIssueCodeNodeCreationFailure); found {
		p.JoinFailure = quoteIssue(issue)
	}
	if p.scalingName() == "" {
		return p
	}
	behind := func(g scalingtypes.AutoScalingGroup) bool {
		return aws.ToString(g.AutoScalingGroupName) == p.scalingName()
	}
	if !slices.ContainsFunc(known, behind) {
		known, _ = r.scalingGroups(ctx, &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{p.scalingName()}})
	}
	if i := slices.IndexFunc(known, behind); i >= 0 {
		p.scaling = &known[i]
	}
	return p
}

// scalingName is empty until EKS has made a managed group's Auto Scaling group.
func (p *pool) scalingName() string {
	switch {
	case p.managed == nil:
		return p.Name
	case p.managed.Resources == nil || len(p.managed.Resources.AutoScalingGroups) == 0:
		return ""
	}
	return aws.ToString(p.managed.Resources.AutoScalingGroups[0].Name)
}

// leaving reports whether the group is being deleted, and so is meant to lose its machines and role.
func (p *pool) leaving() bool {
	if p.managed != nil {
		return p.managed.Status == ekstypes.NodegroupStatusDeleting
	}
	return aws.ToString(p.scaling.Status) != ""
}

func (p *pool) issues() []ekstypes.Issue {
	if p.managed == nil || p.managed.Health == nil {
		return nil
	}
	return p.managed.Health.Issues
}

func (p *pool) issue(code ekstypes.NodegroupIssueCode) (ekstypes.Issue, bool) {
	if i := slices.IndexFunc(p.issues(), func(issue ekstypes.Issue) bool { return issue.Code == code }); i >= 0 {
		return p.issues()[i], true
	}
	return ekstypes.Issue{}, false
}

func quoteIssue(issue ekstypes.Issue) string {
	return string(issue.Code) + ": " + aws.ToString(issue.Message)
}

// complete reads a pool's machines, its failures, and what a new machine would be.
func (r *reader) complete(ctx context.Context, p *pool) *pool {
	if p.scaling != nil {
		p.Zones, p.subnets = distinct(p.scaling.AvailabilityZones), strings.Split(strings.ReplaceAll(aws.ToString(p.scaling.VPCZoneIdentifier), " ", ""), ",")
		r.readTemplate(ctx, p)
		r.readMachines(ctx, p)
		p.LaunchErrors = r.datedErrors(ctx, p)
	}
	p.LaunchErrors = append(p.LaunchErrors, p.statedErrors(time.Now())...)
	types := r.instanceTypes(ctx, p.types)
	p.Shape, p.Labels, p.Taints = p.shape(types), p.labels(types, r.config.Region), p.taints()
	p.QuotaUse = p.quotaUse()
	r.readIdentity(ctx, p)
	return p
}

// readTemplate finds what the group would launch, where EKS has not said.
func (r *reader) readTemplate(ctx context.Context, p *pool) {
	template := p.scaling.LaunchTemplate
	if mix := p.scaling.MixedInstancesPolicy; mix != nil && mix.LaunchTemplate != nil {
		template = mix.LaunchTemplate.LaunchTemplateSpecification
		for _, override := range mix.LaunchTemplate.Overrides {
			if override.InstanceRequirements != nil {
				return // any type that meets them may come
			}
			p.types = distinct(append(p.types, aws.ToString(override.InstanceType)))
		}
		if share := mix.InstancesDistribution; share != nil && share.OnDemandPercentageAboveBaseCapacity != nil {
			p.Spot = *share.OnDemandPercentageAboveBaseCapacity < 100
		}
	}
	if template == nil || p.managed != nil && len(p.types) > 0 {
		return
	}
	versions, _ := describe[launchTemplatePage](ctx, r, "DescribeLaunchTemplateVersions", url.Values{
		"LaunchTemplateId": {aws.ToString(template.LaunchTemplateId)}, "LaunchTemplateVersion.1": {cmp.Or(aws.ToString(template.Version), "$Default")},
	})
	for _, v := range versions {
		p.Spot, p.profile = p.Spot || v.Market == "spot", cmp.Or(v.ProfileName, baseName(v.ProfileARN))
		if len(p.types) == 0 && v.Type != "" {
			p.types = []string{v.Type}
		}
	}
}

// readMachines counts what Auto Scaling counts, and asks EC2 for each machine's address and age.
func (r *reader) readMachines(ctx context.Context, p *pool) {
	members := slices.DeleteFunc(slices.Clone(p.scaling.Instances), func(i scalingtypes.Instance) bool {
		return i.LifecycleState != scalingtypes.LifecycleStateInService && !strings.HasPrefix(string(i.LifecycleState), "Pending")
	})
	var instances []instance
	if len(members) > 0 {
		instances, _ = describe[instancePage](ctx, r, "DescribeInstances", filters{"tag:aws:autoscaling:groupName": {p.scalingName()}}.query())
	}
	held, heaviest := 0, 1
	for _, member := range members {
		m := evidence.Machine{Name: aws.ToString(member.InstanceId), Zone: aws.ToString(member.AvailabilityZone),
			Running: member.LifecycleState == scalingtypes.LifecycleStateInService}
		if i := slices.IndexFunc(instances, func(i instance) bool { return i.ID == m.Name }); i >= 0 {
			found := instances[i]
			m.CreatedAt, m.Running, m.Subnet, m.Public, m.Tags = found.LaunchTime, found.State == "running", found.Subnet, found.Public != "", found.Groups
			m.Address, _ = netip.ParseAddr(found.Address) // none yet while the machine is being made
			p.profile = cmp.Or(p.profile, baseName(found.Profile))
		}
		p.Machines = append(p.Machines, m)
		weight, _ := strconv.Atoi(aws.ToString(member.WeightedCapacity)) // a machine without one counts once
		held, heaviest = held+max(weight, 1), max(heaviest, weight)
	}

	p.Size = &evidence.GroupSize{Target: int(aws.ToInt32(p.scaling.DesiredCapacity))}
	sizes := evidence.SizeRange{Min: int(aws.ToInt32(p.scaling.MinSize)), Max: int(aws.ToInt32(p.scaling.MaxSize))}
	switch {
	case heaviest > 1: // the sizes are in units of weight, and no autoscaler of Kubernetes works with those
		p.Size.Target = len(members) + (max(p.Size.Target-held, 0)+heaviest-1)/heaviest
	case sizes.Min < sizes.Max:
		p.Autoscaling = &sizes
	}
}

// baseName gives the name in the ARN of a role or an instance profile, without its path.
func baseName(arn string) string { return arn[strings.LastIndex(arn, "/")+1:] }
