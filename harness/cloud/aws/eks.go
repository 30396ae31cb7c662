package aws

import (
	"encoding/json"
	"net/http"

	"github.com/falterlab/falter/harness/cloud"
)

func (s *server) routeEKS() {
	route := func(pattern, name string, reply answer) {
		s.actions["eks:"+name] = func(r request) (object, *failure) {
			if asked := r.PathValue("cluster"); asked != "" && asked != Cluster {
				return nil, notFound("No cluster found for name: " + asked + ".")
			}
			return reply(r)
		}
		s.eks.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			body, failed := s.call(r, "eks", name)
			writeJSON(w, body, failed)
		})
	}
	route("GET /clusters", "ListClusters", func(r request) (object, *failure) { return page(r, "clusters", "nextToken", []string{Cluster}) })
	route("GET /clusters/{cluster}", "DescribeCluster", describeCluster)
	route("GET /clusters/{cluster}/access-entries/{principal}", "DescribeAccessEntry", describeAccessEntry)
	route("GET /clusters/{cluster}/node-groups", "ListNodegroups", func(r request) (object, *failure) {
		names := []string{}
		for _, g := range r.created() {
			names = append(names, g.Name)
		}
		return page(r, "nodegroups", "nextToken", names)
	})
	route("GET /clusters/{cluster}/node-groups/{group}", "DescribeNodegroup", func(r request) (object, *failure) { return nodeGroup(r.State, r.PathValue("group")) })
	route("POST /clusters/{cluster}/node-groups", "CreateNodegroup", s.scaleNodeGroup)
	route("POST /clusters/{cluster}/node-groups/{group}/update-config", "UpdateNodegroupConfig", s.scaleNodeGroup)
}

func notFound(message string) *failure {
	return &failure{http.StatusNotFound, "ResourceNotFoundException", message}
}

func describeCluster(request) (object, *failure) {
	return object{"cluster": object{
		"name": Cluster, "status": "ACTIVE", "arn": "arn:aws:eks:" + Region + ":" + Account + ":cluster/" + Cluster,
		"accessConfig":            object{"authenticationMode": "API"},
		"kubernetesNetworkConfig": object{"ipFamily": "ipv4"},
		"resourcesVpcConfig": object{"vpcId": vpcID, "subnetIds": []string{subnetID}, "clusterSecurityGroupId": clusterGroupID,
			"endpointPrivateAccess": true, "endpointPublicAccess": false},
	}}, nil
}

func describeAccessEntry(r request) (object, *failure) {
	if r.PathValue("principal") != nodeRoleARN || r.Has(cloud.IdentityUnmapped) {
		return nil, notFound("The specified principalArn could not be found. You can view your available access entries with 'list-access-entries'.")
	}
	return object{"accessEntry": object{"clusterName": Cluster, "principalArn": nodeRoleARN, "type": "EC2_LINUX",
		"kubernetesGroups": []string{"system:nodes"}, "createdAt": roleCreated().Unix() + 600}}, nil
}

// scaleNodeGroup creates the group that the body names, or resizes the one that the path does.
func (s *server) scaleNodeGroup(r request) (object, *failure) {
	var body struct {
		NodegroupName string
		ScalingConfig struct{ DesiredSize int }
	}
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		return nil, &failure{http.StatusBadRequest, "InvalidRequestException", err.Error()}
	}
	if _, exists := r.Targets[body.NodegroupName]; exists {
		return nil, &failure{http.StatusConflict, "ResourceInUseException", "NodeGroup already exists with name " + body.NodegroupName + " and cluster name " + Cluster}
	}
	name := body.NodegroupName + r.PathValue("group")
	if err := s.world.Grow(name, body.ScalingConfig.DesiredSize); err != nil {
		return nil, notFound("No node group found for name: " + name + ".")
	}
	if body.NodegroupName == "" {
		return object{"update": object{"type": "ConfigUpdate", "status": "InProgress"}}, nil
	}
	return nodeGroup(s.world.State(), name)
}

func nodeGroup(s cloud.State, name string) (object, *failure) {
	g, _ := s.Group(name)
	target, created := s.Targets[name]
	if !created {
		return nil, notFound("No node group found for name: " + name + ".")
	}
	status, capacity, issues := "CREATING", "ON_DEMAND", []object{}
	if g.Spot {
		capacity = "SPOT"
	}
	switch {
	case s.Settled && s.Registered(name) >= target:
		status = "ACTIVE"
	case s.Settled:
		status, issues = "CREATE_FAILED", healthIssues(s, g)
	}
	var taints []object
	for key, value := range g.Taints {
		taints = append(taints, object{"key": key, "value": value, "effect": "NO_SCHEDULE"})
	}
	least, most := sizeRange(s, g)
	return object{"nodegroup": object{
		"nodegroupName": name, "clusterName": Cluster, "status": status, "capacityType": capacity, "amiType": "AL2023_x86_64_STANDARD",
		"instanceTypes": []string{instanceType(g)}, "subnets": []string{subnetID}, "nodeRole": nodeRoleARN, "labels": g.Labels, "taints": taints,
		"scalingConfig": object{"minSize": least, "maxSize": most, "desiredSize": target},
		"resources":     object{"autoScalingGroups": []object{{"name": scalingName(g.Name)}}},
		"health":        object{"issues": issues},
	}}, nil
}

// healthIssues is what EKS says of a group once it has given up waiting. As in EKS,
// it passes on why a launch failed, and names no cause for machines that do not join.
func healthIssues(s cloud.State, g cloud.Group) []object {
	var issues []object
	if failures := failuresOf(s, g); len(failures) > 0 && len(s.MachinesOf(g.Name)) < s.Targets[g.Name] {
		issues = append(issues, object{"code": "AsgInstanceLaunchFailures", "message": launchMessage(s, g, failures[len(failures)-1]), "resourceIds": []string{scalingName(g.Name)}})
	}
	var strays []string
	for _, m := range s.MachinesOf(g.Name) {
		if !m.Registered {
			strays = append(strays, m.Name)
		}
	}
	if len(strays) > 0 {
		issues = append(issues, object{"code": "NodeCreationFailure", "message": "Instances failed to join the kubernetes cluster", "resourceIds": strays})
	}
	return issues
}
