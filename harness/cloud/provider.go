package cloud

import (
	"context"
	"net/http"
)

// Provider is all that the lab needs in order to present a World as one vendor's cloud.
type Provider struct {
	// MachineName names a machine of a group, given a unique suffix. It must be a valid host name.
	MachineName func(group, suffix string) string
	// GroupLabel is the label in which a node names its group.
	GroupLabel string
	// Handler speaks the vendor's protocols.
	Handler func(*World) (http.Handler, error)
	// Request asks for the groups through the vendor's API, as a user's provisioner does.
	// It is called again after a fix. Its error, like Await's, is what the user sees.
	Request func(context.Context, Access, []Group) error
	// Await waits until the cloud calls the groups ready or failed.
	Await func(ctx context.Context, access Access, groups []Group, say func(format string, args ...any)) error
	// Credentials gives the contents of the operator's file of credentials.
	Credentials func(token string) string
	// DiagnoseFlags point `falter diagnose` at the cloud.
	DiagnoseFlags func(Access) []string
}

// Access is how the operator reaches the cloud.
type Access struct {
	Endpoint        string
	CredentialsFile string
}

// OperatorAccess is the Access on a lab's operator node.
var OperatorAccess = Access{Endpoint: "http://127.0.0.1:8480", CredentialsFile: "/root/.cloud-credentials"}

// UsualManners page and throttle, so that every scenario tests both.
var UsualManners = Manners{PageSize: 10, ThrottleEvery: 11}
