package detectors

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
)

var (
	gcpQuotaFix = steps(
		viaCloud(Inspects, "See how much of each quota is used.",
			`gcloud compute regions describe {region|REGION} --flatten=quotas --format='table(quotas.metric,quotas.usage,quotas.limit)'`),
		viaCloud(Manual, "Ask for more of {quota|the quota}, or use fewer or smaller nodes. A regional cluster makes its node count in each of its zones.",
			`gcloud beta quotas preferences create --service=compute.googleapis.com --project=PROJECT --quota-id=QUOTA_ID --dimensions=region={region|REGION} --preferred-value=NEW_LIMIT`))
	awsQuotaFix = steps(
		viaCloud(Inspects, "Find the code of the quota. Those of networks are under the service code vpc.",
			`aws service-quotas list-service-quotas --service-code ec2 --query 'Quotas[].[QuotaCode,Value,QuotaName]' --output table`),
		viaCloud(Manual, "Ask for more, or release what is not used. vCPUs count by family: L-1216C47A is standard on-demand, L-34B43A08 standard spot, L-DB2E81BA the G and VT types.",
			`aws service-quotas request-service-quota-increase --service-code ec2 --quota-code QUOTA_CODE --desired-value NEW_LIMIT`))
	azureQuotaFix = steps(
		viaCloud(Inspects, "Both the VM family's quota and the regional total must have room, also for the surge nodes of an upgrade.",
			`az vm list-usage --location {region|LOCATION} --output table`),
		viaCloud(Manual, "Ask for more of {quota|the quota}, or choose a VM family that has room.",
			`az quota update --resource-name QUOTA_NAME --scope /subscriptions/SUBSCRIPTION/providers/Microsoft.Compute/locations/{region|LOCATION} --limit-object value={needed|NEW_LIMIT}`))
)

// rateLimit marks a limit on calls, which passes by itself.
const rateLimit = `(?i)per (?:minute|second|day|100 seconds)|rate.?limit|RequestLimitExceeded|Throttl`

var _ = register(Detector{
	Cause: QuotaExceeded,
	Page: Page{
		Title:      "A cloud quota is reached",
		What:       "The account may hold only so many CPUs, addresses, disks or networks in a region. The cloud makes machines up to that limit and refuses the rest, so some nodes join and the others never exist.",
		LookAlikes: "A quota is your account's limit and stays until it is raised; `capacity-unavailable` is the cloud's own shortage in one zone. A quota of addresses is not a full subnet. A limit on API calls passes by itself, and a Kubernetes ResourceQuota (`exceeded quota:`) refuses pods, not machines: neither is this cause.",
		Fix:        "Ask the cloud to raise the quota that the message names, release what is not used, or choose fewer nodes, another machine family or another region.",
	},
	Explains:  noNewNodes,
	Check:     viaCloud(Inspects, "The cloud records each machine that it refused, and names the quota.", groupErrors),
	ClearedBy: cloudProvisioned,
	Messages: []Message{
		{Name: "gce", Phrases: []string{"' exceeded. Limit", "exceeded. Limit:"},
			Regexp: `Quota '?(?P<quota>[\w-]+)'? exceeded\. ?Limit:? (?P<limit>\d+)(?:\.\d+)?(?: in (?:region|zone) (?P<region>[a-z0-9-]+))?`,
			Says:   "The quota {quota} is used up: its limit is {limit} in {region|the project}", Fix: gcpQuotaFix},
		{Name: "gke-check", Phrases: []string{"quota to satisfy request"},
			Regexp: mayHold(`resource:? "(?P<quota>\w+)"`, `requires '(?P<wanted>\d+)`, `is short '(?P<short>\d+)`, `quota (?:of|is) '(?P<limit>\d+)`, `regions?=(?P<region>[a-z0-9-]+)`),
			Says:   "The request needs {wanted|more} of the quota {quota|in question} and is {short|some} short; the limit is {limit|not shown}", Fix: gcpQuotaFix},
		{Name: "gcp-code", Phrases: []string{"QUOTA_EXCEEDED", "GCE quota exceeded", "scale.up.error.quota.exceeded", "Insufficient quota to satisfy"},
			Unless: rateLimit + `|exceeded\. ?Limit|[A-Z]_DISK_QUOTA`},
		{Name: "aws-vcpu", Phrases: []string{"more vCPU capacity than your current vCPU limit"}, Regexp: mayHold(`vCPU limit of (?P<limit>\d+)`),
			Says: "EC2 refuses the launch: the account's vCPU limit for this instance family is {limit|reached}", Fix: awsQuotaFix},
		{Name: "aws-spot", Phrases: []string{"Max spot instance count exceeded", "MaxSpotInstanceCountExceeded"},
			Says: "The account's quota of spot vCPUs is used up", Fix: awsQuotaFix},
		{Name: "aws-instances", Phrases: []string{"than your current instance limit", "more running instance(s)", "reached your quota for maximum Fleet Requests", "InstanceLimitExceeded"},
			Says: "The account may launch no more EC2 instances or fleets", Fix: awsQuotaFix},
		{Name: "aws-count", Phrases: []string{"The maximum number of"},
			Regexp: `The maximum number of (?P<quota>addresses|VPCs|internet gateways|NAT [gG]ateways|rules per security group|security groups[a-z ]*?|network interfaces|routes|subnets|VPC endpoints|load balancers) has been reached`,
			Says:   "The account's quota of {quota} is used up", Fix: awsQuotaFix},
		{Name: "aws-code", Phrases: []string{"LimitExceeded", "TooManyLoadBalancers", "ServiceQuotaExceeded", "Cannot exceed quota for"},
			Regexp: `(?:Vcpu|Address|Vpc|Gateway|NetworkInterface|Volume|SecurityGroup|Route|RouteTable|Subnet|VpcEndpoint|\bResource)LimitExceeded|TooManyLoadBalancers|ServiceQuotaExceeded|Cannot exceed quota for (?:Roles|InstanceProfiles|OpenIdConnect|Policies)`},
		{Name: "azure-cores", Phrases: []string{"results in exceeding approved"},
			Regexp: mayHold(`exceeding approved (?P<quota>[\w -]+?) quota`, `Location: (?P<region>\w+)`, `Current Limit: (?P<limit>\d+)`, `Current Usage: (?P<used>\d+)`, `Additional Required: (?P<wanted>\d+)`, `New Limit Required: (?P<needed>\d+)`),
			Says:   "The quota {quota|of cores} in {region|the region} is too small: {used|some} used of {limit|its limit}, and {wanted|some} more asked for", Fix: azureQuotaFix},
		{Name: "azure-classic", Phrases: []string{"exceeding quota limits of", "Resource quota of"},
			Regexp: `(?:exceeding quota limits of (?P<quota>[\w ]+)|Resource quota of \w+ exceeded)(?:\. Maximum allowed: (?P<limit>\d+), Current in use: (?P<used>\d+), Additional requested: (?P<wanted>\d+))?`,
			Says:   "The quota {quota|of cores} is too small: {used|some} used of {limit|its limit}, and {wanted|some} more asked for", Fix: azureQuotaFix},
		{Name: "aks-check", Phrases: []string{"Insufficient vcpu quota", "Insufficient regional vcpu quota", "InsufficientVCPUQuota"},
			Regexp: mayHold(`(?:region|location) (?P<region>[a-z]+\d?)\b(?:\.|$)`),
			Says:   "The vCPU quota left in {region|the region} is too small for the node pool", Fix: azureQuotaFix},
		{Name: "azure-addresses", Phrases: []string{"PublicIPCountLimitReached", "public IP addresses for this subscription", "PublicIpCountLimitExceeded"},
			Says: "The subscription's quota of public addresses is used up",
			Fix:  steps(viaCloud(Inspects, "See what is used, then release addresses or ask for more.", `az network list-usages --location LOCATION --output table`))},
		{Name: "azure-code", Phrases: []string{"QuotaExceeded", "ManagedClusterCountExceedsQuotaLimit", "exceeding approved"},
			Regexp: `(?i:code)\W{1,6}QuotaExceeded|\(QuotaExceeded\)|\bQuotaExceeded(?::| -) |CountExceedsQuotaLimit|exceeding approved .* quota`, Unless: rateLimit},
		{Name: "openstack", Phrases: []string{"Quota exceeded for"}, Unless: rateLimit,
			Regexp: `Quota exceeded for (?:resources: \[u?'?)?(?P<quota>(?:cores|ram|instances|port|floatingip|security_group\w*|router|network|subnet|volumes|gigabytes|server_group\w*|[lL]oad ?[bB]alancer)(?:, (?:cores|ram|instances))*)`,
			Says:   "The project's quota of {quota} is used up",
			Fix:    steps(viaCloud(Inspects, "See what is used; an administrator raises it with `openstack quota set`.", `openstack quota show --usage`))},
		{Name: "openshift", Phrases: []string{"the required number of resources"},
			Regexp: `(?P<quota>[\w./-]+) is not available in (?:(?P<region>[\w-]+) )?because [Tt]he required number of resources \((?P<wanted>\d+)\) is more than`,
			Says:   "The install needs {wanted} of the quota {quota}, more than {region|the project} has left"},
		{Name: "other-clouds", Phrases: []string{
			"resource_limit_exceeded", "server limit exceeded", "server limit reached", "core limit exceeded", "Primary IP limit exceeded",
			"exceed your droplet limit", "available droplet limit", "exceeds your droplet limit", "following service limits were exceeded",
			"400-LimitExceeded", "limit for this tenancy has been exceeded", "VolumeSizeExceedsAvailableQuota", "Maximum number of ports exceeded",
			"Maximum number of volumes allowed", "Quota has been met for resources", "error(MissingQuota)", "quota exceeded(s)",
			"reached a limit for the number of active services", "Account Limit reached", "QuotaExceed.", "Maximum number of resources of type",
			"Insufficient project quota", "reached the maximum number of clusters",
		}},
		statement("The cloud refuses the request because a quota is reached",
			`\bquotas? (?:(?:has been|is|was) )?(?:exceeded|reached|exhausted)|(?:exceeds?|exceeded|exceeding|reached|insufficient|not enough)\b`+gap+`\bquota\b|`+
				`(?:exceeded|reached) (?:the |your )?(?:maximum|max|limit)`+gap+`\b(?:instances|servers|vms|droplets|cores|vcpus|clusters)\b`,
			"quota exceeded", "quota reached", "quota exhausted", "quota has been", "quota is ", "quota was ", "exceed your", "exceeds your", "exceeds the", "exceed the", "exceeded the max", "exceeded your", "reached the max", "reached your", "insufficient quota", "not enough quota").unless(rateLimit + `|exceeded quota: |(?i:disk quota|resource ?quota|backend|etcd|database|cpu.?cfs|namespace|\bpods? |log(?:ging)?\b|storage quota)`),
	},
	Fix: steps(viaCloud(Manual, "Raise {quota|the quota that the evidence names} in the cloud's console, or release what is not used. These show the use of each.",
		`gcloud compute regions describe REGION  # AWS: aws service-quotas list-service-quotas --service-code ec2; Azure: az vm list-usage --location LOCATION`)),
	Live: together(quotaExceededLive, quotaFallsShort),
})

func quotaExceededLive(b *scene) Verdict {
	return launchVerdict(b, evidence.OverQuota, func(g cloudGroup, errors []evidence.LaunchError) (Finding, bool) {
		for _, e := range errors {
			if f, reached := quotaReached(g, e); reached {
				return f, true
			}
		}
		return Finding{}, false
	})
}

// quotaReached sets the error beside the quota's present figures, which show if it was raised since.
func quotaReached(g cloudGroup, e evidence.LaunchError) (Finding, bool) {
	quota, limit := evidence.Quota{ID: e.Quota}, 0.0
	f := Finding{Summary: fmt.Sprintf("%s: quota %s is reached.", g.shortfall(), cmp.Or(e.Quota, "of the account"))}
	if i := slices.IndexFunc(g.cloud.Quotas, func(q evidence.Quota) bool { return q.ID == e.Quota }); i >= 0 {
		quota = g.cloud.Quotas[i]
		name, scope := quota.ID, cmp.Or(quota.Region, g.cloud.Account)
		if quota.Title != "" {
			name += ` "` + quota.Title + `"`
		}
		f.Summary = fmt.Sprintf("%s: quota %s in %s has %s of %s in use", g.shortfall(), name, scope, figure(quota.Used), figure(quota.Limit))
		f.Evidence = []Quote{cloudQuote(g.cloud, "quotas of "+scope, "%s: used %s, limit %s", quota.ID, figure(quota.Used), figure(quota.Limit))}
		if need := g.QuotaUse[quota.ID] * float64(g.wanted()); need > 0 {
			if limit = quota.Used + need; limit <= quota.Limit {
				return f, false
			}
			f.Summary += fmt.Sprintf(", and the group needs %s more, which takes a limit of %s", figure(need), figure(limit))
		}
		f.Summary += "."
	}
	f.Fix = cloudFix(g.cloud, func(r cloudRemedies) []Step { return r.raiseQuota(g, quota, limit) })
	return f, true
}

func figure(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

// quotaFallsShort looks ahead to the planned size of each group.
func quotaFallsShort(b *scene) (verdict Verdict) {
	for g := range plannedGroups(b) {
		for _, quota := range g.cloud.Quotas {
			// A limit of 0 on a family's own quota means that the general one applies.
			if need := g.QuotaUse[quota.ID] * float64(g.Missing()); need > 0 && quota.Used+need > quota.Limit && (quota.Limit > 0 || !strings.HasSuffix(quota.ID, "_CPUS")) {
				f, _ := quotaReached(g, evidence.LaunchError{Quota: quota.ID})
				verdict.Findings = append(verdict.Findings, f)
				break
			}
		}
	}
	return verdict
}
