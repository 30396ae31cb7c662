package detectors

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
)

var _ = registerRemedies(evidence.GCP, gcpRemedies{})

type gcpRemedies struct{}

// gcloud makes a step from a template, which may use {cluster}, {location}, {project} and {pool}.
func gcloud(g cloudGroup, facts Facts, effect Effect, why, command string) Step {
	facts["cluster"], facts["location"], facts["project"], facts["pool"] = g.cloud.Cluster, g.cloud.Location, g.cloud.Account, g.Name
	return facts.Step(viaCloud(effect, why, "gcloud "+command))
}

const gkeCluster = " --cluster {cluster} --location {location} --project {project}"

func (gcpRemedies) renewCredentials() []Step {
	return []Step{viaCloud(Manual,
		"Sign in again. A key in GOOGLE_APPLICATION_CREDENTIALS or a saved token comes first: replace that instead, if you use one.",
		"gcloud auth login --update-adc")}
}

func (gcpRemedies) enableService(r evidence.Refusal) []Step {
	return []Step{Facts{"service": r.Service, "project": r.Account}.Step(
		viaCloud(Repairs, "Enable the API. It can take a few minutes to answer.", "gcloud services enable {service} --project {project}"))}
}

func (gcpRemedies) raiseQuota(g cloudGroup, quota evidence.Quota, limit float64) []Step {
	facts := Facts{"quota": cmp.Or(quota.ID, "the quota"), "region": quota.Region, "limit": ""}
	if limit > 0 {
		facts["limit"] = " to at least " + figure(limit)
	}
	show := "compute project-info describe"
	if quota.Region != "" {
		show = "compute regions describe {region}"
	}
	return []Step{gcloud(g, facts, Manual,
		"Raise {quota}{limit} under IAM & Admin > Quotas, or free some of it; the pool then grows by itself. This shows use and limits.",
		show+" --project {project} --flatten quotas --format 'table(quotas.metric,quotas.usage,quotas.limit)'")}
}

func (gcpRemedies) findCapacity(g cloudGroup, failed, offered []string) []Step {
	facts := Facts{"type": g.Shape.Type, "new": g.Name + "-on-demand"}
	var steps []Step
	if g.Spot {
		steps = append(steps, gcloud(g, facts, Manual, "Add a pool of on-demand machines, which cost more and are served before Spot ones.",
			"container node-pools create {new}"+gkeCluster+" --machine-type {type}"))
	}
	if len(offered) == 0 {
		return append(steps, gcloud(g, facts, Manual, "Move the pool to another zone that has {type}, or choose another machine type. This lists the zones.",
			"compute machine-types list --project {project} --filter name={type} --format 'value(zone)'"))
	}
	zones := slices.DeleteFunc(slices.Clone(g.Zones), func(zone string) bool { return slices.Contains(failed, zone) })
	facts["zones"], facts["failed"] = strings.Join(appendNew(zones, offered[0]), ","), strings.Join(failed, ", ")
	return append(steps, gcloud(g, facts, Manual, "Move the pool to a zone that has capacity. Its nodes in {failed} are removed.",
		"container node-pools update {pool}"+gkeCluster+" --node-locations {zones}"))
}

func (gcpRemedies) restoreIdentity(g cloudGroup, id evidence.Identity) []Step {
	facts := Facts{"account": id.Name, "owner": cmp.Or(id.Account, g.cloud.Account)}
	if id.State == evidence.IdentityDisabled {
		return []Step{gcloud(g, facts, Repairs, "Enable the account. Machines that still fail to register afterwards must be recreated.",
			"iam service-accounts enable {account} --project {owner}")}
	}
	facts["filter"] = `protoPayload.methodName="google.iam.admin.v1.DeleteServiceAccount"`
	return []Step{
		gcloud(g, facts, Inspects, "Find the numeric ID of {account}. It can be restored for 30 days.",
			"logging read {filter} --project {owner} --freshness 30d --format 'table(timestamp,resource.labels.email_id,resource.labels.unique_id)'"),
		gcloud(g, facts, Manual, "Restore it by that ID. A new account of the same name does not serve: after 30 days, replace the pool.",
			"beta iam service-accounts undelete UNIQUE_ID --project {owner}"),
	}
}

func (gcpRemedies) grantToNodes(g cloudGroup, id evidence.Identity) []Step {
	var steps []Step
	for _, role := range id.Lacks {
		steps = append(steps, gcloud(g, Facts{"member": "serviceAccount:" + id.Name, "role": role}, Repairs, "Grant the nodes' account {role}.",
			"projects add-iam-policy-binding {project} --member {member} --role {role}"))
	}
	return steps
}

func (gcpRemedies) grantToLauncher(g cloudGroup, denial evidence.LaunchError) []Step {
	facts := Facts{"member": "serviceAccount:" + cmp.Or(denial.Identity, "ACCOUNT"), "permission": denial.Permission, "owner": g.cloud.Account}
	path := strings.Split(denial.Resource, "/")
	if len(path) > 1 && path[0] == "projects" {
		facts["owner"] = path[1]
	}
	if len(path) == 6 && path[4] == "subnetworks" && denial.Identity != "" {
		facts["region"], facts["subnet"] = path[3], path[5]
		return []Step{gcloud(g, facts, Repairs, "As an administrator of project {owner}, let the account use the subnet.",
			"compute networks subnets add-iam-policy-binding {subnet} --region {region} --project {owner} --member {member} --role roles/compute.networkUser")}
	}
	return []Step{gcloud(g, facts, Manual, "Grant a role that includes {permission}.",
		"projects add-iam-policy-binding {owner} --member {member} --role ROLE")}
}

func (gcpRemedies) addAddresses(g cloudGroup, subnet evidence.Subnet, full evidence.AddressRange) []Step {
	facts := Facts{"subnet": subnet.Name, "region": subnet.Region, "owner": subnet.Account}
	const where = " {subnet} --region {region} --project {owner}"
	switch {
	case !full.Prefix.IsValid():
		return []Step{gcloud(g, facts, Manual, "See which of the subnet's ranges is full, then widen it or add a range for pods.", "compute networks subnets describe"+where)}
	case full.Name != "":
		return []Step{
			gcloud(g, facts, Manual, "A pod range cannot grow: add another, from addresses that nothing else uses.",
				"compute networks subnets update"+where+" --add-secondary-ranges more-pods=CIDR"),
			gcloud(g, facts, Manual, "Let the cluster use it, then replace pool {pool} with a new one.",
				"container clusters update {cluster} --location {location} --project {project} --additional-pod-ipv4-ranges more-pods"),
		}
	}
	var steps []Step
	if full.Idle > 0 {
		facts["filter"] = "status=RESERVED AND subnetwork~/" + subnet.Name + "$"
		steps = append(steps, gcloud(g, facts, Manual, "Release the static addresses that nothing needs. This lists the idle ones; other projects that share the subnet may hold more.",
			"compute addresses list --project {owner} --filter {filter}"))
	}
	bits := full.Prefix.Bits() - 1
	for bits > 8 && 1<<(32-bits)-1<<(32-full.Prefix.Bits())+full.Free < int64(g.wanted()) {
		bits--
	}
	facts["bits"] = strconv.Itoa(bits)
	return append(steps, gcloud(g, facts, Manual, "Widen the subnet, if the addresses beside it are unused. It cannot be narrowed again.",
		"compute networks subnets expand-ip-range"+where+" --prefix-length {bits}"))
}

func gcpPathFacts(p cloudPath) Facts {
	destination := netip.PrefixFrom(p.flow.Addresses[0], p.flow.Addresses[0].BitLen())
	facts := Facts{"owner": p.subnet.Account, "network": p.subnet.Network, "subnet": p.subnet.Name, "region": p.subnet.Region, "to": p.flow.To,
		"ports": fmt.Sprintf("%s:%d", p.flow.Protocol, p.flow.Port), "range": destination.String(), "name": p.group.cloud.Cluster + "-control-plane"}
	if p.flow.Presumed {
		facts["range"], facts["name"] = "199.36.153.4/30,199.36.153.8/30", p.group.cloud.Cluster+"-google-apis"
	}
	return facts
}

func (gcpRemedies) allowFlow(p cloudPath, rule evidence.CloudRule) []Step {
	facts := gcpPathFacts(p)
	facts["rule"], facts["policy"], facts["priority"] = rule.Name, rule.Policy, strconv.FormatInt(rule.Priority-1, 10)
	switch {
	case rule.Policy != "":
		return []Step{gcloud(p.group, facts, Manual, "Have the owner of firewall policy {policy} allow egress to {range} on {ports}, ahead of rule {rule}. This shows the rules.",
			"compute networks get-effective-firewalls {network} --project {owner}")}
	case rule.Priority == 0:
		return []Step{gcloud(p.group, facts, Manual, "No rule outranks priority 0. Lower this one, then allow egress to {range} on {ports} at priority 0.",
			"compute firewall-rules update {rule} --project {owner} --priority 1")}
	}
	command := "compute firewall-rules create {name} --project {owner} --network {network} --direction EGRESS --action ALLOW" +
		" --rules {ports} --destination-ranges {range} --priority {priority}"
	if i := slices.IndexFunc(p.machine.Tags, func(tag string) bool { return strings.HasPrefix(tag, "gke-") && strings.HasSuffix(tag, "-node") }); i >= 0 {
		facts["tag"], command = p.machine.Tags[i], command+" --target-tags {tag}"
	}
	if p.flow.Presumed {
		return []Step{gcloud(p.group, facts, Manual, "Allow the nodes to reach {to}, ahead of rule {rule}. These ranges serve only if DNS points googleapis.com at them.", command)}
	}
	return []Step{gcloud(p.group, facts, Repairs, "In project {owner}, allow the nodes to reach {to}, ahead of rule {rule}.", command)}
}

func (gcpRemedies) addRoute(p cloudPath) []Step {
	facts := gcpPathFacts(p)
	if p.flow.Addresses[0].IsPrivate() {
		return []Step{gcloud(p.group, facts, Manual, "Restore the peering that carried the route to {range}. This lists the network's peerings.",
			"compute networks peerings list --network {network} --project {owner}")}
	}
	facts["name"] = p.subnet.Network + "-internet"
	return []Step{gcloud(p.group, facts, Manual, "Restore the default route. If it was removed on purpose, route only {range} this way, and point DNS for {to} there.",
		"compute routes create {name} --project {owner} --network {network} --destination-range 0.0.0.0/0 --next-hop-gateway default-internet-gateway")}
}

func (gcpRemedies) addNAT(p cloudPath) []Step {
	return []Step{gcloud(p.group, gcpPathFacts(p), Repairs, "Turn on Private Google Access, which GKE does not do in a Shared VPC. Other registries also need Cloud NAT.",
		"compute networks subnets update {subnet} --region {region} --project {owner} --enable-private-ip-google-access")}
}
