package main

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/falterlab/falter/harness"
	"github.com/falterlab/falter/report"
	"github.com/falterlab/falter/scenarios"
)

// progress shows how a suite goes: on a terminal a live line for each lab, elsewhere a plain line for each step.
type progress struct {
	out  io.Writer
	list []*scenarios.Scenario
	// terminal is nil where out is not one.
	terminal *os.File
	stopped  chan struct{}

	mu      sync.Mutex
	running map[int]activity
	ended   int
	drawn   int
}

type activity struct {
	step  harness.Step
	start time.Time
}

func newProgress(out io.Writer, list []*scenarios.Scenario) *progress {
	p := &progress{out: out, list: list, running: map[int]activity{}, stopped: make(chan struct{})}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" && os.Getenv("CI") == "" {
		p.terminal = file
		go p.tick()
	}
	return p
}

func (p *progress) tick() {
	for ticks := time.Tick(100 * time.Millisecond); ; {
		select {
		case <-p.stopped:
			return
		case <-ticks:
			p.mu.Lock()
			p.draw("")
			p.mu.Unlock()
		}
	}
}

// Began implements harness.Observer.
func (p *progress) Began(index int, step harness.Step) {
	p.mu.Lock()
	defer p.mu.Unlock()
	current, known := p.running[index]
	if !known {
		current.start = time.Now()
	}
	p.running[index] = activity{step, current.start}
	if p.terminal == nil {
		p.draw(fmt.Sprintf("%s: %s (at %.1f s)\n", p.list[index].Name, step, time.Since(current.start).Seconds()))
	}
}

// Ended implements harness.Observer.
func (p *progress) Ended(index int, result report.Result) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.running, index)
	p.ended++
	p.draw(fmt.Sprintf("[%d/%d] %s: %s in %.1f s\n", p.ended, len(p.list), result.Scenario, result.Status, result.Seconds))
}

func (p *progress) stop() {
	close(p.stopped)
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.running)
	p.draw("")
}

// draw prints a line that stays, if there is one, above the live lines.
func (p *progress) draw(lasting string) {
	var screen strings.Builder
	if p.drawn > 0 {
		fmt.Fprintf(&screen, "\r\x1b[%dA\x1b[J", p.drawn)
	}
	screen.WriteString(lasting)
	if p.drawn = 0; p.terminal != nil {
		width, height, _ := term.GetSize(int(p.terminal.Fd())) // a size that is not known counts as small
		for _, index := range slices.Sorted(maps.Keys(p.running)) {
			if p.drawn >= max(height-1, 4) {
				break
			}
			a := p.running[index]
			line := fmt.Sprintf("  %5.1f s  %-9s  %s", time.Since(a.start).Seconds(), a.step, p.list[index].Name)
			fmt.Fprintf(&screen, "%.*s\n", max(width-1, 39), line)
			p.drawn++
		}
	}
	_, _ = io.WriteString(p.out, screen.String()) // progress that cannot be shown stops nothing
}
