package gcp

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/falterlab/falter/harness/cloud"
)

const (
	locationPath = "/v1/projects/{project}/locations/" + Zone
	clusterPath  = locationPath + "/clusters/" + Cluster
	podRange     = "gke-pods"
)

func (s *server) routeContainer() {
	s.route("GET "+clusterPath, "container.clusters.get", func(r request) (object, *failure) { return cluster(r.State), nil })
	s.route("GET "+locationPath+"/clusters/", "container.clusters.get", func(r request) (object, *failure) { return nil, notFound(r) })
	s.route("GET /v1/projects/{project}/locations/-/clusters", "container.clusters.list", func(r request) (object, *failure) {
		return object{"clusters": []object{cluster(r.State)}}, nil
	})
	s.route("POST "+clusterPath+"/nodePools", "container.clusters.update", s.createPool)
	s.route("POST "+clusterPath+"/nodePools/{action}", "container.clusters.update", s.resizePool)
	s.route("GET "+locationPath+"/operations/{name}", "container.operations.get", func(r request) (object, *failure) {
		pool := strings.TrimPrefix(r.PathValue("name"), "operation-")
		if _, created := r.Targets[pool]; !created {
			return nil, notFound(r)
		}
		return operation(r.State, pool), nil
	})
}

func (s *server) createPool(r request) (object, *failure) {
	var body struct {
		NodePool struct {
			Name             string
			InitialNodeCount int
		}
	}
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		return nil, &failure{code: http.StatusBadRequest, reason: "badRequest", message: err.Error()}
	}
	if _, exists := r.Targets[body.NodePool.Name]; exists {
		return nil, &failure{code: http.StatusConflict, reason: "alreadyExists", message: "Already exists: " + body.NodePool.Name}
	}
	return s.grow(r, body.NodePool.Name, body.NodePool.InitialNodeCount)
}

func (s *server) resizePool(r request) (object, *failure) {
	var body struct{ NodeCount int }
	pool, isResize := strings.CutSuffix(r.PathValue("action"), ":setSize")
	if !isResize || json.NewDecoder(r.Body).Decode(&body) != nil {
		return nil, notFound(r)
	}
	return s.grow(r, pool, body.NodeCount)
}

func (s *server) grow(r request, pool string, size int) (object, *failure) {
	if s.world.Grow(pool, size) != nil {
		return nil, notFound(r)
	}
	return operation(s.world.State(), pool), nil
}

func operation(s cloud.State, pool string) object {
	op := object{"name": "operation-" + pool, "location": Zone, "operationType": "CREATE_NODE_POOL", "status": "RUNNING"}
	if s.Settled {
		op["status"] = "DONE"
	}
	if problem := poolProblem(s, pool); problem != "" {
		op["error"] = object{"code": 13, "message": problem}
	}
	return op
}

// poolProblem is what GKE says of a pool once it has given up waiting. As in GKE, it names no cause.
func poolProblem(s cloud.State, pool string) string {
	if !s.Settled || s.Registered(pool) >= s.Targets[pool] {
		return ""
	}
	return fmt.Sprintf("All cluster resources were brought up, but: only %d nodes out of %d have registered; cluster may be unhealthy.",
		s.Registered(pool), s.Targets[pool])
}

func cluster(s cloud.State) object {
	var pools []object
	for _, group := range s.Groups {
		if _, created := s.Targets[group.Name]; created {
			pools = append(pools, nodePool(s, group))
		}
	}
	c := object{
		"name": Cluster, "location": Zone, "locations": []string{Zone}, "status": "RUNNING", "nodePools": pools,
		"endpoint":             s.ControlPlane,
		"privateClusterConfig": object{"enablePrivateNodes": true, "privateEndpoint": s.ControlPlane},
		"networkConfig":        object{"network": networkPath(s), "subnetwork": subnetPath(s)},
		"ipAllocationPolicy":   object{"useIpAliases": true, "clusterSecondaryRangeName": podRange},
	}
	if s.Has(cloud.RoleMissing) {
		c["conditions"] = []object{{"code": "NODE_SERVICE_ACCOUNT_MISSING_PERMISSIONS", "canonicalCode": "FAILED_PRECONDITION",
			"message": "Node service account " + defaultAccount + " is missing permissions."}}
	}
	if slices.ContainsFunc(pools, func(p object) bool { return p["status"] == "PROVISIONING" }) {
		c["status"] = "RECONCILING"
	}
	return c
}

func nodePool(s cloud.State, group cloud.Group) object {
	pool := object{
		"name": group.Name, "initialNodeCount": group.Size, "locations": []string{Zone}, "status": "RUNNING",
		"instanceGroupUrls": []string{computeURL + zonePath + "/instanceGroupManagers/" + managerName(group.Name)},
		"maxPodsConstraint": object{"maxPodsPerNode": "110"},
		"podIpv4CidrSize":   24,
		"config": object{"machineType": machineType(group), "diskSizeGb": 100, "diskType": "pd-balanced", "imageType": "COS_CONTAINERD",
			"serviceAccount": "default", "spot": group.Spot, "labels": group.Labels},
	}
	var taints []object
	for key, value := range group.Taints {
		taints = append(taints, object{"key": key, "value": value, "effect": "NO_SCHEDULE"})
	}
	pool["config"].(object)["taints"] = taints
	if group.Max > 0 {
		pool["autoscaling"] = object{"enabled": true, "minNodeCount": group.Min, "maxNodeCount": group.Max}
	}
	if problem := poolProblem(s, group.Name); problem != "" {
		pool["status"], pool["conditions"] = "ERROR", []object{{"canonicalCode": "INTERNAL", "message": problem}}
	} else if !s.Settled {
		pool["status"] = "PROVISIONING"
	}
	return pool
}
