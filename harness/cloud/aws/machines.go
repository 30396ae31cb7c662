package aws

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/falterlab/falter/harness/cloud"
)

// machineName is an instance's ID, which is also its host name in a subnet that names hosts by resource.
func machineName(group, suffix string) string {
	return fmt.Sprintf("i-0%.8x", sha256.Sum256([]byte(group+suffix)))
}

// instanceType picks from a family that has 4 GiB for each CPU.
func instanceType(g cloud.Group) string {
	switch {
	case g.CPUs <= 2:
		return "m6i.large"
	case g.CPUs <= 4:
		return "m6i.xlarge"
	}
	return fmt.Sprintf("m6i.%dxlarge", g.CPUs/4)
}

func (s *server) routeMachines() {
	s.actions["ec2:DescribeInstances"] = describeInstances
	s.actions["ec2:DescribeInstanceTypes"] = describeInstanceTypes
	s.actions["servicequotas:GetServiceQuota"] = getServiceQuota
}

func describeInstances(r request) (object, *failure) {
	var reservations []object
	for _, m := range r.Machines {
		if !r.selects(map[string]string{"instance-state-name": "running", "tag:aws:autoscaling:groupName": scalingName(m.Group)}) {
			continue
		}
		g, _ := r.Group(m.Group)
		instance := object{"instanceId": m.Name, "instanceType": instanceType(g), "launchTime": m.CreatedAt, "instanceState": object{"code": 16, "name": "running"},
			"placement": object{"availabilityZone": Zone}, "vpcId": vpcID, "subnetId": subnetID, "groupSet": []object{{"groupId": clusterGroupID}}}
		if m.Address.IsValid() {
			instance["privateIpAddress"] = m.Address
		}
		if g.Spot {
			instance["instanceLifecycle"] = "spot"
		}
		reservations = append(reservations, object{"ownerId": Account, "instancesSet": []object{instance}})
	}
	return page(r, "reservationSet", "nextToken", reservations)
}

func describeInstanceTypes(r request) (object, *failure) {
	var types []object
	for _, g := range r.Groups {
		name := instanceType(g)
		if r.selects(map[string]string{"instance-type": name}) && !slices.ContainsFunc(types, func(t object) bool { return t["instanceType"] == name }) {
			types = append(types, object{"instanceType": name, "vCpuInfo": object{"defaultVCpus": g.CPUs}, "memoryInfo": object{"sizeInMiB": g.CPUs * 4096},
				"processorInfo": object{"supportedArchitectures": []string{"x86_64"}},
				"networkInfo":   object{"maximumNetworkInterfaces": 4, "ipv4AddressesPerInterface": 15}})
		}
	}
	return page(r, "instanceTypeSet", "nextToken", types)
}

func getServiceQuota(r request) (object, *failure) {
	var asked struct{ ServiceCode, QuotaCode string }
	if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
		return nil, &failure{http.StatusBadRequest, "IllegalArgumentException", err.Error()}
	}
	name := map[string]string{
		"ec2/L-1216C47A": "Running On-Demand Standard (A, C, D, H, I, M, R, T, Z) instances",
		"ec2/L-34B43A08": "All Standard (A, C, D, H, I, M, R, T, Z) Spot Instance Requests",
	}[asked.ServiceCode+"/"+asked.QuotaCode]
	if name == "" {
		return nil, &failure{http.StatusBadRequest, "NoSuchResourceException", "The request failed because the specified quota does not exist."}
	}
	return object{"Quota": object{"ServiceCode": asked.ServiceCode, "QuotaCode": asked.QuotaCode, "QuotaName": name, "Value": r.CPULimit(), "Adjustable": true}}, nil
}
