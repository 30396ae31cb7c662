package cloud

import (
	"cmp"
	"crypto/rand"
	"errors"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"
)

// World is a running cloud. It is safe for concurrent use.
type World struct {
	mu    sync.Mutex
	state State
	// machineName is the provider's way to name a group's machines.
	machineName func(group, suffix string) string
	lastLaunch  time.Time
}

// State is a cloud at one moment.
type State struct {
	Setup
	Faults map[Condition]Fault
	// Targets holds the size of each group that has been created.
	Targets  map[string]int
	Machines []Machine
	Failures []Failure
	// Settled is set once every machine has had its chance to register, since the last resize.
	Settled bool
	// MachineToken is what the machines' identity presents to the cloud's services.
	MachineToken string
}

// Machine is a virtual machine. The lab gives it a real node, and reports what became of that.
type Machine struct {
	Name       string     `json:"name"`
	Group      string     `json:"group"`
	CreatedAt  time.Time  `json:"createdAt"`
	Address    netip.Addr `json:"address,omitzero"`
	Registered bool       `json:"registered"`
	// Hostname and Unplugged are what a hypervisor's tools report from inside the node.
	Hostname  string `json:"hostname,omitempty"`
	Unplugged bool   `json:"unplugged,omitempty"`
}

// Failure is one attempt to launch a machine that a condition stopped.
type Failure struct {
	Time    time.Time
	Group   string
	Machine string
	Because Condition
}

// NewWorld starts a cloud.
func NewWorld(setup Setup, machineName func(group, suffix string) string) *World {
	return &World{
		machineName: machineName,
		state:       State{Setup: setup, Faults: map[Condition]Fault{}, Targets: map[string]int{}, MachineToken: rand.Text()},
	}
}

const (
	// retryInterval is how often a group tries again to launch the machines that it lacks.
	retryInterval = time.Minute
	keptFailures  = 200
)

// State returns a copy of the cloud as it is now.
func (w *World) State() State {
	w.mu.Lock()
	defer w.mu.Unlock()
	if time.Since(w.lastLaunch) > retryInterval {
		w.launch()
	}
	s := w.state
	s.Faults, s.Targets = maps.Clone(s.Faults), maps.Clone(s.Targets)
	s.Machines, s.Failures = slices.Clone(s.Machines), slices.Clone(s.Failures)
	return s
}

// Inject puts the cloud into a condition. Machines that exist stay.
func (w *World) Inject(f Fault) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.state.Faults[f.Condition] = f
}

// Lift ends a condition. Groups notice at their next attempt.
func (w *World) Lift(c Condition) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.state.Faults, c)
}

// ErrNoSuchGroup is returned for a group that the Spec does not have.
var ErrNoSuchGroup = errors.New("no such group")

// Grow creates a group of the Spec, or raises its size, and tries to launch its machines.
func (w *World) Grow(group string, size int) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, known := w.state.Group(group); !known {
		return ErrNoSuchGroup
	}
	if _, created := w.state.Targets[group]; !created && w.state.PastStockout {
		w.state.Failures = append(w.state.Failures, Failure{time.Now().AddDate(0, 0, -6), group, w.newName(group), Stockout})
	}
	w.state.Targets[group], w.state.Settled = max(size, w.state.Targets[group]), false
	w.launch()
	return nil
}

// Report records what became of these machines. One of no group is a node that the lab made itself.
func (w *World) Report(machines []Machine, settled bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, reported := range machines {
		if i := slices.IndexFunc(w.state.Machines, func(m Machine) bool { return m.Name == reported.Name }); i >= 0 {
			w.state.Machines[i] = reported
		} else {
			w.state.Machines = append(w.state.Machines, reported)
		}
	}
	w.state.Settled = settled
}

func (w *World) launch() {
	s, now := &w.state, time.Now()
	w.lastLaunch = now
	for _, group := range s.Groups {
		for range s.Targets[group.Name] - len(s.MachinesOf(group.Name)) {
			if because, stopped := s.obstacle(group); stopped {
				s.Failures = append(s.Failures, Failure{now, group.Name, w.newName(group.Name), because})
			} else {
				s.Machines = append(s.Machines, Machine{Name: w.newName(group.Name), Group: group.Name, CreatedAt: now})
			}
		}
	}
	s.Failures = s.Failures[max(0, len(s.Failures)-keptFailures):]
}

func (w *World) newName(group string) string {
	for {
		name := w.machineName(group, strings.ToLower(rand.Text()[:4]))
		if !slices.ContainsFunc(w.state.Machines, func(m Machine) bool { return m.Name == name }) {
			return name
		}
	}
}

// obstacle names what stops one more machine of a group, if anything does.
func (s State) obstacle(group Group) (Condition, bool) {
	switch {
	case s.Has(SubnetForbidden):
		return SubnetForbidden, true
	case s.CPUsUsed()+group.CPUs > s.CPULimit():
		return QuotaLow, true
	case s.Has(Stockout) && len(s.Machines) >= s.Faults[Stockout].Room:
		return Stockout, true
	case s.FreeAddresses() <= 0:
		return AddressesTaken, true
	}
	return "", false
}

// Has reports whether the cloud is in a condition.
func (s State) Has(c Condition) bool {
	_, has := s.Faults[c]
	return has
}

// Group finds a group of the Spec by name.
func (s State) Group(name string) (Group, bool) {
	i := slices.IndexFunc(s.Groups, func(g Group) bool { return g.Name == name })
	if i < 0 {
		return Group{}, false
	}
	return s.Groups[i], true
}

// MachinesOf lists the machines of a group.
func (s State) MachinesOf(group string) []Machine {
	return slices.DeleteFunc(slices.Clone(s.Machines), func(m Machine) bool { return m.Group != group })
}

// Registered counts the machines of a group that have become nodes.
func (s State) Registered(group string) int {
	return len(slices.DeleteFunc(s.MachinesOf(group), func(m Machine) bool { return !m.Registered }))
}

// CPUsUsed is how much of the CPU quota is in use.
func (s State) CPUsUsed() (used int) {
	for _, g := range s.Groups {
		used += g.CPUs * len(s.MachinesOf(g.Name))
	}
	return used
}

// CPULimit is the CPU quota. A low one is measured in machines of the first group.
func (s State) CPULimit() int {
	if s.Has(QuotaLow) {
		return s.Faults[QuotaLow].Room * s.Groups[0].CPUs
	}
	return cmp.Or(s.CPUQuota, 2400)
}
