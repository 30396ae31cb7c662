package provision

import (
	"context"
	"crypto/sha256"
	"fmt"
)

// savedFiles are what the first phase leaves on a server, besides etcd's data.
const savedFiles = "etc/kubernetes var/lib/provision var/lib/kubelet/config.yaml var/lib/kubelet/*.env var/lib/kubelet/*-config.yaml var/lib/kubelet/pki " +
	"etc/systemd/system/etcd.service etc/systemd/system/kube-*.service"

// SaveScript prints the state of a server, after the first phase, as a tar.gz.
const SaveScript = `cd /etc/kubernetes/pki/etcd
etcdctl --cacert ca.crt --cert healthcheck-client.crt --key healthcheck-client.key snapshot save /run/etcd.db >&2
trap 'rm /run/etcd.db' EXIT
cd / && tar --create --gzip --ignore-failed-read run/etcd.db ` + savedFiles

// RestoreScript reads that state into a server that has not booted, so that etcd and the API server start with it.
func (p Plan) RestoreScript() string {
	server := p.with(Etcd)[0]
	return fmt.Sprintf(`tar --extract --gzip --touch --directory /
etcdutl snapshot restore /run/etcd.db --data-dir /var/lib/etcd --name %[1]s --initial-cluster %[1]s=%[2]s --initial-advertise-peer-urls %[2]s
rm /run/etcd.db
ln -s ../etcd.service ../kube-apiserver.service /etc/systemd/system/multi-user.target.wants/`,
		server.Name, "https://"+server.Address.String()+":2380")
}

// StateKey is the same for plans whose first phase leaves the same state, but for keys and token.
// It is empty where state cannot be saved: that takes a single server, run as units.
func (p Plan) StateKey() string {
	servers := p.where(Node.isServer)
	if p.Layout == StaticPods || len(servers) != 1 || !servers[0].Has(Etcd) || !servers[0].Has(ControlPlane) {
		return ""
	}
	p.Token, p.Impatient = "", false
	return fmt.Sprintf("%x", sha256.Sum256([]byte(p.initConfig(servers[0])+unitTemplate+SaveScript)))[:16]
}

// resumeServer starts the rest of a server that has booted from saved state.
func (p *provisioner) resumeServer(ctx context.Context) error {
	server := p.with(ControlPlane)[0]
	p.infof("Starting %s from its saved certificates and etcd data", server.Name)
	if _, err := p.run(ctx, server, p.podNetwork(server)); err != nil {
		return err
	}
	if err := p.saveKubeconfig(ctx, server); err != nil {
		return err
	}
	api, err := p.api(ctx)
	if err != nil {
		return err
	}
	// These two checks wait a second, and then find that what they would create is there.
	const serving = "/readyz?exclude=poststarthook/rbac/bootstrap-roles&exclude=poststarthook/scheduling/bootstrap-system-priority-classes"
	err = within(ctx, p.limit(ForAPIServer), func(ctx context.Context) error {
		_, err := api.Raw(ctx, serving)
		return err
	})
	if err != nil {
		return fmt.Errorf("timed out waiting for the API server on %s to be healthy: %w", server.Name, err)
	}
	const rest = "kube-controller-manager kubelet kube-scheduler"
	if _, err := p.run(ctx, server, "systemctl enable --quiet --no-reload --now "+rest); err != nil || p.Eager {
		return err
	}
	if err := p.awaitAPIServer(ctx, server); err != nil {
		return err
	}
	return p.awaitReady(ctx, []Node{server}, p.limit(ForAPIServer))
}
