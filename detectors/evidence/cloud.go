package evidence

import "time"

// Provider names a cloud. Detectors use it only to word a fix.
type Provider string

// The clouds that have a collector.
const (
	GCP Provider = "gcp"
	AWS Provider = "aws"
)

// Cloud is what a cloud's API says about one cluster, in terms that all clouds share.
// A collector translates its cloud's codes; the cloud's own words stay only as text to quote.
// What could not be read is left out, and named in the bundle's Skipped.
type Cloud struct {
	Provider Provider `json:"provider"`
	// Account is the project, account or subscription that owns the machines.
	Account string `json:"account"`
	// Location is the cluster's region or zone, as the cloud's command line takes it.
	Location string `json:"location,omitempty"`
	Cluster  string `json:"cluster,omitempty"`

	Refusals   []Refusal   `json:"refusals,omitempty"`
	Groups     []NodeGroup `json:"groups,omitempty"`
	Quotas     []Quota     `json:"quotas,omitempty"`
	Identities []Identity  `json:"identities,omitempty"`
	Subnets    []Subnet    `json:"subnets,omitempty"`
	Guests     []Guest     `json:"guests,omitempty"`
}

// Name tells this cluster from the others in a report.
func (c Cloud) Name() string {
	return string(c.Provider) + ":" + c.Account + "/" + c.Cluster
}

// Refusal is a call that the cloud turned down for a reason that stops a provisioner too.
// A permission that only the reader lacks is a Skip instead.
type Refusal struct {
	Kind RefusalKind `json:"kind"`
	// Service is the API that was called, by the name under which it is enabled.
	Service string `json:"service"`
	// Account is the account in which the service is off, where the cloud names one.
	Account string `json:"account,omitempty"`
	Message string `json:"message"`
}

// RefusalKind is why a call was turned down.
type RefusalKind string

// The kinds of refusal.
const (
	BadCredentials  RefusalKind = "bad-credentials"
	ServiceDisabled RefusalKind = "service-disabled"
)

// Quota is one limit on an account.
type Quota struct {
	// ID is the cloud's name for it, as a request to raise it takes it.
	ID string `json:"id"`
	// Title says what it limits, where the ID does not.
	Title string `json:"title,omitempty"`
	// Region is empty for a limit on the whole account.
	Region string  `json:"region,omitempty"`
	Limit  float64 `json:"limit"`
	Used   float64 `json:"used"`
}

// Identity is a service account or role that machines run as.
type Identity struct {
	Name  string        `json:"name"`
	State IdentityState `json:"state"`
	// Account owns the identity, where that is known.
	Account string `json:"account,omitempty"`
	// Lacks lists the roles or permissions that a node needs and the identity is known not to have.
	Lacks []string `json:"lacks,omitempty"`
	// Overruled is set when something that outranks a grant, such as a deny, causes that lack.
	Overruled bool `json:"overruled,omitempty"`
	// Unmapped is set when the cluster is known not to accept the identity as a node's.
	Unmapped bool `json:"unmapped,omitempty"`
	// Mapping says what stands in the place of the mapping that an Unmapped identity needs.
	Mapping MappingFault `json:"mapping,omitempty"`
	// Message is the cloud's own statement of what is wrong, if it makes one.
	Message string `json:"message,omitempty"`
}

// IdentityState says whether an identity can get credentials.
type IdentityState string

// The states of an identity.
const (
	IdentityEnabled  IdentityState = "enabled"
	IdentityDisabled IdentityState = "disabled"
	IdentityDeleted  IdentityState = "deleted"
)

// MappingFault is why a cluster does not accept an identity as a node's.
type MappingFault string

// The faults of a mapping.
const (
	MappingAbsent    MappingFault = "absent"
	MappingUseless   MappingFault = "useless"    // one exists, and must be replaced
	MappingInCluster MappingFault = "in-cluster" // the cluster keeps its mappings itself, not the cloud
)

// LaunchError is one failure to create a machine. It may have passed since.
type LaunchError struct {
	// Time is zero when the cloud reports the error as the group's state, without a date.
	Time time.Time       `json:"time,omitzero"`
	Kind LaunchErrorKind `json:"kind"`
	Zone string          `json:"zone,omitempty"`
	// Message is the cloud's own code and text.
	Message string `json:"message"`
	// Quota is the ID of the quota that was reached.
	Quota string `json:"quota,omitempty"`
	// Identity was denied Permission on Resource. For NoAddresses, Resource is a Subnet's ID.
	Identity   string `json:"identity,omitempty"`
	Permission string `json:"permission,omitempty"`
	Resource   string `json:"resource,omitempty"`
	// OtherZones are the zones that the cloud offers instead.
	OtherZones []string `json:"otherZones,omitempty"`
}

// LaunchErrorKind is why a machine was not created.
type LaunchErrorKind string

// The kinds of launch error.
const (
	OverQuota    LaunchErrorKind = "over-quota"
	NoCapacity   LaunchErrorKind = "no-capacity"
	NoAddresses  LaunchErrorKind = "no-addresses"
	NotPermitted LaunchErrorKind = "not-permitted"
	OtherError   LaunchErrorKind = "other"
)
