package detectors

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
)

var (
	awsCapacityFix = steps(
		viaCloud(Inspects, "List the zones that offer {type|the instance type} at all.",
			`aws ec2 describe-instance-type-offerings --location-type availability-zone --filters Name=instance-type,Values={type|TYPE} --output table`),
		viaCloud(Manual, "Give the group subnets in {offered|other zones}, or more instance types. For a managed node group, make a new group there. A retry in the same zone can take hours.",
			`aws autoscaling update-auto-scaling-group --auto-scaling-group-name GROUP --vpc-zone-identifier SUBNET_IDS`))
	gcpCapacityFix = steps(viaCloud(Manual, "Put the pool in other zones than {zone|this one}, or use another machine family. A reservation prevents a repeat.",
		`gcloud container node-pools update POOL --cluster CLUSTER --location LOCATION --node-locations OTHER_ZONES`))
	azureCapacityFix = steps(viaCloud(Manual, "Choose a size and zone with no restriction, or drop constraints such as the zone or a proximity group.",
		`az vm list-skus --location {region|LOCATION} --resource-type virtualMachines --all --output table`))
)

// awsZones captures a list of availability zones.
const awsZones = `(?P<offered>[a-z]+-[a-z-]+\d[a-z](?:, ?[a-z]+-[a-z-]+\d[a-z])*)`

var _ = register(Detector{
	Cause: CapacityUnavailable,
	Page: Page{
		Title:      "The cloud has no such machines in that zone",
		What:       "The cloud has run out of this machine type in this zone, or never offers it there. Spot machines, GPUs and the largest types run out first. The group keeps trying, and no node appears.",
		LookAlikes: "Raising a quota does not help: `quota-exceeded` names a limit of your account. One refused launch that another type or zone then satisfied is no failure.",
		Fix:        "Allow more zones and more machine types, fall back from spot to on-demand, or reserve capacity.",
	},
	Explains:  noNewNodes,
	Check:     viaCloud(Inspects, "The cloud records each launch that it could not serve, with the type and the zone.", groupErrors),
	ClearedBy: append([]Ref{machineLaunched}, cloudProvisioned...),
	Messages: []Message{
		{Name: "aws-zone", Phrases: []string{"currently do not have sufficient", "capacity in the Availability Zone you requested"},
			Regexp: mayHold(`sufficient (?P<type>[\w-]+\.[\w-]+) capacity`, `you requested \((?P<zone>[\w-]+)\)`, `choosing `+awsZones),
			Says:   "EC2 is out of {type|such} instances in {zone|the zone}; it suggests {offered|no other zone}", Fix: awsCapacityFix},
		{Name: "aws-not-offered", Phrases: []string{"not supported in your requested Availability Zone", "not supported in the requested Availability Zone"},
			Regexp: mayHold(`instance type \((?P<type>[\w.-]+)\)`, `Zone \((?P<zone>[\w-]+)\)`, `choosing `+awsZones),
			Says:   "EC2 does not offer {type|the instance type} in {zone|that zone}", Fix: awsCapacityFix},
		{Name: "aws-spot", Phrases: []string{
			"no Spot capacity available", "UnfulfillableCapacity", "Unable to fulfill capacity due to", "SpotMaxPriceTooLow",
			"lower than the minimum required Spot request fulfillment price", "capacity-not-available", "capacity-oversubscribed",
		}, Says: "EC2 has no spot capacity for the types, zones and price that the group allows",
			Fix: steps(viaCloud(Manual, "Allow more instance types and zones, set no maximum price, or use on-demand. This scores the zones for the types that you name.",
				`aws ec2 get-spot-placement-scores --instance-types TYPES --target-capacity COUNT --single-availability-zone --region-names REGION`))},
		{Name: "eks-zone", Phrases: []string{"does not currently have sufficient capacity to support the cluster", "UnsupportedAvailabilityZoneException"},
			Regexp: mayHold(`because (?P<zone>[\w-]+), the targeted`, `zones: `+awsZones),
			Says:   "EKS cannot place a control plane in {zone|one of the zones}",
			Fix:    steps(viaCloud(Manual, "Create the cluster with subnets in {offered|other zones}.", `eksctl create cluster --zones ZONES`))},
		{Name: "gce", Phrases: []string{"does not have enough resources available to fulfill"}, Regexp: mayHold(`(?:zones/|zone '?|request: )(?P<zone>[a-z]+-[a-z]+\d+-[a-z])\b`),
			Says: "Compute Engine is out of such machines in {zone|the zone}", Fix: gcpCapacityFix},
		{Name: "gce-type", Phrases: []string{"is currently unavailable in the", "does not exist in zone"},
			Regexp: `(?:VM instance.* is currently unavailable in the|[Mm]achine type.* does not exist in zone) '?(?P<zone>[a-z0-9-]+)`,
			Says:   "Compute Engine has no machines of this type in {zone}", Fix: gcpCapacityFix},
		{Name: "azure-allocation", Phrases: []string{"sufficient capacity for the requested VM size", "following constraints cannot be allocated", "AllocationFailed", "Overconstrained"},
			Regexp: `requested VM size|constraints cannot be allocated|\b(?:Zonal)?AllocationFailed\b|Overconstrained(?:Zonal)?AllocationRequest`, Unless: `(?i)\b(?:IP|CIDR|IPAM|port)\b.{0,20}AllocationFailed|AllocationFailed.{0,80}(?:allocate IP|metallb)`,
			Says: "Azure has no machine of that size, with those features, in that zone or region", Fix: azureCapacityFix},
		{Name: "azure-size", Phrases: []string{"is currently not available in location", "is not allowed in your subscription in location", "is not available in your subscription in location"},
			Regexp: mayHold(`(?P<type>[Ss]tandard_\w+)[^,]*? is (?:currently )?not`, `in location '(?P<region>[\w ]+)'`),
			Says:   "Azure does not offer {type|the VM size} to this subscription in {region|that location}", Fix: azureCapacityFix},
		{Name: "code", Phrases: []string{
			"InsufficientInstanceCapacity", "InsufficientHostCapacity", "InsufficientCapacityError", "insufficient capacity, ", "RESOURCE_POOL_EXHAUSTED",
			"GCE_STOCKOUT", "GCE out of resources", "scale.up.error.out.of.resources", "SkuNotAvailable", "AKSCapacityError", "AKSCapacityHeavyUsage",
		}, Without: []Ref{Ref(QuotaExceeded), Ref(SubnetExhausted), Ref(IAMDenied)}}, // Karpenter files those under capacity too.
		{Name: "openstack", Phrases: []string{"There are not enough hosts available"},
			Says: "No OpenStack host has room for this flavour",
			Fix:  steps(viaCloud(Manual, "Choose a smaller flavour or another availability zone. An administrator can see which hosts have room.", `openstack hypervisor list --long`))},
		{Name: "openstack-no-host", Phrases: []string{"No valid host was found"}, Hint: true},
		{Name: "vsphere", Phrases: []string{
			"Insufficient resources to satisfy", "resources in the parent resource pool are insufficient", "does not have sufficient memory resources to satisfy",
			"does not have sufficient CPU resources to satisfy", "Insufficient capacity on each physical CPU",
		}, Says: "The vSphere cluster or resource pool has no room for the VM",
			Fix: steps(viaCloud(Manual, "Lower the VM's reservation, or give the pool more. This shows its limits and use.", `govc pool.info POOL`))},
		{Name: "other-clouds", Phrases: []string{
			"Out of host capacity", "Out of capacity for shape", "(resource_unavailable", "error during placement", "OperationDenied.NoStock", "Zone.NotOnSale",
			"Size is not available in this region", "no provisionable", "ResourcesSoldOut",
		}},
		{Name: "no-offering", Phrases: []string{"no instance type has the required offering", "had enough resources, had a required offering"}, Hint: true},
		statement("The cloud has no such machines to give there",
			`(?:instance|server|machine|vm|plan|flavor|shape|sku)s?\b`+gap+`(?:out of stock|sold out|(?:is|are|were) (?:currently |temporarily )?(?:unavailable|not available) (?:in (?:the |this |that )?(?:\w+ )?(?:location|zone|region|datacenter)|during launch))|`+
				`(?:insufficient|not enough|\bno) (?:available )?capacity`+gap+`(?:instance|server|machine|plan|zone|region)`,
			"out of stock", "sold out", "unavailable in", "not available in", "unavailable during launch", "insufficient capacity", "not enough capacity", "no capacity").unless(`(?i)\b(?:image|ami|version|feature|volume|quota)\b|required number`),
	},
	Fix:  steps(viaCloud(Manual, "Allow more zones and machine types, or on-demand in place of spot. This shows what the cloud refused.", groupErrors)),
	Live: capacityUnavailableLive,
})

func capacityUnavailableLive(b *scene) Verdict {
	return launchVerdict(b, evidence.NoCapacity, func(g cloudGroup, errors []evidence.LaunchError) (Finding, bool) {
		var failed, offered []string
		for _, e := range errors {
			if e.Zone != "" {
				failed = appendNew(failed, e.Zone)
			}
			offered = appendNew(offered, e.OtherZones...)
		}
		offered = slices.DeleteFunc(offered, func(zone string) bool { return slices.Contains(failed, zone) })

		kind := g.Shape.Type
		if g.Spot {
			kind = "spot " + kind
		}
		summary := fmt.Sprintf("%s: the cloud has no %s machines to give in %s.", g.shortfall(), kind, cmp.Or(strings.Join(failed, ", "), "its zones"))
		if len(offered) > 0 {
			summary += " It offers " + strings.Join(offered, ", ") + " instead."
		}
		return Finding{Summary: summary, Fix: cloudFix(g.cloud, func(r cloudRemedies) []Step { return r.findCapacity(g, failed, offered) })}, true
	})
}
