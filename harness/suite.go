package harness

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/falterlab/falter/report"
	"github.com/falterlab/falter/scenarios"
)

// Observer follows a suite. Scenarios are known by their index, and calls come from several goroutines.
type Observer interface {
	Began(index int, step Step)
	Ended(index int, result report.Result)
}

// RunAll runs scenarios, so many at a time, and returns their results in the same order.
// Once ctx ends, the labs that stand are torn down and the rest are reported as skipped. The observer may be nil.
func (h *Harness) RunAll(ctx context.Context, list []*scenarios.Scenario, parallel int, observer Observer) []report.Result {
	results := make([]report.Result, len(list))
	var group errgroup.Group
	group.SetLimit(parallel)
	for i, s := range list {
		group.Go(func() error {
			if ctx.Err() != nil {
				results[i] = report.Result{Scenario: s.Name, Fidelity: string(s.Fidelity), Backend: h.options.Backend, Status: report.Skipped, Reason: "interrupted"}
				return nil
			}
			if observer == nil {
				results[i] = h.Run(ctx, s)
				return nil
			}
			results[i] = h.run(ctx, s, func(step Step) { observer.Began(i, step) })
			observer.Ended(i, results[i])
			return nil
		})
	}
	_ = group.Wait() // the results hold the errors
	return results
}

// What a usual lab takes, with room to spare.
const labMemory, labInotify = 2 << 30, 100

// UsualParallel is how many labs this machine's cores, memory and inotify limit allow at a time.
func UsualParallel() int {
	var system unix.Sysinfo_t
	if unix.Sysinfo(&system) != nil {
		return 1
	}
	return max(1, min(runtime.GOMAXPROCS(0), int(system.Totalram*uint64(system.Unit)/labMemory), hostKernel().inotify/labInotify, 8))
}
