package harness

import (
	"context"
	"errors"
	"fmt"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/falterlab/falter/harness/backend"
	"github.com/falterlab/falter/report"
	"github.com/falterlab/falter/scenarios"
)

// Run takes a scenario through its whole life, and leaves nothing behind but the evidence of a failure.
func (h *Harness) Run(ctx context.Context, s *scenarios.Scenario) report.Result {
	return h.run(ctx, s, nil)
}

func (h *Harness) run(ctx context.Context, s *scenarios.Scenario, onStep func(Step)) report.Result {
	start := time.Now()
	if h.options.Detector != "" {
		s = forOutsider(s)
	}
	l := &life{Harness: h, scenario: s, clock: &stopwatch{onStep: onStep}, evidence: map[string][]byte{}}
	l.result = report.Result{Scenario: s.Name, Fidelity: string(s.Fidelity), Backend: h.options.Backend}
	for _, f := range s.Expect.Findings {
		l.result.Expected = append(l.result.Expected, report.Expected{Cause: f.Cause, Node: f.Node})
	}
	var err error
	if s.Replay != nil {
		err = l.replay(ctx)
	} else {
		err = l.live(ctx)
	}
	l.clock.begin("")

	result := l.result
	result.Status, result.Reason = outcome(ctx, err)
	result.Steps, result.Seconds = l.clock.steps, seconds(time.Since(start))
	if result.Status == report.Failed || result.Status == report.Errored {
		result.Reproduce = h.commandFor(s)
	}
	if len(l.evidence) > 0 && l.wantsEvidence(ctx, err) {
		if result.EvidenceDir, err = l.saveEvidence(); err != nil {
			result.Reason += fmt.Sprintf(" (the evidence could not be kept: %v)", err)
		}
	}
	return result
}

func outcome(ctx context.Context, err error) (report.Status, string) {
	if err == nil {
		return report.Passed, ""
	}
	if ctx.Err() != nil {
		return report.Errored, "interrupted"
	}
	if unsupported, ok := errors.AsType[*backend.UnsupportedError](err); ok {
		return report.Skipped, unsupported.Reason
	}
	if _, ok := errors.AsType[verdict](err); ok {
		return report.Failed, err.Error()
	}
	return report.Errored, err.Error()
}

// commandFor returns the command line that runs a scenario as this harness does.
func (h *Harness) commandFor(s *scenarios.Scenario) string {
	args := []string{"falter", "run", s.Name}
	if s.Path != "" {
		args[2] = s.Path
	}
	if h.options.Backend != DefaultBackend {
		args = append(args, "--backend", h.options.Backend)
	}
	if h.options.Image != "" {
		args = append(args, "--image", h.options.Image)
	}
	if h.options.Detector != "" {
		args = append(args, "--detector", h.options.Detector)
	}
	for _, cause := range h.options.Allow {
		args = append(args, "--allow", string(cause))
	}
	return shellescape.QuoteCommand(args)
}
