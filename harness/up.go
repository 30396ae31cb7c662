package harness

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/falterlab/falter/harness/backend"
	"github.com/falterlab/falter/harness/faults"
	"github.com/falterlab/falter/harness/internal/registry"
	"github.com/falterlab/falter/harness/provision"
	"github.com/falterlab/falter/scenarios"
)

// UpOptions are the options of one lab.
type UpOptions struct {
	// Name is the lab's. Default: the scenario's, with a random ending.
	Name string
	// OnStep is told each step of the lab's life as it begins.
	OnStep func(Step)
	// Bare stops before the install, with the faults that come before that. [Lab.Recover] installs.
	Bare bool
	// UntilReady stops once every node is Ready, before a pod is run and the later faults go in.
	UntilReady bool
}

// Up builds a scenario's lab, injects its faults and provisions it. Provisioning that fails is no
// error: see [Lab.Failure]. The lab stands until [Lab.Down], or until this process ends.
func (h *Harness) Up(ctx context.Context, s *scenarios.Scenario, options UpOptions) (*Lab, error) {
	if s.Replay != nil {
		return nil, errors.New(s.Name + " is replayed from stored evidence, so it has no lab: use `falter run`")
	}
	lab, err := h.newLab(ctx, s, options.Name, &stopwatch{onStep: options.OnStep})
	if err != nil {
		return nil, err
	}
	lab.bare, lab.untilReady = options.Bare, options.UntilReady
	if err := lab.stand(ctx, s); err != nil {
		return nil, errors.Join(err, lab.Down(ctx))
	}
	return lab, nil
}

// newLab registers a lab, and makes its network.
func (h *Harness) newLab(ctx context.Context, s *scenarios.Scenario, name string, clock *stopwatch) (*Lab, error) {
	if err := h.Prepare(ctx); err != nil {
		return nil, err
	}
	// Docker may run on another kernel.
	if err := hostKernel().lacks(s); err != nil && h.options.Backend == DefaultBackend {
		return nil, err
	}
	layout := s.Cluster.ControlPlane
	if h.launcher.Image().StaticPods {
		if layout == provision.Units {
			return nil, &backend.UnsupportedError{Reason: "it needs the control plane as units, and " + h.options.Backend + " runs it as static pods"}
		}
		layout = provision.StaticPods
	}
	clock.begin(Build)
	id := randomWord(10)
	if h.options.Detector != "" {
		name = cmp.Or(name, id) // the tool is told the lab's name
	}
	entry, err := registry.Create(cmp.Or(name, s.Name+"-"+id[:4]))
	if err != nil {
		return nil, err
	}
	lab := &Lab{entry: entry, clock: clock, detector: h.options.Detector, falterPath: h.options.Falter, record: record{ID: id, Backend: h.options.Backend, Scenario: s.Name}}
	lab.plan = provision.Plan{Kubernetes: h.launcher.Image().Kubernetes, Token: randomWord(6) + "." + randomWord(16), Stalls: s.Stalls}
	lab.plan.Cloud = s.Cloud
	lab.image, lab.plan.Layout, lab.plan.Started = h.launcher.Image(), layout, time.Now()
	if lab.watchdog, err = startWatchdog(h.options.Falter); err == nil {
		err = entry.Save(lab.record)
	}
	if err == nil {
		lab.keys, err = newKeys()
	}
	if err == nil {
		lab.site, err = h.launcher.NewSite(ctx, lab.ref())
	}
	if err != nil {
		return nil, errors.Join(err, lab.Down(ctx))
	}
	return lab, nil
}

// momentBefore gives the faults' moment that precedes each phase of provisioning.
var momentBefore = map[provision.Phase]scenarios.Moment{
	provision.Init: scenarios.BeforeInit, provision.Join: scenarios.BeforeJoin, provision.Verify: scenarios.Running,
}

// stand takes a new lab through the first three steps of a scenario's life.
func (l *Lab) stand(ctx context.Context, s *scenarios.Scenario) error {
	if err := l.build(ctx, s); err != nil {
		return err
	}
	l.unfinished = []provision.Phase{provision.Init, provision.Join, provision.Verify}
	for len(l.unfinished) > 0 && l.failure == nil {
		if l.untilReady && l.unfinished[0] == provision.Verify {
			return nil
		}
		due := faultsAt(s, momentBefore[l.unfinished[0]])
		if err := l.inject(ctx, due); err != nil {
			return err
		}
		if err := l.prove(ctx, due); err != nil || l.bare {
			return err
		}
		l.clock.begin(Provision)
		if err := l.provisionNext(ctx, len(l.injected) > 0 && (s.Mended || !s.Expect.Silent())); err != nil {
			return err
		}
		l.saveState(ctx)
	}
	if late := faultsAt(s, scenarios.Provisioned); l.failure == nil {
		if err := l.inject(ctx, late); err != nil {
			return err
		}
		if err := l.prove(ctx, late); err != nil {
			return err
		}
	}
	switch {
	case l.failure != nil && len(l.injected) == 0:
		return l.failure
	case len(l.injected) < len(s.Faults):
		return failf("provisioning failed before every fault was in: %w", l.failure)
	}
	return nil
}

// build launches and boots the nodes, with the faults that come before that.
func (l *Lab) build(ctx context.Context, s *scenarios.Scenario) error {
	var names []string
	for _, node := range s.Cluster.Nodes() {
		names = append(names, node.Name)
	}
	nodes, err := l.launch(ctx, append(names, faults.Operator)...)
	if err != nil {
		return err
	}
	for i, node := range s.Cluster.Nodes() {
		l.plan.Nodes = append(l.plan.Nodes, provision.Node{Name: node.Name, Address: nodes[i].Address, Roles: node.Roles})
	}
	if s.Cluster.CloudInit {
		if err := l.seedWorkers(ctx); err != nil {
			return err
		}
	}
	if err := l.update(func(r *record) { r.Sources, r.Plan = l.sources(s), planOf(s) }); err != nil {
		return err
	}
	for _, fault := range s.Faults {
		if err := l.prepare(ctx, fault); err != nil {
			return err
		}
	}
	if err := l.restoreState(ctx, s); err != nil {
		return err
	}
	early := faultsAt(s, scenarios.BeforeBoot)
	if err := l.inject(ctx, early); err != nil {
		return err
	}
	l.clock.begin(Build)
	if err := boot(ctx, nodes); err != nil {
		return err
	}
	if s.Cloud != nil {
		if err := l.startCloud(ctx); err != nil {
			return err
		}
	}
	return l.prove(ctx, early)
}

func faultsAt(s *scenarios.Scenario, moment scenarios.Moment) []scenarios.Fault {
	return slices.DeleteFunc(slices.Clone(s.Faults), func(f scenarios.Fault) bool { return f.When != moment })
}
