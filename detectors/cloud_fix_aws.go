package detectors

import (
	"cmp"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
)

var _ = registerRemedies(evidence.AWS, awsRemedies{})

type awsRemedies struct{}

// awsStep makes a step from a template, which may use {cluster}, {region} and {group}.
func awsStep(g cloudGroup, facts Facts, effect Effect, why, command string) Step {
	facts["cluster"], facts["region"], facts["group"] = g.cloud.Cluster, g.cloud.Location, g.Name
	return facts.Step(viaCloud(effect, why, command))
}

const (
	inRegion   = " --region {region}"
	eksCluster = " --cluster-name {cluster}" + inRegion
)

// managedByEKS tells a managed node group from a bare Auto Scaling group, which other commands change.
func managedByEKS(g cloudGroup) bool { return g.Labels["eks.amazonaws.com/nodegroup"] == g.Name }

func (awsRemedies) renewCredentials() []Step {
	return []Step{
		viaCloud(Inspects, "See where the credentials come from. Keys in the environment outrank a profile, and a region that is not enabled refuses good keys too.", "aws configure list"),
		viaCloud(Manual, "Sign in again; without single sign-on, replace the keys.", "aws sso login"),
	}
}

func (awsRemedies) enableService(evidence.Refusal) []Step {
	return []Step{viaCloud(Manual, "Finish the account's sign-up, and enable the cluster's region if it is one of these.", "aws account list-regions --region-opt-status-contains DISABLED")}
}

func (awsRemedies) raiseQuota(g cloudGroup, quota evidence.Quota, limit float64) []Step {
	facts := Facts{"quota": quota.ID}
	if limit > 0 {
		facts["limit"] = figure(limit)
	}
	request := awsStep(g, facts, Manual, "Ask for more, or stop machines of the same families. Once AWS grants it, the group grows by itself.",
		"aws service-quotas request-service-quota-increase --service-code ec2 --quota-code {quota|QUOTA_CODE} --desired-value {limit|NEW_LIMIT}"+inRegion)
	if quota.ID != "" {
		return []Step{request}
	}
	return []Step{awsStep(g, facts, Inspects, "Find the code of the quota.",
		"aws service-quotas list-service-quotas --service-code ec2 --query 'Quotas[].[QuotaCode,Value,QuotaName]' --output table"+inRegion), request}
}

func (awsRemedies) findCapacity(g cloudGroup, _, offered []string) []Step {
	facts := Facts{"role": g.Identity, "zones": strings.Join(offered, ",")}
	if len(g.cloud.Subnets) > 0 {
		facts["vpc"] = g.cloud.Subnets[0].Network
	}
	// The command line takes the types as separate words.
	create := "aws eks create-nodegroup" + eksCluster + " --nodegroup-name {new} --node-role {role|NODE_ROLE_ARN} --instance-types"
	for i, name := range strings.Split(g.Shape.Type, ",") {
		fact := "type" + strconv.Itoa(i)
		facts[fact], create = name, create+" {"+fact+"|TYPE}"
	}
	const copySettings = " Give it the sizes, labels and taints of {group}."

	var steps []Step
	switch facts["new"] = g.Name + "-on-demand"; {
	case g.Spot && managedByEKS(g):
		steps = append(steps, awsStep(g, facts, Manual, "Add a group of on-demand machines, which cost more and are served before spot ones."+copySettings,
			create+" --capacity-type ON_DEMAND --subnets $(aws eks describe-nodegroup"+eksCluster+" --nodegroup-name {group} --query nodegroup.subnets --output text)"))
	case g.Spot:
		steps = append(steps, awsStep(g, facts, Manual, "Launch on-demand machines, which cost more and are served before spot ones. If the launch template asks for spot, change that instead.",
			"aws autoscaling update-auto-scaling-group --auto-scaling-group-name {group} --mixed-instances-policy 'InstancesDistribution={OnDemandPercentageAboveBaseCapacity=100}'"+inRegion))
	}

	const listSubnets = "aws ec2 describe-subnets --query 'Subnets[].[SubnetId,AvailabilityZone]' --output table" + inRegion + " --filters Name=vpc-id,Values={vpc|VPC_ID}"
	if len(offered) > 0 {
		steps = append(steps, awsStep(g, facts, Inspects, "Find the subnets in the zones that have capacity.", listSubnets+" Name=availability-zone,Values={zones}"))
	} else {
		steps = append(steps, awsStep(g, facts, Inspects, "More zones and more instance types both widen the choice. Find subnets in other zones.", listSubnets))
	}
	if !managedByEKS(g) {
		return append(steps, awsStep(g, facts, Manual, "Give the group those subnets, beside the ones that it has.",
			"aws autoscaling update-auto-scaling-group --auto-scaling-group-name {group} --vpc-zone-identifier SUBNET_IDS"+inRegion))
	}
	facts["new"] = g.Name + "-2"
	if g.Spot {
		create += " --capacity-type SPOT"
	}
	return append(steps, awsStep(g, facts, Manual, "A managed group cannot change its subnets or types: add one in those subnets."+copySettings, create+" --subnets SUBNET_IDS"))
}

// awsNodePolicies names the managed policy that grants each action that a node needs.
var awsNodePolicies = []struct{ action, policy string }{
	{"ec2:DescribeInstances", "AmazonEKSWorkerNodePolicy"},
	{"ecr:GetAuthorizationToken", "AmazonEC2ContainerRegistryPullOnly"},
}

// attachPolicies grants a role those of a node's actions that it wants.
func attachPolicies(g cloudGroup, role string, wanted func(action string) bool) []Step {
	partition, _, _ := strings.Cut(strings.TrimPrefix(role, "arn:"), ":")
	var steps []Step
	for _, p := range awsNodePolicies {
		if wanted(p.action) {
			facts := Facts{"name": path.Base(role), "policy": "arn:" + partition + ":iam::aws:policy/" + p.policy}
			steps = append(steps, awsStep(g, facts, Repairs, "Attach the policy that allows "+p.action+".", "aws iam attach-role-policy --role-name {name} --policy-arn {policy}"))
		}
	}
	return steps
}

func (awsRemedies) restoreIdentity(g cloudGroup, id evidence.Identity) []Step {
	facts := Facts{"name": path.Base(id.Name), "role": id.Name,
		"trust": `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"Service":"ec2.amazonaws.com"},"Action":"sts:AssumeRole"}]}`}
	if strings.HasPrefix(id.Name, "instance-profile/") {
		return []Step{awsStep(g, facts, Manual, "Create the instance profile if it is gone, and give it a role for nodes. Then replace the machines.",
			"aws iam create-instance-profile --instance-profile-name {name}; aws iam add-role-to-instance-profile --instance-profile-name {name} --role-name NODE_ROLE")}
	}
	create := "aws iam create-role --role-name {name} --assume-role-policy-document {trust}"
	if _, folder, _ := strings.Cut(path.Dir(id.Name), ":role"); folder != "" {
		facts["path"], create = folder+"/", create+" --path {path}"
	}
	return slices.Concat(
		[]Step{awsStep(g, facts, Repairs, "A deleted role cannot be restored: create it again.", create)},
		attachPolicies(g, id.Name, func(string) bool { return true }),
		[]Step{awsStep(g, facts, Manual, "Neither the old access entry nor the old instance profile holds the new role. Remove the entry, then replace node group {group}: "+
			"EKS makes both anew. Add AmazonEKS_CNI_Policy too, unless the network plugin has a role of its own.",
			"aws eks delete-access-entry"+eksCluster+" --principal-arn {role}")})
}

func (awsRemedies) grantToNodes(g cloudGroup, id evidence.Identity) []Step {
	facts := Facts{"role": id.Name, "name": path.Base(id.Name), "type": "EC2_" + strings.ToUpper(cmp.Or(g.Labels["kubernetes.io/os"], "linux"))}
	const entry = eksCluster + " --principal-arn {role}"
	var steps []Step
	switch id.Mapping {
	case evidence.MappingAbsent:
		steps = append(steps, awsStep(g, facts, Repairs, "Map the role as a node's.", "aws eks create-access-entry"+entry+" --type {type}"))
	case evidence.MappingUseless:
		steps = append(steps, awsStep(g, facts, Repairs, "An access entry cannot change its role or type: replace it.",
			"aws eks delete-access-entry"+entry+" && aws eks create-access-entry"+entry+" --type {type}"))
	case evidence.MappingInCluster:
		steps = append(steps, awsStep(g, facts, Manual, "Add the role to the aws-auth ConfigMap. If its ARN has a path, leave the path out.",
			"eksctl create iamidentitymapping --cluster {cluster}"+inRegion+" --arn {role} --username 'system:node:{{EC2PrivateDNSName}}' --group system:bootstrappers --group system:nodes"))
	}
	if id.Overruled {
		facts["action"] = id.Lacks[0]
		return append(steps, awsStep(g, facts, Manual, "A deny or the role's permissions boundary outranks any grant. Find the statement, and lift it.",
			"aws iam simulate-principal-policy --policy-source-arn {role} --action-names {action}"))
	}
	return append(steps, attachPolicies(g, id.Name, func(action string) bool { return slices.Contains(id.Lacks, action) })...)
}

func (awsRemedies) grantToLauncher(_ cloudGroup, denial evidence.LaunchError) []Step {
	return awsDeniedFix(Facts{"identity": denial.Identity, "action": denial.Permission})
}

func (awsRemedies) addAddresses(g cloudGroup, subnet evidence.Subnet, _ evidence.AddressRange) []Step {
	facts := Facts{"subnet": subnet.Name, "vpc": subnet.Network}
	return []Step{
		awsStep(g, facts, Inspects, "See what holds the addresses. The VPC CNI keeps spare ones on each node, which WARM_IP_TARGET limits.",
			"aws ec2 describe-network-interfaces --filters Name=subnet-id,Values={subnet} --query 'NetworkInterfaces[].[Status,length(PrivateIpAddresses),Description]' --output table"+inRegion),
		awsStep(g, facts, Manual, "A subnet cannot grow: add a larger one, and move node group {group} there.",
			"aws ec2 create-subnet --vpc-id {vpc} --availability-zone ZONE --cidr-block CIDR"+inRegion),
	}
}

func (awsRemedies) allowFlow(p cloudPath, rule evidence.CloudRule) []Step {
	facts := Facts{"policy": rule.Policy, "to": p.flow.To, "port": strconv.Itoa(int(p.flow.Port)), "protocol": p.flow.Protocol, "range": "0.0.0.0/0"}
	effect, opening := Manual, " A VPC endpoint or a proxy would spare you opening the port to every address."
	if !p.flow.Presumed {
		effect, opening, facts["range"] = Repairs, "", localRange(p).String()
	}
	switch {
	case rule.Inbound:
		facts["source"] = p.machine.Tags[0]
		return []Step{awsStep(p.group, facts, effect, "Let the nodes' security group in to {to}.",
			"aws ec2 authorize-security-group-ingress --group-id {policy} --protocol {protocol} --port {port} --source-group {source}"+inRegion)}
	case strings.HasPrefix(rule.Policy, "sg-"):
		return []Step{awsStep(p.group, facts, effect, "Let the nodes out to {to}."+opening,
			"aws ec2 authorize-security-group-egress --group-id {policy} --protocol {protocol} --port {port} --cidr {range}"+inRegion)}
	}
	order := " Choose a rule number that is free."
	if !rule.Implied {
		order = " Choose a free rule number below " + rule.Name + "."
	}
	return []Step{awsStep(p.group, facts, Manual, "Let the nodes out to {to}; the ACL must also let the replies in, on ports 1024 to 65535."+order+opening,
		"aws ec2 create-network-acl-entry --network-acl-id {policy} --egress --rule-action allow --protocol {protocol} --port-range From={port},To={port} --cidr-block {range} --rule-number NUMBER"+inRegion)}
}

// localRange is the VPC's range that holds the other end, whose own addresses change with every upgrade.
func localRange(p cloudPath) netip.Prefix {
	if p.subnet.Routing != nil {
		if routes := p.routes(); len(routes) > 0 && routes[0].Destination.Bits() > 0 {
			return routes[0].Destination
		}
	}
	return netip.PrefixFrom(p.flow.Addresses[0], 16).Masked()
}

func (r awsRemedies) addRoute(p cloudPath) []Step {
	return r.routeOut(p, "Give the subnet a default route, or replace one whose gateway is gone.", "create-route")
}

func (r awsRemedies) addNAT(p cloudPath) []Step {
	return r.routeOut(p, "Send the subnet's traffic through a NAT gateway that stands in another, public subnet, or have the subnet give out public addresses.", "replace-route")
}

func (awsRemedies) routeOut(p cloudPath, why, verb string) []Step {
	facts := Facts{"vpc": p.subnet.Network}
	if routes := p.subnet.Routing.Routes; len(routes) > 0 {
		facts["table"] = routes[0].Name
	}
	return []Step{
		awsStep(p.group, facts, Inspects, "Find a NAT gateway.", "aws ec2 describe-nat-gateways --filter Name=vpc-id,Values={vpc} --query 'NatGateways[].[NatGatewayId,State,SubnetId]' --output table"+inRegion),
		awsStep(p.group, facts, Manual, why+" A cluster that must stay private needs its private endpoint, and VPC endpoints for ec2, ecr.api, ecr.dkr and s3.",
			"aws ec2 "+verb+" --route-table-id {table|ROUTE_TABLE_ID} --destination-cidr-block 0.0.0.0/0 --nat-gateway-id NAT_GATEWAY_ID"+inRegion),
	}
}
