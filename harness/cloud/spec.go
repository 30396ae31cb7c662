// Package cloud is the state of an emulated cloud: groups of machines, and the quota, capacity,
// identity and network that they depend on. A machine fails to launch or to join because of that
// state. A provider's package puts its own wire protocol in front of it.
package cloud

import (
	"net/netip"
)

// Spec is a cloud as it starts, with no group created yet.
type Spec struct {
	Provider string  `json:"provider" jsonschema:"required,enum=gcp,enum=aws,enum=vsphere" jsonschema_description:"vsphere holds the cluster's workers as its virtual machines. The others add groups of their own."`
	Groups   []Group `json:"groups" jsonschema:"maxItems=8"`
	// CPUQuota limits the CPUs of all machines together.
	CPUQuota int `json:"cpuQuota" jsonschema:"minimum=1" jsonschema_description:"Default: 2400."`
	// SharedNetwork puts the network into another account than the cluster's.
	SharedNetwork bool `json:"sharedNetwork" jsonschema_description:"The network belongs to another project."`
	// PastStockout has each group find no capacity at an attempt last week.
	PastStockout bool `json:"pastStockout" jsonschema_description:"The groups found no capacity at an attempt last week."`
}

// Setup is a Spec in the lab that it belongs to.
type Setup struct {
	Spec
	Subnet       netip.Prefix
	ControlPlane netip.Addr
	// OperatorToken is the secret that the operator's calls must carry.
	OperatorToken string
}

// Group is a set of like machines.
type Group struct {
	Name string `json:"name" jsonschema:"required,format=name"`
	Size int    `json:"size" jsonschema:"minimum=0,maximum=50"`
	Min  int    `json:"min" jsonschema:"minimum=0"`
	Max  int    `json:"max" jsonschema:"minimum=0" jsonschema_description:"Marks the group as autoscaled between min and max."`
	CPUs int    `json:"cpus" jsonschema:"required,minimum=2,maximum=32" jsonschema_description:"Of each machine, which has 4 GiB of memory for each."`
	Spot bool   `json:"spot"`

	Labels map[string]string `json:"labels"`
	Taints map[string]string `json:"taints" jsonschema_description:"Keys and values, each with the effect NoSchedule."`
}

// Condition is one way in which a cloud can be broken.
type Condition string

// The conditions.
const (
	IdentityDisabled   Condition = "identity-disabled"   // the machines' identity gets no token
	IdentityDeleted    Condition = "identity-deleted"    // the same, and it is not found
	RoleMissing        Condition = "role-missing"        // the machines' identity gets a token that opens nothing
	IdentityUnmapped   Condition = "identity-unmapped"   // the cluster does not take the machines' identity for a node's
	SubnetForbidden    Condition = "subnet-forbidden"    // whatever launches machines may not use the subnet
	QuotaLow           Condition = "quota-low"           // the CPU quota leaves room for only Room machines
	Stockout           Condition = "stockout"            // the zone has only Room machines
	AddressesTaken     Condition = "addresses-taken"     // static addresses leave only Room free
	EgressDenied       Condition = "egress-denied"       // a firewall rule outranks the one that lets machines out
	RouteDeleted       Condition = "route-deleted"       // the network has no default route
	CredentialsExpired Condition = "credentials-expired" // the operator's token is refused
	APIDisabled        Condition = "api-disabled"        // the API that manages clusters is off
)

// Conditions lists every condition.
func Conditions() []Condition {
	return []Condition{
		IdentityDisabled, IdentityDeleted, RoleMissing, IdentityUnmapped, SubnetForbidden, QuotaLow, Stockout,
		AddressesTaken, EgressDenied, RouteDeleted, CredentialsExpired, APIDisabled,
	}
}

// Fault puts a cloud into a condition.
type Fault struct {
	Condition Condition `json:"condition"`
	// Room is how many machines still fit, for the conditions that limit them.
	Room int `json:"room"`
}
