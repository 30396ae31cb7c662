package nodeimage

import (
	"archive/tar"
	"bytes"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"strings"
)

// Init is a node's first process. It fakes what the shared kernel must not be asked for, and
// starts systemd once a line is written to BootGate.
const (
	Init     = "/usr/local/sbin/node-init"
	BootGate = "/run/boot-gate"
)

//go:embed rootfs
var rootfs embed.FS

// maskedUnits would reach for the host's kernel or devices, or only cost time.
var maskedUnits = []string{
	"console-getty.service", "getty.target", "getty-static.service", "systemd-logind.service",
	"systemd-sysctl.service", "systemd-modules-load.service", "modprobe@.service", "kmod-static-nodes.service",
	"systemd-binfmt.service", "proc-sys-fs-binfmt_misc.automount", "systemd-timesyncd.service",
	"systemd-udevd.service", "systemd-udev-trigger.service", "systemd-remount-fs.service",
	"systemd-journald-audit.socket", "systemd-random-seed.service", "systemd-pstore.service",
	"sys-kernel-config.mount", "sys-kernel-debug.mount", "sys-kernel-tracing.mount",
	"sys-fs-fuse-connections.mount", "dev-hugepages.mount",
	"ldconfig.service", "systemd-sysusers.service", "systemd-journal-catalog-update.service",
	"systemd-firstboot.service", "systemd-update-utmp.service", "systemd-update-utmp-runlevel.service",
	"e2scrub_reap.service", "e2scrub_all.timer", "fstrim.timer", "dpkg-db-backup.timer",
	"apt-daily.timer", "apt-daily-upgrade.timer",
}

// setupLayer is the files under rootfs/, the masks, and the images that pods run.
func (c Cache) setupLayer(ctx context.Context, system Layer, kubernetes string) (Layer, error) {
	var files bytes.Buffer
	if err := fillTar(&files, addConfiguration); err != nil {
		return Layer{}, err
	}
	images := podImages(kubernetes)
	key := "setup-" + hashOf(system.Key, kubernetes, files.String(), fmt.Sprint(images))
	return c.ensureLayer(ctx, key, func(draft string) error {
		archive, err := imageArchive(system, images)
		if err != nil {
			return err
		}
		return writeTar(draft, func(w *tar.Writer) error {
			if err := addConfiguration(w); err != nil {
				return err
			}
			return addFile(w, "usr/local/pod-images.tar", 0o644, archive)
		})
	})
}

func addConfiguration(w *tar.Writer) error {
	err := fs.WalkDir(rootfs, "rootfs", func(path string, entry fs.DirEntry, err error) error {
		name, below := strings.CutPrefix(path, "rootfs/")
		if err != nil || !below {
			return err
		}
		if entry.IsDir() {
			return addDirs(w, name)
		}
		data, err := rootfs.ReadFile(path)
		if err != nil {
			return err
		}
		if bytes.HasPrefix(data, []byte("#!")) {
			return addFile(w, name, 0o755, data)
		}
		return addFile(w, name, 0o644, data)
	})
	if err != nil {
		return err
	}
	for _, unit := range maskedUnits {
		if err := addSymlink(w, "etc/systemd/system/"+unit, "/dev/null"); err != nil {
			return err
		}
	}
	return nil
}
