// Package cloud is the state of an emulated cloud: groups of machines, and the quota, capacity,
// identity and network that they depend on. A machine fails to launch or to join because of that
// state. A provider's package puts its own wire protocol in front of it.
package cloud

import (
	"net/netip"
	"time"
)

// Spec is a cloud as it starts, with no group created yet.
type Spec struct {
	Groups []Group `json:"groups"`
	// CPUQuota limits the CPUs of all machines together.
	CPUQuota int `json:"cpuQuota"`
	// SharedNetwork puts the network into another account than the cluster's.
	SharedNetwork bool `json:"sharedNetwork"`
	// PastStockout, if set, is how long ago each group first tried to launch, and found no capacity.
	PastStockout time.Duration `json:"pastStockout"`

	Subnet       netip.Prefix `json:"subnet"`
	ControlPlane netip.Addr   `json:"controlPlane"`
	// OperatorToken is the secret that the operator's calls must carry.
	OperatorToken string `json:"operatorToken"`
}

// Group is a set of like machines.
type Group struct {
	Name string `json:"name"`
	Size int    `json:"size"`
	// Max, if set, marks the group as autoscaled between Min and Max.
	Min int `json:"min"`
	Max int `json:"max"`
	// CPUs is the size of each machine, which has 4 GiB of memory for each.
	CPUs   int               `json:"cpus"`
	Spot   bool              `json:"spot"`
	Labels map[string]string `json:"labels"`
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
