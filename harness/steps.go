package harness

import (
	"slices"
	"time"

	"github.com/falterlab/falter/report"
)

// Step is one step of a scenario's life.
type Step string

// The steps, in order. Inject and Provision take turns.
const (
	Build     Step = "build"
	Inject    Step = "inject"
	Provision Step = "provision"
	Diagnose  Step = report.DiagnoseStep
	Judge     Step = "judge"
	Fix       Step = "fix"
	Recover   Step = "recover"
	TearDown  Step = "teardown"
)

// stopwatch adds up the time of each step. A nil one does nothing.
type stopwatch struct {
	onStep  func(Step)
	steps   []report.TimedStep
	current Step
	since   time.Time
}

// begin ends the current step. The empty step ends the last.
func (s *stopwatch) begin(step Step) {
	if s == nil || step == s.current {
		return
	}
	if s.current != "" {
		i := slices.IndexFunc(s.steps, func(timed report.TimedStep) bool { return timed.Name == string(s.current) })
		if i < 0 {
			i, s.steps = len(s.steps), append(s.steps, report.TimedStep{Name: string(s.current)})
		}
		s.steps[i].Seconds = seconds(time.Since(s.since) + time.Duration(s.steps[i].Seconds*float64(time.Second)))
	}
	s.current, s.since = step, time.Now()
	if s.onStep != nil && step != "" {
		s.onStep(step)
	}
}

func seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }
