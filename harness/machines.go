package harness

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/falterlab/falter/harness/backend"
	"github.com/falterlab/falter/harness/faults"
	"github.com/falterlab/falter/harness/internal/wait"
	"github.com/falterlab/falter/harness/nodeimage"
	"github.com/falterlab/falter/harness/provision"
)

// launch adds machines to the lab, each with its name and keys. They have not booted yet.
func (l *Lab) launch(ctx context.Context, names ...string) ([]backend.Node, error) {
	addresses, err := l.site.Launch(ctx, names...)
	if err != nil {
		return nil, err
	}
	err = l.update(func(r *record) {
		for i, name := range names {
			r.Machines = append(r.Machines, machine{name, addresses[i]})
		}
	})
	if err != nil {
		return nil, err
	}
	nodes := make([]backend.Node, len(names))
	for i, name := range names {
		nodes[i] = l.Node(name)
	}
	return nodes, onEach(nodes, func(node backend.Node) error { return node.WriteFiles(ctx, l.identity(node)...) })
}

// identity returns the files that make a copy of the image into one machine.
func (l *Lab) identity(node backend.Node) []backend.File {
	var hosts strings.Builder
	hosts.WriteString("127.0.0.1 localhost\n::1 localhost\n")
	for _, other := range l.Nodes() {
		fmt.Fprintln(&hosts, other.Address, other.Name)
	}
	files := []backend.File{
		{Path: "/etc/hostname", Mode: 0o644, Data: []byte(node.Name + "\n")},
		{Path: "/etc/hosts", Mode: 0o644, Data: []byte(hosts.String())},
		{Path: "/etc/resolv.conf", Mode: 0o644},
	}
	if node.Name == faults.Operator {
		return append(files,
			backend.File{Path: provision.IdentityPath, Mode: 0o600, Data: l.keys.operator.private},
			backend.File{Path: provision.IdentityPath + ".pub", Mode: 0o644, Data: l.keys.operator.public},
			backend.File{Path: provision.KnownHostsPath, Mode: 0o644, Data: append([]byte("* "), l.keys.host.public...)},
			// systemd takes an empty unit as masked. A workstation runs neither.
			backend.File{Path: "/etc/systemd/system/containerd.service", Mode: 0o644},
			backend.File{Path: "/etc/systemd/system/ssh.service", Mode: 0o644},
		)
	}
	return append(files,
		backend.File{Path: "/etc/ssh/ssh_host_ed25519_key", Mode: 0o600, Data: l.keys.host.private},
		backend.File{Path: "/etc/ssh/ssh_host_ed25519_key.pub", Mode: 0o644, Data: l.keys.host.public},
		backend.File{Path: "/root/.ssh/authorized_keys", Mode: 0o600, Data: l.keys.operator.public},
	)
}

// bootScript ends when systemd has no job left. Units that failed are a scenario's own business.
const bootScript = `echo >` + nodeimage.BootGate + `
until [ -S /run/systemd/private ]; do sleep 0.02; done
until systemctl is-system-running --wait | grep -qx -e running -e degraded; do sleep 0.02; done`

// boot starts systemd in machines that were launched.
func boot(ctx context.Context, nodes []backend.Node) error {
	ctx, cancel := wait.Within(ctx, 90*time.Second)
	defer cancel()
	return onEach(nodes, func(node backend.Node) error {
		if _, err := node.Run(ctx, bootScript); err != nil {
			return fmt.Errorf("boot: %w", err)
		}
		return nil
	})
}

// onEach works on all the nodes at once.
func onEach(nodes []backend.Node, work func(backend.Node) error) error {
	var group errgroup.Group
	for _, node := range nodes {
		group.Go(func() error { return work(node) })
	}
	return group.Wait()
}

// cloudInitUser is whom cloud-init creates, and the provisioner logs in as.
const cloudInitUser = "docker"

// seedWorkers makes the workers clones of a template: cloud-init has to give each its name, and the provisioner its user.
func (l *Lab) seedWorkers(ctx context.Context) error {
	const seed = "/var/lib/cloud/seed/nocloud/"
	userData := fmt.Sprintf("#cloud-config\nusers:\n  - {name: %s, sudo: 'ALL=(ALL) NOPASSWD:ALL', ssh_authorized_keys: [%s]}\ndisable_root: false\n",
		cloudInitUser, bytes.TrimSpace(l.keys.operator.public))
	for i, node := range l.plan.Nodes {
		if node.Has(provision.Etcd) || node.Has(provision.ControlPlane) {
			continue
		}
		l.plan.Nodes[i].User = cloudInitUser
		err := l.Node(node.Name).WriteFiles(ctx,
			backend.File{Path: "/etc/hostname", Mode: 0o644, Data: []byte("debian\n")},
			backend.File{Path: seed + "user-data", Mode: 0o600, Data: []byte(userData)},
			backend.File{Path: seed + "meta-data", Mode: 0o600, Data: fmt.Appendf(nil, "instance-id: %s\nlocal-hostname: %[1]s\n", node.Name)})
		if err != nil {
			return err
		}
	}
	return nil
}
