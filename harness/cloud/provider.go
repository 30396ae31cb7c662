package cloud

import (
	"context"
	"net/http"
)

// Provider is all that the lab needs in order to present a World as one vendor's cloud.
type Provider struct {
	// MachineName names a machine of a group, given a unique suffix. It must be a valid host name.
	MachineName func(group, suffix string) string
	// Handler speaks the vendor's protocols.
	Handler func(*World) http.Handler
	// Request asks for the groups through the vendor's API, as a user's provisioner does.
	// It is called again after a fix. Its error, like Await's, is what the user sees.
	Request func(context.Context, Access, []Group) error
	// Await waits until the cloud calls the groups ready or failed.
	Await func(context.Context, Access, []Group) error
	// DiagnoseFlags point `falter diagnose` at the cloud.
	DiagnoseFlags func(Access) []string
}

// Access is how the operator reaches the cloud.
type Access struct {
	Endpoint string
	// TokenFile holds the Spec's OperatorToken.
	TokenFile string
}
