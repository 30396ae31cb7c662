// Package host collects evidence from machines, through one shell on each.
//
// It works in two rounds. The first gathers each host's own facts. The second runs the probes that
// follow from the facts of all hosts, such as connections between them. Each probe has a file here,
// and its evidence a file in package evidence.
package host

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/falterlab/falter/detectors/collect"
	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

// LogReader finds the known messages in a log. It is called from several goroutines.
type LogReader func(ctx context.Context, source string, text io.Reader) (evidence.Log, error)

// UsualTimeout is the time for a round that the probes' own limits are made for. They grow with a longer one.
const UsualTimeout = 10 * time.Second

// Source collects from all targets at once. A host has the timeout for each of the two rounds.
func Source(targets []Target, timeout time.Duration, readLog LogReader) collect.Source {
	return func(ctx context.Context) (*evidence.Bundle, error) {
		visits := make([]*visit, len(targets))
		for i, target := range targets {
			visits[i] = &visit{gathered: gathered{Host: evidence.Host{Name: target.Name}, readLog: readLog}, transport: target.Transport, pace: max(1, int(timeout/UsualTimeout))}
			if target.Plan != nil {
				evidence.HostPlan.Set(&visits[i].Host, *target.Plan)
			}
			visits[i].shell, visits[i].greeting = open(ctx, target.Transport)
		}
		defer round(ctx, timeout, visits, func(_ context.Context, _ int, v *visit) { v.shell.close() })

		round(ctx, timeout, visits, func(ctx context.Context, _ int, v *visit) { v.enter(ctx) })
		round(ctx, timeout, visits, func(ctx context.Context, _ int, v *visit) { v.standIn(ctx) })
		known := cluster.New(snapshot(visits))
		round(ctx, timeout, visits, func(ctx context.Context, i int, v *visit) { v.followUp(ctx, known.Nodes[i], known) })
		return bundleOf(visits), ctx.Err()
	}
}

// round does one step for every host in parallel, under one deadline.
func round(ctx context.Context, timeout time.Duration, visits []*visit, step func(context.Context, int, *visit)) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var group sync.WaitGroup
	for i, v := range visits {
		group.Go(func() { step(ctx, i, v) })
	}
	group.Wait()
}

// snapshot copies the hosts, so that the second round reads them while it adds to its own.
func snapshot(visits []*visit) []evidence.Host {
	hosts := make([]evidence.Host, len(visits))
	for i, v := range visits {
		hosts[i] = v.Host
		hosts[i].Facts = maps.Clone(v.Facts)
	}
	return hosts
}

func bundleOf(visits []*visit) *evidence.Bundle {
	bundle := &evidence.Bundle{}
	for _, v := range visits {
		bundle.Add(&evidence.Bundle{Hosts: []evidence.Host{v.Host}, Logs: v.logs, Kube: v.kube, Skipped: v.skipped})
	}
	if !slices.ContainsFunc(bundle.Hosts, func(h evidence.Host) bool { return h.Access.Failure != evidence.AccessNotTried }) {
		bundle.Hosts = nil // nothing was learnt of any
	}
	return bundle
}

// visit is the collection from one host.
type visit struct {
	gathered
	transport Transport
	shell     *session
	greeting  *reply
	root      bool
	// pace multiplies the probes' limits.
	pace int
	// stalled is set once the shell has ended or let a whole round pass in silence.
	stalled bool
}

// enter waits for the shell and runs the first round.
func (v *visit) enter(ctx context.Context) {
	greeting, err := v.shell.wait(ctx, v.greeting)
	uid, system, _ := strings.Cut(greeting.trimmed(), " ")
	if err == nil && system == "Linux" {
		v.root = uid == "0"
		v.run(ctx, func(p probe) string {
			if p.script == "" {
				return ""
			}
			return "endpoint=" + shellescape.Quote(evidence.HostPlan.Get(v.Host).Endpoint) + "\n" + p.script
		})
	}
	// A host that has used up its time is still described.
	describing, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	v.Access = v.transport.Describe(describing, err)
	if err == nil && system != "Linux" {
		v.Access.Failure, err = evidence.AccessNotTried, fmt.Errorf("it runs %s, and falter examines only Linux machines", system)
	}
	if v.Access.Entered = err == nil; err != nil {
		v.Access.Error = strings.Join(strings.Fields(err.Error()), " ")
		v.skipped = append(v.skipped, evidence.Skip{Source: v.Name, Reason: "could not be entered: " + v.Access.Error})
	}
}

// followUp runs the second round.
func (v *visit) followUp(ctx context.Context, node *cluster.Node, known *cluster.Cluster) {
	stores := make([]func(*gathered), len(probes))
	var outside sync.WaitGroup
	for i, p := range probes {
		if p.fromOperator != nil {
			outside.Go(func() { stores[i] = p.fromOperator(ctx, node, known) })
		}
	}
	if v.Access.Entered && !v.stalled {
		v.run(ctx, func(p probe) string {
			if p.followUp == nil {
				return ""
			}
			return p.followUp(node, known)
		})
	}
	outside.Wait()
	for _, store := range stores {
		if store != nil {
			store(&v.gathered)
		}
	}
}

// run starts every probe that has a script, and then parses their replies.
func (v *visit) run(ctx context.Context, scriptOf func(probe) string) {
	replies := make([]*reply, len(probes))
	v.roundBegan = time.Now()
	for i, p := range probes {
		switch script := scriptOf(p); {
		case script == "":
		case p.needsRoot && !v.root:
			v.skip(p.name, "needs root, or sudo without a password")
		default:
			replies[i] = v.shell.start(p.name, fmt.Sprintf("pace=%d\n%s", v.pace, script))
		}
	}
	v.stalled = true
	for i, p := range probes {
		if replies[i] == nil {
			continue
		}
		out, err := v.shell.wait(ctx, replies[i])
		if err == nil {
			v.stalled = false
			err = p.parse(&v.gathered, out)
		}
		if err != nil {
			v.skip(p.name, err.Error())
		}
	}
}

func (f *gathered) skip(what, reason string) {
	f.skipped = append(f.skipped, evidence.Skip{Source: f.Name + ": " + what, Reason: reason})
}
