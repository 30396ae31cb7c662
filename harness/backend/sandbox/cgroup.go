package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/falterlab/falter/harness/backend"
	"github.com/falterlab/falter/harness/internal/wait"
)

const cgroupRoot = "/sys/fs/cgroup"

func cgroupName(lab backend.Ref, node string) string { return "falter-" + lab.ID + "-" + node }

// cgroupDirs returns the node's cgroup: one folder on cgroup v2, one for each controller on v1.
func cgroupDirs(name string) []string {
	unified, _ := filepath.Glob(filepath.Join(cgroupRoot, name))
	perController, _ := filepath.Glob(filepath.Join(cgroupRoot, "*", name))
	return append(unified, perController...)
}

// delegateCgroups lets the node's systemd make cgroups below its own, whose limits it cannot change.
func delegateCgroups(name string) error {
	for _, dir := range cgroupDirs(name) {
		for _, file := range []string{".", "cgroup.procs", "cgroup.subtree_control", "cgroup.threads", "tasks"} {
			if err := os.Chown(filepath.Join(dir, file), firstHostID, firstHostID); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

// removeCgroups kills what runs in the node's cgroups, and removes them. It needs none of runc's
// state, which a killed process may have left half written.
func removeCgroups(ctx context.Context, name string) error {
	ctx, cancel := wait.Within(ctx, 30*time.Second)
	defer cancel()
	return wait.Until(ctx, 5*time.Millisecond, func() error {
		var groups []string
		for _, dir := range cgroupDirs(name) {
			_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
				if err == nil && entry.IsDir() {
					groups = append(groups, path)
				}
				return nil
			})
		}
		var busy error
		for _, group := range slices.Backward(groups) {
			if err := unix.Rmdir(group); err != nil && !errors.Is(err, unix.ENOENT) {
				killMembers(group)
				busy = fmt.Errorf("remove cgroup %s: %w", group, err)
			}
		}
		return busy
	})
}

func killMembers(group string) {
	members, _ := os.ReadFile(filepath.Join(group, "cgroup.procs"))
	for member := range strings.FieldsSeq(string(members)) {
		if pid, _ := strconv.Atoi(member); pid > 1 {
			_ = unix.Kill(pid, unix.SIGKILL)
		}
	}
	// On cgroup v1 a frozen process dies only once it is thawed.
	if state, err := os.OpenFile(filepath.Join(group, "freezer.state"), os.O_WRONLY, 0); err == nil {
		_, _ = state.WriteString("THAWED")
		state.Close()
	}
}
