package sandbox

import (
	"os"

	"github.com/opencontainers/runtime-spec/specs-go"
	"golang.org/x/sys/unix"

	"github.com/falterlab/falter/harness/nodeimage"
)

// capabilities hold only within the node's user namespace.
var capabilities = []string{
	"CAP_AUDIT_WRITE", "CAP_CHOWN", "CAP_DAC_OVERRIDE", "CAP_DAC_READ_SEARCH", "CAP_FOWNER", "CAP_FSETID",
	"CAP_IPC_LOCK", "CAP_KILL", "CAP_MKNOD", "CAP_NET_ADMIN", "CAP_NET_BIND_SERVICE", "CAP_NET_RAW",
	"CAP_SETFCAP", "CAP_SETGID", "CAP_SETPCAP", "CAP_SETUID", "CAP_SYS_ADMIN", "CAP_SYS_CHROOT",
	"CAP_SYS_NICE", "CAP_SYS_PTRACE", "CAP_SYS_RESOURCE",
}

// hostDevices are the only drivers that nodes get beyond the usual ones: for slow disks and slow links.
var hostDevices = []specs.LinuxDevice{
	{Path: "/dev/fuse", Type: "c", Major: 10, Minor: 229},
	{Path: "/dev/net/tun", Type: "c", Major: 10, Minor: 200},
}

const maxProcesses = 8192

func nodeSpec(hostname, cgroup string) *specs.Spec {
	ids := []specs.LinuxIDMapping{{ContainerID: 0, HostID: firstHostID, Size: idCount}}
	enosys := uint(unix.ENOSYS)
	spec := &specs.Spec{
		Version:  specs.Version,
		Hostname: hostname,
		Root:     &specs.Root{Path: rootDir},
		Process: &specs.Process{
			Args: []string{nodeimage.Init},
			Env:  []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/root", "container=oci"},
			Cwd:  "/",
			Capabilities: &specs.LinuxCapabilities{
				Bounding: capabilities, Effective: capabilities, Permitted: capabilities,
			},
		},
		Mounts: []specs.Mount{
			{Destination: "/proc", Type: "proc", Source: "proc", Options: []string{"nosuid", "noexec", "nodev"}},
			{Destination: "/dev", Type: "tmpfs", Source: "tmpfs", Options: []string{"nosuid", "mode=755", "size=1m"}},
			{Destination: "/dev/pts", Type: "devpts", Source: "devpts", Options: []string{"nosuid", "noexec", "newinstance", "ptmxmode=0666", "mode=0620", "gid=5"}},
			{Destination: "/dev/shm", Type: "tmpfs", Source: "tmpfs", Options: []string{"nosuid", "nodev", "mode=1777", "size=64m"}},
			{Destination: "/sys", Type: "sysfs", Source: "sysfs", Options: []string{"nosuid", "noexec", "nodev", "ro"}},
			{Destination: "/sys/fs/cgroup", Type: "cgroup", Source: "cgroup", Options: []string{"nosuid", "noexec", "nodev"}},
			{Destination: "/run", Type: "tmpfs", Source: "tmpfs", Options: []string{"nosuid", "nodev", "mode=755", "size=512m"}},
		},
		Linux: &specs.Linux{
			UIDMappings: ids,
			GIDMappings: ids,
			Namespaces: []specs.LinuxNamespace{
				{Type: specs.UserNamespace}, {Type: specs.PIDNamespace}, {Type: specs.MountNamespace},
				{Type: specs.NetworkNamespace}, {Type: specs.IPCNamespace}, {Type: specs.UTSNamespace},
				{Type: specs.CgroupNamespace},
			},
			CgroupsPath: "/" + cgroup,
			Resources:   &specs.LinuxResources{Pids: &specs.LinuxPids{Limit: maxProcesses}},
			// Keyrings and the kernel's log belong to no namespace. Programs do without them on ENOSYS.
			Seccomp: &specs.LinuxSeccomp{
				DefaultAction: specs.ActAllow,
				Syscalls: []specs.LinuxSyscall{
					{Names: []string{"add_key", "keyctl", "request_key", "syslog"}, Action: specs.ActErrno, ErrnoRet: &enosys},
				},
			},
		},
	}
	for _, device := range hostDevices {
		spec.Linux.Resources.Devices = append(spec.Linux.Resources.Devices,
			specs.LinuxDeviceCgroup{Allow: true, Type: device.Type, Major: &device.Major, Minor: &device.Minor, Access: "rw"})
		spec.Mounts = append(spec.Mounts,
			specs.Mount{Destination: device.Path, Type: "bind", Source: rootDir + device.Path, Options: []string{"bind"}})
	}
	return spec
}

// makeDevices gives the node device files of its own, since the host's may be closed to its root.
func makeDevices() error {
	if err := os.MkdirAll(rootDir+"/dev/net", 0o755); err != nil {
		return err
	}
	for _, device := range hostDevices {
		number := unix.Mkdev(uint32(device.Major), uint32(device.Minor))
		if err := unix.Mknod(rootDir+device.Path, unix.S_IFCHR|0o600, int(number)); err != nil {
			return &os.PathError{Op: "mknod", Path: device.Path, Err: err}
		}
		if err := os.Chown(rootDir+device.Path, firstHostID, firstHostID); err != nil {
			return err
		}
	}
	return nil
}
