package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/falterlab/falter/harness/backend"
)

// A node's users 0 to 65535 are these on the host: the last block that systemd sets aside for containers.
const (
	firstHostID = 0x6FFF0000
	idCount     = 65536
)

// rootDir is where each node's root is mounted, in a mount namespace of its own. On the host it stays empty.
const rootDir = "/run/falter/root"

// nodeDisk bounds what a node can write. It is memory: quick, and gone with the node.
const nodeDisk = "size=2g"

// unpack extracts a layer from inside a user namespace like a node's, which shifts its owners.
func unpack(ctx context.Context, layer, dir string) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	if err := os.Chown(dir, firstHostID, firstHostID); err != nil {
		return err
	}
	target, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer target.Close()
	archive, err := os.Open(layer)
	if err != nil {
		return err
	}
	defer archive.Close()

	ids := []syscall.SysProcIDMap{{ContainerID: 0, HostID: firstHostID, Size: idCount}}
	tar := exec.CommandContext(ctx, "tar", "--extract", "--numeric-owner", "--exclude=./dev/*", "--directory=/proc/self/fd/3")
	tar.Stdin, tar.ExtraFiles, tar.Dir = archive, []*os.File{target}, "/"
	tar.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, UidMappings: ids, GidMappings: ids,
		GidMappingsEnableSetgroups: true, Credential: &syscall.Credential{},
	}
	if output, err := tar.CombinedOutput(); err != nil {
		return fmt.Errorf("unpack %s: %w: %.500s", layer, err, output)
	}
	return nil
}

// makeRootDir lets a node's root, which is a stranger on the host, pass through to rootDir.
func makeRootDir() error {
	if err := os.MkdirAll(rootDir, 0o700); err != nil {
		return err
	}
	return os.Chmod(filepath.Dir(rootDir), 0o711)
}

// mountRoot moves the calling thread to a new mount namespace, and mounts a fresh node's root there.
func (l *launcher) mountRoot() error {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return fmt.Errorf("make a mount namespace: %w", err)
	}
	unix.Umask(0o022) // the thread's own, since the unshare
	if err := mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	if err := mount("tmpfs", rootDir, "tmpfs", 0, nodeDisk); err != nil {
		return err
	}
	// Links give the layers names that are short and free of the option string's separators.
	var lower []string
	for i, layer := range slices.Backward(l.layers) {
		lower = append(lower, fmt.Sprintf("%s/layer%d", rootDir, i))
		if err := os.Symlink(layer, lower[len(lower)-1]); err != nil {
			return err
		}
	}
	upper, work := rootDir+"/upper", rootDir+"/work"
	for _, dir := range []string{upper, work} {
		if err := os.Mkdir(dir, 0o755); err != nil {
			return err
		}
	}
	if err := os.Chown(upper, firstHostID, firstHostID); err != nil {
		return err
	}
	options := fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s", strings.Join(lower, ":"), upper, work)
	if err := mount("overlay", rootDir, "overlay", 0, options); err != nil {
		return err
	}
	return bindReadOnly(l.agent, backend.AgentPath)
}

// bindReadOnly shows a file of the host inside the node. The kernel locks the mount when the
// node's user namespace inherits it.
func bindReadOnly(source, path string) error {
	target := filepath.Join(rootDir, path)
	if err := os.WriteFile(target, nil, 0o600); err != nil {
		return err
	}
	if err := mount(source, target, "", unix.MS_BIND, ""); err != nil {
		return err
	}
	return mount("", target, "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY, "")
}

func mount(source, target, kind string, flags uintptr, options string) error {
	if err := unix.Mount(source, target, kind, flags, options); err != nil {
		return fmt.Errorf("mount %s on %s: %w", source, target, err)
	}
	return nil
}
