// Package backend is the interface between the lab and whatever runs its machines.
// Faults and the provisioner are written once, against a Node.
package backend

import (
	"context"
	"io"
	"net/netip"
)

// AgentPath is where every node has falter's own binary, read-only.
const AgentPath = "/usr/local/bin/falter"

// Ref is all that a backend needs to find a lab again, from any process.
type Ref struct {
	// ID is random, so that nothing inside a node names the scenario.
	ID string
	// Dir is the lab's state folder, in which the backend may keep files.
	Dir string
}

// Options say what a lab's machines are made of.
type Options struct {
	// Image names the node image; empty means the default.
	Image string
	// Agent is the host path of the falter binary that nodes get.
	Agent string
	// Progress gets a line for each slow step.
	Progress io.Writer
}

// Image is what a backend found out about the image that it will boot.
type Image struct {
	// ID is the same for two images when their contents are. Without one, labs save no state.
	ID string
	// Kubernetes is the version of its programs, such as v1.34.3.
	Kubernetes string
	// StaticPods is set where the control plane must come from a whole `kubeadm init`.
	StaticPods bool
}

// Backend makes and removes labs of one kind.
type Backend interface {
	// Prepare checks that this host can run labs, and gets the image ready. Its error says
	// what is missing.
	Prepare(context.Context, Options) (Launcher, error)
	// Exec runs a command in a node, as root. A status other than 0 is an *ExitError.
	Exec(ctx context.Context, lab Ref, node string, cmd Command) error
	// Destroy removes whatever exists of a lab, however little that is.
	Destroy(context.Context, Ref) error
}

// Launcher starts machines from one prepared image.
type Launcher interface {
	Image() Image
	// NewSite makes a lab's network, which has no route out.
	NewSite(context.Context, Ref) (Site, error)
}

// Site is the network of one lab, while the process that made it lives.
type Site interface {
	// Launch starts machines and returns their addresses, in order. Commands run in them, but
	// systemd does not until their boot gate is opened. It can be called again to add more.
	Launch(ctx context.Context, names ...string) ([]netip.Addr, error)
	// Close lets go of the site. Its machines keep running until Destroy.
	Close() error
}

// Command is a program to run in a node.
type Command struct {
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Terminal gives it a pseudo-terminal; Stdin must then be the user's own terminal.
	Terminal bool
}

// UnsupportedError says that a backend, image or host lacks what a scenario needs. The scenario
// is then skipped, with this as the reason.
type UnsupportedError struct{ Reason string }

func (e *UnsupportedError) Error() string { return e.Reason }
