package gcp

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/falterlab/falter/harness/cloud"
)

const (
	computeURL  = "https://www.googleapis.com/compute/v1/"
	zonePath    = "projects/" + Project + "/zones/" + Zone
	getProject  = "GET /compute/v1/projects/{project}"
	getZone     = getProject + "/zones/" + Zone
	getRegion   = getProject + "/regions/" + region
	otherZone   = region + "-f"
	typeFamily  = "e2-standard-"
	memoryMBPer = 4096
)

func managerName(pool string) string { return baseName(pool) + "-grp" }

func machineType(g cloud.Group) string { return typeFamily + strconv.Itoa(g.CPUs) }

func (s *server) routeCompute() {
	s.route(getProject, "compute.projects.get", func(r request) (object, *failure) {
		return object{"name": Project, "defaultServiceAccount": defaultAccount, "quotas": []object{quota("CPUS_ALL_REGIONS", r.CPUsUsed(), 2400)}}, nil
	})
	s.route(getRegion, "compute.regions.get", func(r request) (object, *failure) {
		return object{"name": region, "status": "UP", "quotas": []object{
			quota("CPUS", r.CPUsUsed(), r.CPULimit()), quota("INSTANCES", len(r.Machines), 6000), quota("SSD_TOTAL_GB", 100*len(r.Machines), 40960),
			quota("N2_CPUS", 0, 0), // full, and nothing to do with these machines
		}}, nil
	})
	s.route(getZone+"/machineTypes/{name}", "compute.machineTypes.get", func(r request) (object, *failure) {
		cpus, err := strconv.Atoi(strings.TrimPrefix(r.PathValue("name"), typeFamily))
		if err != nil {
			return nil, notFound(r)
		}
		return object{"name": r.PathValue("name"), "guestCpus": cpus, "memoryMb": cpus * memoryMBPer, "zone": Zone}, nil
	})
	s.route(getZone+"/instanceGroupManagers/{name}", "compute.instanceGroupManagers.get", ofManager(manager))
	s.route(getZone+"/instanceGroupManagers/{name}/listErrors", "compute.instanceGroupManagers.get", ofManager(listErrors))
	s.route(getZone+"/instances", "compute.instances.list", listInstances)
}

func quota(metric string, usage, limit int) object {
	return object{"metric": metric, "usage": usage, "limit": limit}
}

func ofManager(answer func(request, cloud.Group) (object, *failure)) func(request) (object, *failure) {
	return func(r request) (object, *failure) {
		for _, group := range r.Groups {
			if _, created := r.Targets[group.Name]; created && managerName(group.Name) == r.PathValue("name") {
				return answer(r, group)
			}
		}
		return nil, notFound(r)
	}
}

func manager(r request, group cloud.Group) (object, *failure) {
	target, existing := r.Targets[group.Name], len(r.MachinesOf(group.Name))
	return object{
		"name": managerName(group.Name), "baseInstanceName": baseName(group.Name), "targetSize": target,
		"currentActions": object{"none": existing, "creating": target - existing},
		"status":         object{"isStable": existing == target},
	}, nil
}

func listErrors(r request, group cloud.Group) (object, *failure) {
	var items []object
	for _, f := range r.Failures {
		if f.Group != group.Name {
			continue
		}
		code, message := launchError(r.State, group, f.Because)
		items = append(items, object{
			"timestamp":             f.Time.Format(time.RFC3339),
			"error":                 object{"code": code, "message": fmt.Sprintf("Instance '%s' creation failed: %s", f.Machine, message)},
			"instanceActionDetails": object{"action": "CREATING", "instance": computeURL + zonePath + "/instances/" + f.Machine},
		})
	}
	return r.page(items)
}

func launchError(s cloud.State, group cloud.Group, because cloud.Condition) (code, message string) {
	switch because {
	case cloud.QuotaLow:
		return "QUOTA_EXCEEDED", fmt.Sprintf("Quota 'CPUS' exceeded.  Limit: %d.0 in region %s.", s.CPULimit(), region)
	case cloud.Stockout:
		return "ZONE_RESOURCE_POOL_EXHAUSTED_WITH_DETAILS", fmt.Sprintf("The zone '%s' does not have enough resources available to fulfill the request. "+
			"A %s VM instance is currently unavailable in the %s zone. Consider trying your request in the %s zone(s), "+
			"which currently has capacity to accommodate your request.", zonePath, machineType(group), Zone, otherZone)
	case cloud.AddressesTaken:
		return "IP_SPACE_EXHAUSTED", fmt.Sprintf("IP space of '%s' is exhausted.", subnetPath(s))
	}
	return "PERMISSIONS_ERROR", fmt.Sprintf("Required 'compute.subnetworks.use' permission for '%s' (when acting as '%s@cloudservices.gserviceaccount.com').",
		subnetPath(s), projectNumber)
}

func listInstances(r request) (object, *failure) {
	pattern := ".*"
	if filter := r.FormValue("filter"); filter != "" {
		pattern = strings.TrimPrefix(filter, "name eq ")
	}
	wanted, err := regexp.Compile("^(?:" + pattern + ")$")
	if err != nil {
		return nil, &failure{code: http.StatusBadRequest, reason: "invalid", message: "Invalid value for field 'filter'"}
	}
	var items []object
	for _, m := range r.Machines {
		if !wanted.MatchString(m.Name) {
			continue
		}
		status, nic := "PROVISIONING", object{"subnetwork": computeURL + subnetPath(r.State)}
		if m.Address.IsValid() {
			status, nic["networkIP"] = "RUNNING", m.Address
		}
		items = append(items, object{
			"name": m.Name, "status": status, "creationTimestamp": m.CreatedAt.Format(time.RFC3339), "networkInterfaces": []object{nic},
			"tags": object{"items": []string{nodeTag}}, "serviceAccounts": []object{{"email": defaultAccount}},
		})
	}
	return r.page(items)
}
