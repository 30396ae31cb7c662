// Package sandbox runs a lab's machines with runc and no daemon.
//
// Each node has a user namespace of its own, so that its root has no say over the shared
// kernel. Its files, its links and the lab's bridge exist only in namespaces that end with the
// nodes: on the host a lab is a few processes, their cgroups and its state folder.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/falterlab/falter/harness/backend"
	"github.com/falterlab/falter/harness/nodeimage"
)

// Backend is the sandbox backend.
type Backend struct{}

// launcher starts nodes from an unpacked image.
type launcher struct {
	image nodeimage.Image
	// layers are the image's folders, lowest first.
	layers []string
	agent  string
}

// Prepare implements backend.Backend.
func (Backend) Prepare(ctx context.Context, options backend.Options) (backend.Launcher, error) {
	if err := checkHost(); err != nil {
		return nil, err
	}
	image, err := nodeimage.Find(ctx, options.Image, options.Progress)
	if err != nil {
		return nil, err
	}
	layers := make([]string, len(image.Layers))
	group, ctx := errgroup.WithContext(ctx)
	for i, layer := range image.Layers {
		group.Go(func() (err error) {
			layers[i], err = layer.Unpacked(ctx, func(dir string) error { return unpack(ctx, layer.Path, dir) })
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return &launcher{image: image, layers: layers, agent: options.Agent}, nil
}

func (l *launcher) Image() backend.Image {
	return backend.Image{ID: l.image.ID(), Kubernetes: l.image.Kubernetes}
}

// Exec implements backend.Backend.
func (Backend) Exec(ctx context.Context, lab backend.Ref, node string, cmd backend.Command) error {
	return cmd.RunAs(runc(ctx, lab, execArgs(node, cmd)...))
}

func execArgs(node string, cmd backend.Command) []string {
	args := []string{"exec"}
	if cmd.Terminal {
		args = append(args, "--tty", "--env", "TERM="+os.Getenv("TERM"))
	}
	return append(append(args, node), cmd.Args...)
}

// Destroy implements backend.Backend.
func (Backend) Destroy(ctx context.Context, lab backend.Ref) error {
	nodes, err := os.ReadDir(bundlesDir(lab))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var group errgroup.Group
	for _, node := range nodes {
		group.Go(func() error {
			if err := removeCgroups(ctx, cgroupName(lab, node.Name())); err != nil {
				return fmt.Errorf("stop %s: %w", node.Name(), err)
			}
			return nil
		})
	}
	return group.Wait()
}

// runc is in a process group of its own, so that Ctrl-C reaches only falter, which then tears down in order.
func runc(ctx context.Context, lab backend.Ref, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "runc", runcArgs(lab, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")} // NOTIFY_SOCKET and LISTEN_FDS would be passed into the node
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

func runcArgs(lab backend.Ref, args ...string) []string {
	return append([]string{"--root", filepath.Join(lab.Dir, "runc")}, args...)
}

func bundlesDir(lab backend.Ref) string { return filepath.Join(lab.Dir, "nodes") }
