package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"syscall"

	"github.com/falterlab/falter/harness/internal/registry"
)

// Down removes the lab and everything in it. It finishes even when ctx has ended.
func (l *Lab) Down(ctx context.Context) error {
	if err := l.entry.Hold(); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer l.release()
	if l.record.ID != "" {
		if err := backends[l.record.Backend].Destroy(context.WithoutCancel(ctx), l.ref()); err != nil {
			return fmt.Errorf("remove lab %s: %w", l.Name(), err)
		}
	}
	return l.entry.Remove()
}

// Keep leaves the lab standing after this process has ended. Other labs are then removed.
func (l *Lab) Keep() error {
	defer l.release()
	return l.entry.Keep()
}

func (l *Lab) release() {
	if l.site != nil {
		l.site.Close()
		l.site = nil
	}
	l.entry.Release()
	if l.watchdog != nil {
		l.watchdog.dismiss()
		l.watchdog = nil
	}
}

// SweepAbandoned removes the labs whose process died, and returns their names.
func SweepAbandoned(ctx context.Context) ([]string, error) { return sweep(ctx, false) }

// SweepAll removes the labs that were kept too. It leaves those that a live process is using.
func SweepAll(ctx context.Context) ([]string, error) { return sweep(ctx, true) }

func sweep(ctx context.Context, keptToo bool) (removed []string, problems error) {
	entries, problems := registry.List()
	for _, entry := range entries {
		if entry.Kept() && !keptToo {
			continue
		}
		err := entry.Hold()
		if errors.Is(err, registry.ErrInUse) || errors.Is(err, fs.ErrNotExist) {
			continue
		}
		// Only now that it is held are its record and its mark final.
		if err == nil && (keptToo || !entry.Kept()) {
			var lab *Lab
			if lab, err = open(entry); err == nil {
				err = lab.Down(ctx)
			}
			if err == nil {
				removed = append(removed, entry.Name)
			}
		}
		entry.Release()
		problems = errors.Join(problems, err)
	}
	return removed, problems
}

// watchdog is a process that sweeps when this one dies with a lab standing, as after SIGKILL.
type watchdog struct {
	process *exec.Cmd
	leash   io.WriteCloser
}

func startWatchdog(falter string) (*watchdog, error) {
	process := exec.Command("/bin/sh", "-c", `read -r _ || exec "$0" down --abandoned`, falter)
	process.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	leash, err := process.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &watchdog{process, leash}, process.Start()
}

func (w *watchdog) dismiss() {
	_, _ = io.WriteString(w.leash, "\n") // one that is gone needs no telling
	_ = w.process.Wait()
}
