package harness

import (
	"context"
	"errors"
	"regexp"
	"time"

	"github.com/falterlab/falter/harness/backend"
	"github.com/falterlab/falter/harness/internal/wait"
	"github.com/falterlab/falter/harness/provision"
)

// ProvisionLog returns what the provisioner has printed.
func (l *Lab) ProvisionLog(ctx context.Context) (string, error) {
	return l.operator().Run(ctx, `cat "$1"`, provision.LogPath)
}

// logsOf returns a node's journal and the logs of its pods.
func logsOf(ctx context.Context, node backend.Node) (string, error) {
	return node.Run(ctx, `journalctl --quiet --no-pager --output short-iso-precise; tail --verbose --lines 2000 /var/log/pods/*/*/*.log 2>/dev/null || true`)
}

// awaitLog waits until the provisioner or a node has logged a pattern.
func (l *Lab) awaitLog(ctx context.Context, pattern string) error {
	wanted, err := regexp.Compile(pattern)
	if err != nil || pattern == "" {
		return err
	}
	if log, err := l.ProvisionLog(ctx); err != nil || wanted.MatchString(log) {
		return err
	}
	ctx, cancel := wait.Within(ctx, 20*time.Second)
	defer cancel()
	return wait.Until(ctx, 300*time.Millisecond, func() error {
		for _, node := range l.Nodes() {
			if log, _ := logsOf(ctx, node); wanted.MatchString(log) {
				return nil
			}
		}
		return errors.Join(failf("no log shows %q", pattern), l.failure)
	})
}
