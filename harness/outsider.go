package harness

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/falterlab/falter/harness/faults"
	"github.com/falterlab/falter/harness/internal/wait"
	"github.com/falterlab/falter/harness/provision"
	"github.com/falterlab/falter/internal/redact"
	"github.com/falterlab/falter/report"
	"github.com/falterlab/falter/scenarios"
)

const (
	outsiderDeadline = time.Minute
	maxAnswer        = 16 << 20
)

// forOutsider asks of another tool only the causes: its wording is its own, and its commands are not run.
func forOutsider(s *scenarios.Scenario) *scenarios.Scenario {
	relaxed := *s
	relaxed.Expect.Findings = slices.Clone(s.Expect.Findings)
	for i := range relaxed.Expect.Findings {
		relaxed.Expect.Findings[i].Says, relaxed.Expect.Findings[i].FixedBy = "", report.ByLifting
	}
	return &relaxed
}

func (l *Lab) askOutsider(ctx context.Context, bundle []byte) (diagnosis, error) {
	var log []byte
	if slices.Contains(l.record.Sources, provision.LogPath) {
		text, _ := l.ProvisionLog(ctx) // there may be none yet
		log = []byte(text)
	}
	var hosts []string
	for i, arg := range l.record.Sources {
		if arg == "--ssh" {
			hosts = append(hosts, l.record.Sources[i+1])
		}
	}
	return runOutsider(ctx, l.detector, bundle, log, "FALTER_HOSTS="+strings.Join(hosts, " "), "FALTER_SOURCES="+strings.Join(l.presentSources(ctx), " "),
		"FALTER_OPERATOR="+shellescape.QuoteCommand([]string{l.falterPath, "shell", l.Name(), faults.Operator, "--"}))
}

// runOutsider runs another tool on this machine. Whatever goes wrong with it fails the scenario.
func runOutsider(ctx context.Context, command string, bundle, log []byte, environment ...string) (diagnosis, error) {
	d := diagnosis{bundle: bundle}
	dir, err := os.MkdirTemp("", "falter-detector-")
	if err != nil {
		return d, err
	}
	defer os.RemoveAll(dir)
	bundlePath, logPath := filepath.Join(dir, "bundle.tar.gz"), filepath.Join(dir, "provision.log")
	if err := errors.Join(os.WriteFile(bundlePath, bundle, 0o600), os.WriteFile(logPath, log, 0o600)); err != nil {
		return d, err
	}
	limited, cancel := wait.Within(ctx, outsiderDeadline)
	defer cancel()
	stdout, stderr := &boundedBuffer{overflow: cancel}, &boundedBuffer{overflow: cancel}
	cmd := exec.CommandContext(limited, "sh", "-c", command)
	cmd.Env = slices.Concat(os.Environ(), []string{"FALTER_BUNDLE=" + bundlePath, "FALTER_LOG=" + logPath}, environment)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay, cmd.SysProcAttr = stdout, stderr, time.Second, &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	err = cmd.Run()
	complaint := strings.TrimSpace(redact.All(string(stderr.data[max(0, len(stderr.data)-1000):])))
	switch {
	case ctx.Err() != nil:
		return d, ctx.Err()
	case len(stdout.data)+len(stderr.data) > maxAnswer:
		return d, failf("the detector printed more than %d MiB", maxAnswer>>20)
	case limited.Err() != nil:
		return d, failf("the detector hung: %w", context.Cause(limited))
	case err != nil && !errors.Is(err, exec.ErrWaitDelay) && (cmd.ProcessState.ExitCode() != 1 || len(stdout.data) == 0):
		return d, failf("the detector crashed: %w: %s", err, complaint)
	}
	if err := json.Unmarshal(stdout.data, &d.Report); err != nil {
		return d, failf("the detector printed bad JSON: %w", err)
	}
	if d.Findings == nil {
		return d, failf(`the detector printed bad JSON: it has no "findings" list`)
	}
	d.Report = redact.All(d.Report)
	return d, nil
}

// boundedBuffer calls overflow once it holds more than maxAnswer.
type boundedBuffer struct {
	data     []byte
	overflow func()
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if len(b.data) > maxAnswer {
		b.overflow()
	} else {
		b.data = append(b.data, p...)
	}
	return len(p), nil
}
