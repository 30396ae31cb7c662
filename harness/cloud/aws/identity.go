package aws

import (
	"net/http"
	"time"

	"github.com/falterlab/falter/harness/cloud"
)

const (
	nodeRole    = Cluster + "-nodes"
	nodeRoleARN = "arn:aws:iam::" + Account + ":role/" + nodeRole
)

func roleCreated() time.Time { return time.Date(2025, time.March, 4, 9, 30, 0, 0, time.UTC) }

// roleExists takes a disabled identity for a deleted one: a role has no such switch.
func (r request) roleExists() bool {
	return !r.Has(cloud.IdentityDeleted) && !r.Has(cloud.IdentityDisabled)
}

func noSuchRole(name string) *failure {
	return &failure{http.StatusNotFound, "NoSuchEntity", "The role with name " + name + " cannot be found."}
}

func (s *server) routeIdentity() {
	s.actions["sts:GetCallerIdentity"] = func(request) (object, *failure) { return object{"Account": Account, "Arn": operatorARN}, nil }
	s.actions["iam:GetRole"] = func(r request) (object, *failure) {
		if name := r.FormValue("RoleName"); name != nodeRole || !r.roleExists() {
			return nil, noSuchRole(name)
		}
		return object{"Role": object{"RoleName": nodeRole, "Path": "/", "Arn": nodeRoleARN, "CreateDate": roleCreated()}}, nil
	}
	s.actions["iam:SimulatePrincipalPolicy"] = func(r request) (object, *failure) {
		if arn := r.FormValue("PolicySourceArn"); arn != nodeRoleARN || !r.roleExists() {
			return nil, noSuchRole(arn)
		}
		var results []object
		for _, action := range r.values("ActionNames.member") {
			decision := "allowed"
			if action == "ec2:DescribeInstances" && r.Has(cloud.RoleMissing) {
				decision = "implicitDeny"
			}
			results = append(results, object{"EvalActionName": action, "EvalResourceName": "*", "EvalDecision": decision})
		}
		return object{"EvaluationResults": results, "IsTruncated": false}, nil
	}
}
