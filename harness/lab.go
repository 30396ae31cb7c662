package harness

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"slices"
	"sync"

	"github.com/falterlab/falter/harness/backend"
	"github.com/falterlab/falter/harness/faults"
	"github.com/falterlab/falter/harness/internal/registry"
	"github.com/falterlab/falter/harness/provision"
	"github.com/falterlab/falter/internal/spelling"
	"github.com/falterlab/falter/scenarios"
)

// Lab is a set of nodes in a network of their own.
type Lab struct {
	entry *registry.Entry

	mu     sync.Mutex
	record record

	// The rest is known only to the process that built the lab.
	site     backend.Site
	watchdog *watchdog
	keys     *keys
	image    backend.Image
	plan     provision.Plan
	clock    *stopwatch
	// detector is Options.Detector, and falterPath Options.Falter.
	detector, falterPath string
	// bare is set for a lab that is not to be provisioned yet.
	bare bool
	// untilReady is UpOptions.UntilReady.
	untilReady bool
	// unsaved is where the state of its server is to be saved after the first phase, if anywhere.
	unsaved string
	// injected are the scenario's faults that are in, oldest first.
	injected []scenarios.Fault
	// unfinished are the phases of provisioning that have yet to succeed.
	unfinished []provision.Phase
	failure    error
}

// record is what any process can know of a lab.
type record struct {
	ID       string
	Backend  string
	Scenario string
	Machines []machine
	// Sources are the arguments that give `falter diagnose`, on the operator's node, its evidence.
	Sources []string
	// Plan is the arguments that tell `falter check` what is to be installed.
	Plan []string
}

type machine struct {
	Name    string
	Address netip.Addr
}

// Open returns a lab that stands, by name.
func Open(name string) (*Lab, error) {
	entry, err := registry.Find(name)
	if err != nil {
		return nil, err
	}
	return open(entry)
}

// Labs returns this user's labs.
func Labs() ([]*Lab, error) {
	entries, err := registry.List()
	labs := make([]*Lab, len(entries))
	for i, entry := range entries {
		var openErr error
		labs[i], openErr = open(entry)
		err = errors.Join(err, openErr)
	}
	return slices.DeleteFunc(labs, func(lab *Lab) bool { return lab == nil }), err
}

func open(entry *registry.Entry) (*Lab, error) {
	lab := &Lab{entry: entry, record: record{Backend: DefaultBackend}}
	if err := entry.Load(&lab.record); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("lab %s: %w", entry.Name, err)
	}
	if backends[lab.record.Backend] == nil {
		return nil, fmt.Errorf("lab %s has the unknown backend %q", entry.Name, lab.record.Backend)
	}
	return lab, nil
}

// Name is how `falter shell`, `down` and `diagnose --lab` know the lab.
func (l *Lab) Name() string { return l.entry.Name }

// Failure returns the error with which provisioning last stopped, or nil.
func (l *Lab) Failure() error { return l.failure }

func (l *Lab) ref() backend.Ref { return backend.Ref{ID: l.record.ID, Dir: l.entry.Dir} }

// Nodes returns every node, the operator's included.
func (l *Lab) Nodes() []backend.Node {
	l.mu.Lock()
	defer l.mu.Unlock()
	nodes := make([]backend.Node, len(l.record.Machines))
	for i, m := range l.record.Machines {
		nodes[i] = backend.Node{Name: m.Name, Address: m.Address, Backend: backends[l.record.Backend], Lab: l.ref()}
	}
	return nodes
}

// Node returns a node by name. On one that the lab lacks, every command fails and says so.
func (l *Lab) Node(name string) backend.Node {
	var names []string
	for _, node := range l.Nodes() {
		if node.Name == name {
			return node
		}
		names = append(names, node.Name)
	}
	return backend.Node{Name: name, Backend: nowhere{err: spelling.Unknown("node", name, names)}}
}

func (l *Lab) operator() backend.Node { return l.Node(faults.Operator) }

// nowhere is the backend of a node that does not exist.
type nowhere struct {
	backend.Backend
	err error
}

func (n nowhere) Exec(context.Context, backend.Ref, string, backend.Command) error { return n.err }

// update changes the record, and saves it.
func (l *Lab) update(change func(*record)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(&l.record)
	return l.entry.Save(l.record)
}
