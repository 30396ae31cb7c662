package harness

import (
	"context"
	"errors"
	"slices"

	"github.com/falterlab/falter/detectors"
	"github.com/falterlab/falter/report"
	"github.com/falterlab/falter/scenarios"
)

// life is one run of one scenario.
type life struct {
	*Harness
	scenario *scenarios.Scenario
	lab      *Lab
	clock    *stopwatch
	result   report.Result
	// evidence holds the files that are kept after a failure, by name.
	evidence map[string][]byte
}

// live is the eight steps.
func (l *life) live(ctx context.Context) (err error) {
	if l.lab, err = l.newLab(ctx, l.scenario, "", l.clock); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.tearDown(ctx, err)) }()
	for _, step := range []func(context.Context) error{l.breakLab, l.diagnoseAndJudge, l.heal} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// breakLab builds, injects and provisions, and sees what a user would see.
func (l *life) breakLab(ctx context.Context) error {
	s := l.scenario
	if err := l.lab.stand(ctx, s); err != nil {
		return err
	}
	if err := l.lab.awaitLog(ctx, s.Expect.Log); err != nil {
		return err
	}
	if !s.Mended {
		return nil
	}
	if err := l.lab.lift(ctx); err != nil {
		return err
	}
	return l.lab.Recover(ctx)
}

func (l *life) diagnoseAndJudge(ctx context.Context) error {
	l.clock.begin(Diagnose)
	found, err := l.lab.diagnose(ctx)
	l.keepDiagnosis("", found)
	if err != nil {
		return err
	}
	if err := l.judge(found.Report); err != nil {
		return err
	}
	if l.scenario.Expect.Silent() && l.lab.failure != nil {
		return failf("nothing was expected or found, but provisioning failed: %w", l.lab.failure)
	}
	return nil
}

func (l *life) judge(found detectors.Report) error {
	l.clock.begin(Judge)
	found, l.result.Allowed = setAside(found, l.options.Allow, l.scenario.Expect)
	l.result.Symptoms = found.Symptoms
	for _, f := range found.Findings {
		l.result.Findings = append(l.result.Findings, report.Finding{Finding: f})
	}
	return Compare(l.scenario.Expect, found)
}

// heal fixes and recovers. Faults are lifted only after the commands have been seen to work without that.
func (l *life) heal(ctx context.Context) error {
	if l.options.Keep {
		return nil
	}
	l.clock.begin(Fix)
	if l.scenario.Expect.Silent() {
		return l.lab.lift(ctx)
	}
	commanded, err := l.runFixes(ctx)
	if err != nil {
		return err
	}
	if len(commanded) < len(l.result.Findings) || len(l.result.Symptoms) > 0 {
		if err := l.checkGone(ctx, commanded); err != nil {
			return err
		}
		if err := l.lab.lift(ctx); err != nil {
			return err
		}
	}

	l.clock.begin(Recover)
	if err := l.lab.Recover(ctx); err != nil {
		return didNotHeal(err)
	}
	after, err := l.lab.diagnose(ctx)
	l.keepDiagnosis("after-fix-", after)
	if err != nil {
		return err
	}
	return l.checkSilent(after.Report)
}

// runFixes runs each finding's own commands, and returns the findings that had some.
func (l *life) runFixes(ctx context.Context) (commanded []detectors.Finding, err error) {
	for i := range l.result.Findings {
		f := &l.result.Findings[i]
		expected := l.scenario.Expect.Findings
		wanted := expected[slices.IndexFunc(expected, func(e scenarios.Finding) bool { return e.Cause == f.Cause && e.Node == f.Node })].FixedBy
		if f.FixedBy = report.ByLifting; wanted == report.ByLifting {
			continue
		}
		err := l.lab.Fix(ctx, f.Finding)
		if errors.Is(err, ErrNoCommand) && wanted != report.ByCommand {
			continue
		}
		if f.FixedBy = report.ByCommand; err != nil {
			return nil, didNotHeal(verdict{err})
		}
		commanded = append(commanded, f.Finding)
	}
	return commanded, nil
}

// checkGone sees that findings whose commands have run are named no more.
func (l *life) checkGone(ctx context.Context, commanded []detectors.Finding) error {
	if len(commanded) == 0 {
		return nil
	}
	now, err := l.lab.Diagnose(ctx)
	for _, f := range now.Findings {
		if slices.ContainsFunc(commanded, func(c detectors.Finding) bool { return c.Cause == f.Cause && c.Node == f.Node }) {
			return didNotHeal(failf("%s is still found: %s", describe(f.Cause, f.Node), f.Summary))
		}
	}
	return err
}

func (l *life) checkSilent(after detectors.Report) error {
	after, _ = setAside(after, l.options.Allow, l.scenario.Expect)
	return didNotHeal(Compare(scenarios.Expect{}, after))
}

func didNotHeal(err error) error {
	if _, ok := errors.AsType[verdict](err); ok {
		return failf("the fix did not heal: %w", err)
	}
	return err
}

func (l *life) tearDown(ctx context.Context, outcome error) error {
	l.clock.begin(TearDown)
	if l.wantsEvidence(ctx, outcome) {
		l.keepLogs(ctx)
	}
	if l.options.Keep && ctx.Err() == nil {
		l.result.Lab = l.lab.Name()
		return l.lab.Keep()
	}
	return l.lab.Down(ctx)
}
