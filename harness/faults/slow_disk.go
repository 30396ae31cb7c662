package faults

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"
)

var _ = register("slowDisk", "Each sync in a folder takes longer.", func() Fault { return &SlowDisk{} })

// SlowDisk puts a folder on a file system that delays fsync and fdatasync.
type SlowDisk struct {
	Node      string   `json:"node" jsonschema:"required,format=node"`
	Path      string   `json:"path" jsonschema:"required" jsonschema_description:"The folder, such as /var/lib/etcd."`
	SyncDelay Duration `json:"syncDelay" jsonschema:"required" jsonschema_description:"Added to each sync, such as 150ms."`
	Shared    bool     `json:"shared" jsonschema_description:"The disk does one sync at a time, and a neighbour keeps it busy: each sync waits for the others'."`
}

const longestSyncDelay = 20 * time.Second

// Validate implements Validator.
func (s SlowDisk) Validate() error {
	if !path.IsAbs(s.Path) || path.Clean(s.Path) == "/" {
		return errors.New("path must be an absolute path below /")
	}
	if s.SyncDelay <= 0 || time.Duration(s.SyncDelay) > longestSyncDelay {
		return fmt.Errorf("syncDelay must be above 0 and at most %s", longestSyncDelay)
	}
	return nil
}

// Driver implements NeedsDriver.
func (SlowDisk) Driver() string { return "fuse" }

// stateDir holds the folder's real files, under disk, and the current delay.
func (s SlowDisk) stateDir() string {
	return "/run/volumes/" + strings.ReplaceAll(path.Clean(s.Path)[1:], "/", "-")
}

// Prepare mounts the file system with no delay. Programs that already hold files in the folder
// are ended, so that their supervisors start them again on it.
func (s SlowDisk) Prepare(ctx context.Context, lab Lab) error {
	return run(ctx, lab.Node(s.Node), `
		[ ! -d "$2" ] || exit 0
		[ -d /run/systemd/system ] && inherit="systemd-run --quiet --scope" || inherit=
		mkdir -p -m 700 "$1" "$2/disk"
		mount --bind "$1" "$2/disk"
		mount --make-private "$2/disk"
		echo 0s >"$2/delay"
		holders=$(find /proc/[0-9]*/fd -lname "$1/*" 2>/dev/null | cut -d/ -f3 | sort -u)
		mkfifo "$2/mounted"
		setsid $inherit falter node slow-fs "$2/disk" "$1" "$2/delay" </dev/null >"$2/mounted" &
		read -r _ <"$2/mounted"
		[ -z "$holders" ] || kill -KILL $holders`, path.Clean(s.Path), s.stateDir())
}

func (s SlowDisk) setDelay(ctx context.Context, lab Lab, delay Duration) error {
	return run(ctx, lab.Node(s.Node), `echo "$2" >"$1/next" && mv "$1/next" "$1/delay"`, s.stateDir(), delay.String())
}

// Inject implements Fault.
func (s SlowDisk) Inject(ctx context.Context, lab Lab) error {
	if err := s.setDelay(ctx, lab, s.SyncDelay); err != nil || !s.Shared {
		return err
	}
	return run(ctx, lab.Node(s.Node), `touch "$2/shared"
		systemd-run --quiet --unit backup sh -c 'for n in $(seq 24); do dd if=/dev/zero of="$0/.backup$n" bs=512 oflag=dsync & done; wait' "$1"`, s.Path, s.stateDir())
}

// Prove times one synced write.
func (s SlowDisk) Prove(ctx context.Context, lab Lab) error {
	return run(ctx, lab.Node(s.Node), `
		start=$(date +%s%N)
		dd if=/dev/zero of="$1/.proof" bs=4k count=1 conv=fdatasync status=none
		took=$(($(date +%s%N) - start))
		rm "$1/.proof"
		[ "$took" -ge "$2" ] || { echo "a sync took only $((took / 1000000)) ms"; exit 1; }`,
		s.Path, strconv.FormatInt(int64(s.SyncDelay), 10))
}

// Lift implements Fault.
func (s SlowDisk) Lift(ctx context.Context, lab Lab) error {
	if s.Shared {
		return run(ctx, lab.Node(s.Node), `systemctl stop backup; rm -f "$1"/.backup* "$2/shared"; echo 0s >"$2/delay"`, s.Path, s.stateDir())
	}
	return s.setDelay(ctx, lab, 0)
}
