package provision

import (
	"context"
	"fmt"
	"io"
	"log"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sync/errgroup"

	"github.com/falterlab/falter/harness/internal/wait"
)

// Phase is one part of a provisioning. Faults go in between phases, and a phase that failed can be run again.
type Phase string

// The phases, in order.
const (
	Init     Phase = "init"     // etcd and the control plane
	Order    Phase = "order"    // the cloud is asked for its groups
	Join     Phase = "join"     // the workers
	Register Phase = "register" // the cloud's machines that have started are Ready
	Await    Phase = "await"    // the cloud calls its groups ready
	Verify   Phase = "verify"   // every node is Ready, and a pod runs
)

// pollInterval is how often a condition is checked.
const pollInterval = 50 * time.Millisecond

type provisioner struct {
	Plan
	log *log.Logger

	mu          sync.Mutex
	connections map[string]*ssh.Client
}

// Run does one phase, and writes what a user would see to out.
func Run(ctx context.Context, plan Plan, phase Phase, out io.Writer) error {
	p := &provisioner{Plan: plan, log: log.New(out, "", log.LstdFlags|log.LUTC), connections: map[string]*ssh.Client{}}
	defer p.disconnect()
	steps := map[Phase][]func(context.Context) error{
		Init:     p.initSteps(),
		Join:     {p.joinWorkers, p.awaitNodes},
		Register: {p.awaitNodes},
		Order:    {p.publishBootstrap, p.orderGroups},
		Await:    {p.awaitGroups},
		Verify:   {p.awaitNodes, p.runPod, p.reportPending},
	}[phase]
	if steps == nil {
		return fmt.Errorf("unknown phase %q", phase)
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			p.log.Printf("[ERROR] %v", err)
			return err
		}
	}
	return nil
}

func (p *provisioner) initSteps() []func(context.Context) error {
	switch {
	case p.Restored:
		return []func(context.Context) error{p.resumeServer}
	case p.Layout == StaticPods:
		return []func(context.Context) error{p.configureServers, p.initStaticPods, p.awaitSignedToken}
	}
	return []func(context.Context) error{p.configureServers, p.startServers, p.bootstrapCluster, p.awaitSignedToken}
}

func (p *provisioner) infof(format string, args ...any) { p.log.Printf("[INFO] "+format, args...) }

// onEach works on all the nodes at once. One node's failure does not cut the others short.
func onEach(nodes []Node, work func(Node) error) error {
	var group errgroup.Group
	for _, node := range nodes {
		group.Go(func() error { return work(node) })
	}
	return group.Wait()
}

// within waits on a condition for at most limit.
func within(ctx context.Context, limit time.Duration, condition func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return wait.Until(ctx, pollInterval, func() error { return condition(ctx) })
}
