// Package faults holds the ways to break a lab, one file for each kind.
//
// A kind is a struct whose JSON form is its part of a scenario file. Its `jsonschema` tags are
// checked when the file is loaded; `format=node` marks the name of one of the cluster's nodes.
package faults

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/falterlab/falter/harness/backend"
)

// Fault is one way to break a lab. It runs inside the nodes, so it works on every backend.
type Fault interface {
	Inject(context.Context, Lab) error
	// Prove returns nil when the fault bites, by a measurement that uses no detector.
	// It runs after Inject, once the nodes have booted.
	Prove(context.Context, Lab) error
	// Lift undoes the fault, also where a fix has undone a part of it.
	Lift(context.Context, Lab) error
}

// Preparer is a Fault with harmless groundwork to lay before the nodes boot.
type Preparer interface {
	Prepare(context.Context, Lab) error
}

// Validator is a Fault with rules that its tags cannot state.
type Validator interface {
	Validate() error
}

// InCloud is a Fault that needs the scenario's emulated cloud.
type InCloud interface{ inCloud() }

// NeedsDriver is a Fault that works only where the host's kernel has a driver, named as its module is.
type NeedsDriver interface{ Driver() string }

// Lab is what a fault can reach.
type Lab interface {
	// Node returns a node by name. Commands fail on a node that the lab lacks.
	Node(name string) backend.Node
	// Nodes returns all of them, Operator included.
	Nodes() []backend.Node
}

// Operator is the node that stands for the user's workstation.
const Operator = "operator"

// Kind is one kind of fault, as scenario files know it.
type Kind struct {
	// Key names it in a scenario file.
	Key     string
	Summary string
	// New returns a pointer to a fault with its defaults set.
	New func() Fault
}

var kinds = map[string]Kind{}

// register adds a kind from its own file, so that a new kind edits no shared list.
func register(key, summary string, create func() Fault) bool {
	kinds[key] = Kind{Key: key, Summary: summary, New: create}
	return true
}

// Kinds returns every kind of fault, ordered by key.
func Kinds() []Kind {
	var all []Kind
	for _, key := range slices.Sorted(maps.Keys(kinds)) {
		all = append(all, kinds[key])
	}
	return all
}

// Duration is written as in Go: 150ms, 2s.
type Duration time.Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}

func (d Duration) String() string { return time.Duration(d).String() }

// run is Node.Run for a script whose output matters only when it fails.
func run(ctx context.Context, node backend.Node, script string, args ...string) error {
	_, err := node.Run(ctx, script, args...)
	return err
}
