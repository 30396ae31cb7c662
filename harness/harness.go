// Package harness builds labs, breaks them, and judges what the detectors make of that.
//
// [Harness.Run] takes a scenario through its whole life. For tests of your own, [Harness.Up] leaves
// a [Lab] to break and diagnose, and package matchers has Gomega matchers for both.
package harness

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	"github.com/falterlab/falter/harness/backend/docker"
	"github.com/falterlab/falter/harness/backend/kind"

	"github.com/falterlab/falter/detectors"
	"github.com/falterlab/falter/harness/backend"
	"github.com/falterlab/falter/harness/backend/sandbox"
	"github.com/falterlab/falter/harness/internal/wait"
	"github.com/falterlab/falter/internal/spelling"
)

// DefaultBackend runs nodes with runc, and no daemon.
const DefaultBackend = "sandbox"

var backends = map[string]backend.Backend{
	DefaultBackend: sandbox.Backend{},
	"docker":       docker.Backend{},
	"kind":         kind.Backend{},
}

// Backends lists the names that Options.Backend takes.
func Backends() []string { return slices.Sorted(maps.Keys(backends)) }

// Options say how labs are made and judged. The zero value works where falter is on the PATH.
type Options struct {
	// Backend is one of Backends. Default: DefaultBackend.
	Backend string
	// Image names the node image. Default: the one that `falter image build` makes.
	Image string
	// Falter is the path of the falter binary, which nodes run. Default: the one on the PATH.
	Falter string
	// Detector is a shell command to judge in place of falter's own detectors. docs/running.md has its contract.
	Detector string
	// Allow lists causes that the host brings with it. They are reported, and not judged.
	Allow []detectors.Cause
	// Keep has Run leave each lab standing, unmended, once it has been judged.
	Keep bool
	// EvidenceDir is where Run keeps the evidence of a scenario that did not pass. Default: the temporary folder.
	EvidenceDir string
	// KeepEvidence has Run keep that of the scenarios that passed too.
	KeepEvidence bool
	// Progress gets a line for each slow step of the set-up.
	Progress io.Writer
}

// Harness makes labs. It is safe for concurrent use.
type Harness struct {
	options Options

	mu       sync.Mutex
	launcher backend.Launcher
}

// New checks the options. It builds nothing.
func New(options Options) (*Harness, error) {
	options.Backend = cmp.Or(options.Backend, DefaultBackend)
	if backends[options.Backend] == nil {
		return nil, spelling.Unknown("backend", options.Backend, Backends())
	}
	if _, err := wait.Scale(); err != nil {
		return nil, err
	}
	var causes []string
	for _, detector := range detectors.All() {
		causes = append(causes, string(detector.Cause))
	}
	for _, cause := range options.Allow {
		if !slices.Contains(causes, string(cause)) {
			return nil, spelling.Unknown("cause", string(cause), causes)
		}
	}
	falter, err := exec.LookPath(cmp.Or(options.Falter, "falter"))
	if err != nil {
		return nil, fmt.Errorf("a lab needs the falter binary: %w", err)
	}
	if options.Falter, err = filepath.Abs(falter); err != nil {
		return nil, err
	}
	if options.Progress == nil {
		options.Progress = io.Discard
	}
	return &Harness{options: options}, nil
}

// Prepare checks that this host can run labs, gets the image ready, and removes abandoned labs.
// The first lab calls it if nobody has.
func (h *Harness) Prepare(ctx context.Context) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.launcher != nil {
		return nil
	}
	launcher, err := backends[h.options.Backend].Prepare(ctx, backend.Options{Image: h.options.Image, Agent: h.options.Falter, Progress: h.options.Progress})
	if err != nil {
		return err
	}
	if _, err := SweepAbandoned(ctx); err != nil {
		fmt.Fprintln(h.options.Progress, "An abandoned lab is left:", err)
	}
	h.launcher = launcher
	return nil
}
