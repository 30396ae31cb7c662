package provision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// WithheldRolesPath is the file on the operator's node that lists, as "NODE ROLE", the roles with which nodes have not been registered.
const WithheldRolesPath = "/run/withheld-roles"

// awaitRoles waits, as Rancher does, until etcd and the control plane each have a node. Like RKE, it starts etcd meanwhile.
func (p *provisioner) awaitRoles(ctx context.Context) error {
	filled := func(context.Context) error {
		withheld, _ := os.ReadFile(WithheldRolesPath) // usually there is none
		for _, role := range []Role{Etcd, ControlPlane} {
			if !slices.ContainsFunc(p.with(role), func(n Node) bool {
				return !strings.Contains("\n"+string(withheld), fmt.Sprintf("\n%s %s\n", n.Name, role))
			}) {
				return errors.New("waiting for at least one control plane, etcd, and worker node to be registered")
			}
		}
		return nil
	}
	if filled(ctx) == nil {
		return nil
	}
	err := onEach(p.with(Etcd), func(node Node) error {
		if err := p.configureServer(ctx, node, ""); err != nil {
			return err
		}
		node.Roles = []Role{Etcd}
		return p.installUnits(ctx, node)
	})
	return cmp.Or(err, within(ctx, p.limit(ForRoles), filled))
}
