package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"

	"github.com/falterlab/falter/report"
)

// replay judges stored evidence. It needs no lab, and so no privilege.
func (l *life) replay(ctx context.Context) error {
	l.clock.begin(Diagnose)
	found, err := l.diagnoseStored(ctx, l.scenario.Replay.Broken)
	l.keepDiagnosis("", found)
	if err != nil {
		return err
	}
	if err := l.judge(found.Report); err != nil || len(l.scenario.Replay.Mended) == 0 {
		return err
	}
	l.clock.begin(Recover)
	for i := range l.result.Findings {
		l.result.Findings[i].FixedBy = report.ByLifting
	}
	after, err := l.diagnoseStored(ctx, l.scenario.Replay.Mended)
	l.keepDiagnosis("after-fix-", after)
	if err != nil {
		return err
	}
	return l.checkSilent(after.Report)
}

// diagnoseStored gives a separate process copies of the files, under names that tell it nothing.
func (l *life) diagnoseStored(ctx context.Context, files []string) (d diagnosis, err error) {
	dir, err := os.MkdirTemp("", "falter-replay-")
	if err != nil {
		return d, err
	}
	defer os.RemoveAll(dir)
	args := []string{"collect", "--out", "-"}
	for i, file := range files {
		data, err := fs.ReadFile(l.scenario.Folder, path.Clean(file))
		if err != nil {
			return d, err
		}
		args = append(args, fmt.Sprint("evidence", i+1))
		if err := os.WriteFile(filepath.Join(dir, args[len(args)-1]), data, 0o600); err != nil {
			return d, err
		}
	}
	if d.bundle, err = l.falterOnHost(ctx, dir, nil, args...); err != nil {
		return d, err
	}
	if l.options.Detector != "" {
		return runOutsider(ctx, l.options.Detector, d.bundle, nil, "FALTER_LOG="+filepath.Join(dir, "evidence1"))
	}
	answer, err := l.falterOnHost(ctx, dir, d.bundle, "diagnose", "-", "--output", "json")
	if err != nil {
		return d, err
	}
	return d, json.Unmarshal(answer, &d.Report)
}

func (l *life) falterOnHost(ctx context.Context, dir string, stdin []byte, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, l.options.Falter, args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, bytes.NewReader(stdin), &stderr
	stdout, err := cmd.Output()
	if err != nil && cmd.ProcessState.ExitCode() != 1 {
		return nil, fmt.Errorf("falter %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return stdout, nil
}
