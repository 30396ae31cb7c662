package nodeimage

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
)

const (
	debianSuite   = "bookworm"
	debianKeyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
)

// packages are installed from debianSuite, whose upstream versions are frozen. apt verifies
// each against Debian's signature.
var packages = []string{
	"systemd", "systemd-sysv", "dbus",
	"containerd", "runc", "containernetworking-plugins", "conntrack", "ethtool", "socat", "kmod",
	"openssh-server", "openssh-client", "cloud-init", "sudo",
	"bash", "coreutils", "curl", "ca-certificates", "openssl", "procps", "psmisc", "less", "mount",
	"iproute2", "iptables", "nftables", "iputils-ping", "iputils-arping", "netbase",
	"docker-registry", "dnsmasq-base", "tinyproxy-bin", // services that scenarios start
	"busybox-static", "catatonit", // the contents of the pods' images
}

// tidySystem runs in the new root. A template carries no identity, and enables only what a node needs.
const tidySystem = `mkdir -p /opt/cni && mv /usr/lib/cni /opt/cni/bin
rm -f /etc/ssh/ssh_host_* /etc/hostname /etc/resolv.conf /var/lib/dbus/machine-id
: >/etc/machine-id
systemctl disable docker-registry.service
ldconfig && systemd-sysusers && touch /etc/.updated /var/.updated`

func mmdebstrapArgs() []string {
	return []string{
		"--variant=apt", "--format=tar",
		"--architectures=" + runtime.GOARCH,
		"--keyring=" + debianKeyring,
		"--include=" + strings.Join(packages, ","),
		"--dpkgopt=force-unsafe-io",
		"--dpkgopt=path-exclude=/usr/share/man/*",
		"--dpkgopt=path-exclude=/usr/share/locale/*/*",
		"--dpkgopt=path-exclude=/usr/share/doc/*",
		"--dpkgopt=path-include=/usr/share/doc/*/copyright",
		`--customize-hook=chroot "$1" sh -ec '` + tidySystem + `'`,
		debianSuite,
	}
}

func (c Cache) systemLayer(ctx context.Context) (Layer, error) {
	args := mmdebstrapArgs()
	return c.ensureLayer(ctx, "system-"+hashOf(args...), func(draft string) error {
		if _, err := exec.LookPath("mmdebstrap"); err != nil {
			return errors.New("mmdebstrap is missing: apt-get install mmdebstrap debian-archive-keyring")
		}
		if _, err := os.Stat(debianKeyring); err != nil {
			return errors.New("the keys that sign Debian's packages are missing: apt-get install debian-archive-keyring")
		}
		c.say("building the Debian %s system (a minute or two, once)", debianSuite)
		return writeFile(draft, func(w io.Writer) error { return c.mmdebstrap(ctx, append(args, "-"), w) })
	})
}
