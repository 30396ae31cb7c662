package aws

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/falterlab/falter/harness/cloud"
)

func scalingName(group string) string {
	return "eks-" + group + "-6ac9f1d2-40b7-83e5-1c7a-b52d09e4f368"
}

func sizeRange(s cloud.State, g cloud.Group) (least, most int) {
	if g.Max > 0 {
		return g.Min, g.Max
	}
	return s.Targets[g.Name], s.Targets[g.Name]
}

func (s *server) routeScaling() {
	s.actions["autoscaling:DescribeAutoScalingGroups"] = describeScalingGroups
	s.actions["autoscaling:DescribeScalingActivities"] = func(r request) (object, *failure) {
		for _, g := range r.created() {
			if scalingName(g.Name) == r.FormValue("AutoScalingGroupName") {
				return page(r, "Activities", "NextToken", activities(r.State, g))
			}
		}
		return nil, &failure{http.StatusBadRequest, "ValidationError", "Group " + r.FormValue("AutoScalingGroupName") + " not found"}
	}
}

func describeScalingGroups(r request) (object, *failure) {
	const ownerTag = "kubernetes.io/cluster/" + Cluster
	var groups []object
	names := r.values("AutoScalingGroupNames.member")
	for _, g := range r.created() {
		if len(names) > 0 && !slices.Contains(names, scalingName(g.Name)) || !r.selects(map[string]string{"tag:" + ownerTag: "owned"}) {
			continue
		}
		var instances []object
		for _, m := range r.MachinesOf(g.Name) {
			instances = append(instances, object{"InstanceId": m.Name, "InstanceType": instanceType(g), "AvailabilityZone": Zone, "LifecycleState": "InService", "HealthStatus": "Healthy"})
		}
		least, most := sizeRange(r.State, g)
		groups = append(groups, object{
			"AutoScalingGroupName": scalingName(g.Name), "MinSize": least, "MaxSize": most, "DesiredCapacity": r.Targets[g.Name],
			"AvailabilityZones": []string{Zone}, "VPCZoneIdentifier": subnetID, "Instances": instances,
			"Tags": []object{{"Key": ownerTag, "Value": "owned"}, {"Key": "eks:cluster-name", "Value": Cluster}, {"Key": "eks:nodegroup-name", "Value": g.Name}},
		})
	}
	return page(r, "AutoScalingGroups", "NextToken", groups)
}

func failuresOf(s cloud.State, g cloud.Group) []cloud.Failure {
	return slices.DeleteFunc(slices.Clone(s.Failures), func(f cloud.Failure) bool { return f.Group != g.Name })
}

// activities lists every launch of a group, newest first.
func activities(s cloud.State, g cloud.Group) []object {
	var all []object
	add := func(id string, at time.Time, status, description string) object {
		all = append(all, object{"ActivityId": id, "AutoScalingGroupName": scalingName(g.Name), "StartTime": at, "EndTime": at, "Progress": 100,
			"StatusCode": status, "Description": description, "Details": fmt.Sprintf(`{"Subnet ID":%q,"Availability Zone":%q}`, subnetID, Zone),
			"Cause": "An instance was started in response to a difference between desired and actual capacity."})
		return all[len(all)-1]
	}
	for _, m := range s.MachinesOf(g.Name) {
		add(m.Name, m.CreatedAt, "Successful", "Launching a new EC2 instance: "+m.Name)
	}
	for _, f := range failuresOf(s, g) {
		message := launchMessage(s, g, f)
		add(f.Machine, f.Time, "Failed", "Launching a new EC2 instance.  Status Reason: "+message)["StatusMessage"] = message
	}
	slices.SortStableFunc(all, func(a, b object) int { return b["StartTime"].(time.Time).Compare(a["StartTime"].(time.Time)) })
	return all
}

func launchMessage(s cloud.State, g cloud.Group, f cloud.Failure) string {
	market, reason := "On-Demand", ""
	if g.Spot {
		market = "Spot"
	}
	switch {
	case f.Because == cloud.QuotaLow && g.Spot:
		reason = "MaxSpotInstanceCountExceeded - Max spot instance count exceeded."
	case f.Because == cloud.QuotaLow:
		reason = fmt.Sprintf("VcpuLimitExceeded - You have requested more vCPU capacity than your current vCPU limit of %d allows "+
			"for the instance bucket that the specified instance type belongs to.", s.CPULimit())
	case f.Because == cloud.Stockout && g.Spot:
		reason = "UnfulfillableCapacity - Unable to fulfill capacity due to your request configuration. Please adjust your request and try again."
	case f.Because == cloud.Stockout:
		reason = fmt.Sprintf("InsufficientInstanceCapacity - We currently do not have sufficient %[1]s capacity in the Availability Zone you requested (%[2]s). "+
			"Our system will be working on provisioning additional capacity. You can currently get %[1]s capacity by not specifying an Availability Zone "+
			"in your request or choosing %[3]sb, %[3]sc.", instanceType(g), Zone, Region)
	case f.Because == cloud.AddressesTaken:
		reason = "InsufficientFreeAddressesInSubnet - There are not enough free addresses in subnet '" + subnetID + "' to satisfy the requested number of instances."
	case f.Because == cloud.SubnetForbidden:
		reason = "UnauthorizedOperation - You are not authorized to perform this operation. User: arn:aws:sts::" + Account + ":assumed-role/AWSServiceRoleForAutoScaling/AutoScaling " +
			"is not authorized to perform: ec2:RunInstances on resource: arn:aws:ec2:" + Region + ":" + Account + ":subnet/" + subnetID + " because no identity-based policy allows the ec2:RunInstances action."
	}
	return "Could not launch " + market + " Instances. " + reason + " Launching EC2 instance failed."
}
