package scenarios

import (
	"fmt"

	"github.com/falterlab/falter/harness/provision"
)

// Cluster is the nodes of a lab: counted, or listed with their roles.
type Cluster struct {
	ControlPlanes int    `json:"controlPlanes" jsonschema:"minimum=1,maximum=5" jsonschema_description:"Named cp1, cp2 and so on. Each runs etcd too. Default: 1."`
	Workers       int    `json:"workers" jsonschema:"minimum=0,maximum=50" jsonschema_description:"Named worker1, worker2 and so on. Default: 1."`
	Listed        []Node `json:"nodes" jsonschema:"minItems=1,maxItems=55" jsonschema_description:"In place of the two counts."`

	CloudInit bool `json:"cloudInit" jsonschema_description:"The workers get their names, and the provisioner's user, from cloud-init."`

	ControlPlane provision.Layout `json:"controlPlane" jsonschema:"enum=units,enum=static-pods" jsonschema_description:"How etcd and the control plane run. Default: as systemd units, which start sooner."`
}

// Node is one machine of a cluster.
type Node struct {
	Name  string           `json:"name" jsonschema:"required,format=name"`
	Roles []provision.Role `json:"roles" jsonschema:"required,minItems=1,enum=etcd,enum=controlplane,enum=worker"`
}

// Nodes lists the cluster's machines. A lab has the operator's besides.
func (c Cluster) Nodes() []Node {
	if c.Listed != nil {
		return c.Listed
	}
	var nodes []Node
	for i := range c.ControlPlanes {
		nodes = append(nodes, Node{fmt.Sprint("cp", i+1), []provision.Role{provision.Etcd, provision.ControlPlane}})
	}
	for i := range c.Workers {
		nodes = append(nodes, Node{fmt.Sprint("worker", i+1), []provision.Role{provision.Worker}})
	}
	return nodes
}
