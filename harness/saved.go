package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/falterlab/falter/harness/backend"
	"github.com/falterlab/falter/harness/faults"
	"github.com/falterlab/falter/harness/nodeimage"
	"github.com/falterlab/falter/harness/provision"
	"github.com/falterlab/falter/scenarios"
)

// savedState is a server's certificates and etcd data after the first phase of provisioning. Labs
// share it through the user's cache. Its keys open only labs, which nothing outside can reach.
type savedState struct {
	Made  time.Time
	Token string
	Files []byte
}

// stateLife is far below that of the certificates.
const stateLife = 7 * 24 * time.Hour

func (l *Lab) server() backend.Node {
	return l.Node(l.plan.Nodes[slices.IndexFunc(l.plan.Nodes, func(n provision.Node) bool { return n.Has(provision.Etcd) })].Name)
}

// restoreState spares the server the first phase, if no fault comes before that and a lab has done it already.
func (l *Lab) restoreState(ctx context.Context, s *scenarios.Scenario) error {
	key := l.plan.StateKey()
	if key == "" || l.image.ID == "" || l.bare || len(faultsAt(s, scenarios.BeforeBoot))+len(faultsAt(s, scenarios.BeforeInit)) > 0 {
		return nil
	}
	cache, err := nodeimage.UserCache(nil)
	if err != nil {
		return err
	}
	name := l.image.ID + "-" + key
	var state savedState
	data, _ := os.ReadFile(cache.StatePath(name)) // state that is missing or damaged is made again
	if json.Unmarshal(data, &state) != nil || time.Since(state.Made).Abs() > stateLife || state.Made.After(l.plan.Started.Add(-time.Second)) {
		prepared := slices.ContainsFunc(s.Faults, func(f scenarios.Fault) bool { _, ok := f.Fault.(faults.Preparer); return ok })
		if !prepared {
			l.unsaved = name
		}
		return nil
	}
	if _, err := l.server().RunWithInput(ctx, bytes.NewReader(state.Files), l.plan.RestoreScript()); err != nil {
		if ctx.Err() == nil {
			os.Remove(cache.StatePath(name))
		}
		return fmt.Errorf("restore the saved state, which the next run makes again: %w", err)
	}
	l.plan.Token, l.plan.Restored, l.plan.Eager = state.Token, true, len(faultsAt(s, scenarios.BeforeJoin)) == 0
	return nil
}

// saveState saves the server's state if that is due. Where it cannot, the next lab only starts more slowly.
func (l *Lab) saveState(ctx context.Context) {
	name := l.unsaved
	if l.unsaved = ""; name == "" || l.failure != nil {
		return
	}
	var files bytes.Buffer
	if l.server().Exec(ctx, backend.Command{Args: []string{"sh", "-ec", provision.SaveScript}, Stdout: &files}) != nil {
		return
	}
	if cache, err := nodeimage.UserCache(nil); err == nil {
		_ = cache.SaveState(ctx, name, savedState{Made: time.Now(), Token: l.plan.Token, Files: files.Bytes()})
	}
}
