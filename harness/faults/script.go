package faults

import "context"

var _ = register("script", "Three shell commands, for a fault that needs no Go.", func() Fault { return &Script{} })

// Script is a fault made of three commands, each run by `sh -ec` as root in the node.
type Script struct {
	Node          string `json:"node" jsonschema:"required,format=node"`
	InjectCommand string `json:"inject" jsonschema:"required" jsonschema_description:"Breaks the node."`
	ProveCommand  string `json:"prove" jsonschema:"required" jsonschema_description:"Exits 0 when the fault bites."`
	LiftCommand   string `json:"lift" jsonschema:"required" jsonschema_description:"Undoes the fault."`
}

// Inject implements Fault.
func (s Script) Inject(ctx context.Context, lab Lab) error {
	return run(ctx, lab.Node(s.Node), s.InjectCommand)
}

// Prove implements Fault.
func (s Script) Prove(ctx context.Context, lab Lab) error {
	return run(ctx, lab.Node(s.Node), s.ProveCommand)
}

// Lift implements Fault.
func (s Script) Lift(ctx context.Context, lab Lab) error {
	return run(ctx, lab.Node(s.Node), s.LiftCommand)
}
