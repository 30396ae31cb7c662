package provision

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/falterlab/falter/harness/internal/wait"
)

// markers record on a node what an earlier attempt got done.
const markers = "/var/lib/provision"

var initPhases = []string{
	"preflight", "certs", "kubeconfig", "etcd", "control-plane", "kubelet-start", "wait-control-plane",
	"upload-config", "upload-certs", "mark-control-plane", "bootstrap-token", "kubelet-finalize", "addon", "show-join-command",
}

// kubeadmInit returns the command that runs only the given phases, in one process.
func kubeadmInit(phases ...string) string {
	skipped := slices.DeleteFunc(slices.Clone(initPhases), func(phase string) bool { return slices.Contains(phases, phase) })
	return fmt.Sprintf("kubeadm init --config %s --skip-token-print --skip-phases %s\n", kubeadmConfigPath, strings.Join(skipped, ","))
}

// configureServers checks each server and gives it certificates and manifests. The first makes
// the certificate authorities, and the others get copies.
func (p *provisioner) configureServers(ctx context.Context) error {
	if err := p.awaitRoles(ctx); err != nil {
		return err
	}
	servers := p.where(Node.isServer)
	if err := p.configureServer(ctx, servers[0], ""); err != nil || len(servers) == 1 {
		return err
	}
	authorities, err := p.output(ctx, servers[0], "kubeadm init phase certs all --config "+kubeadmConfigPath+" >/dev/null && cd /etc/kubernetes && tar c pki/ca.* pki/sa.* pki/front-proxy-ca.* pki/etcd/ca.* | base64 -w0")
	if err != nil {
		return err
	}
	return onEach(servers[1:], func(node Node) error {
		return p.configureServer(ctx, node, "echo "+authorities+" | base64 -d | tar x -C /etc/kubernetes\n")
	})
}

func (p *provisioner) configureServer(ctx context.Context, node Node, copyAuthorities string) error {
	script := writeFile(kubeadmConfigPath, p.initConfig(node)) +
		"[ ! -e " + markers + "/configured ] || exit 0\n" +
		"systemctl enable --quiet --no-reload kubelet\nmkdir -p " + markers + " " + patchesDir + "\n" +
		copyAuthorities + p.podNetwork(node)
	if p.Layout == StaticPods {
		script += staticPodPatches(node) + kubeadmInit("preflight") + "touch " + markers + "/configured"
	} else {
		script += kubeadmInit("preflight", "certs", "kubeconfig", "etcd", "control-plane") +
			"mv /etc/kubernetes/manifests/*.yaml " + markers + " && touch " + markers + "/configured"
		if !node.Has(ControlPlane) {
			script += "\nsed -i 's,server: .*,server: https://" + p.endpoint() + ",' /etc/kubernetes/*.conf" // kubeadm expects an API server beside each etcd
		}
	}
	if _, err := p.run(ctx, node, script); err != nil {
		return fmt.Errorf("kubeadm init failed: %w", err)
	}
	return nil
}

// startServers starts etcd and the API servers, and waits until the first of those is ready.
func (p *provisioner) startServers(ctx context.Context) error {
	if err := onEach(p.where(Node.isServer), func(node Node) error { return p.installUnits(ctx, node) }); err != nil {
		return err
	}
	first := p.with(ControlPlane)[0]
	if err := p.saveKubeconfig(ctx, first); err != nil {
		return err
	}
	return onEach(p.with(ControlPlane), func(node Node) error { return p.awaitAPIServer(ctx, node) })
}

func (p *provisioner) awaitAPIServer(ctx context.Context, node Node) error {
	api, err := p.apiOn(ctx, node)
	if err != nil {
		return err
	}
	p.infof("Waiting for the API server on %s...", node.Name)
	nextCrashCheck := time.Now().Add(time.Second)
	err = within(ctx, p.limit(ForAPIServer), func(ctx context.Context) error {
		_, err := api.Raw(ctx, "/readyz?timeout=2s")
		if err != nil && p.Impatient && time.Now().After(nextCrashCheck) {
			nextCrashCheck = time.Now().Add(time.Second)
			if crash := p.crashedUnit(context.WithoutCancel(ctx), node); crash != nil {
				return wait.Final(crash)
			}
		}
		return err
	})
	if err != nil {
		_, logErr := p.run(ctx, node, "for unit in etcd kube-apiserver; do journalctl --quiet -u $unit -n 12 -o cat; done")
		return errors.Join(fmt.Errorf("timed out waiting for the API server on %s to be healthy: %w", node.Name, err), logErr)
	}
	p.infof("The API server on %s is healthy", node.Name)
	return nil
}

// bootstrapCluster starts the rest of each server, and makes the cluster ready for joins.
// These programs back off for seconds if they start before the API server is ready.
func (p *provisioner) bootstrapCluster(ctx context.Context) error {
	first := p.with(ControlPlane)[0]
	var group errgroup.Group
	for _, node := range p.where(Node.isServer) {
		group.Go(func() error {
			script := kubeadmInit("kubelet-start", "mark-control-plane")
			if node.Name == first.Name {
				script = kubeadmInit("upload-config", "bootstrap-token", "kubelet-start", "mark-control-plane")
			}
			if node.Has(ControlPlane) {
				script = "systemctl start kube-controller-manager kube-scheduler\n" + script
			}
			_, err := p.run(ctx, node, script)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("kubeadm init failed: %w", err)
	}
	return nil
}

// awaitSignedToken spares joining nodes kubeadm's five seconds between attempts.
func (p *provisioner) awaitSignedToken(ctx context.Context) error {
	api, err := p.api(ctx)
	if err != nil {
		return err
	}
	id, _, _ := strings.Cut(p.Token, ".")
	return within(ctx, wait.Scaled(patience), func(ctx context.Context) error {
		var info corev1.ConfigMap
		if err := api.Get(ctx, "/api/v1/namespaces/kube-public/configmaps/cluster-info", &info); err != nil {
			return err
		}
		if info.Data["jws-kubeconfig-"+id] == "" {
			return errors.New("the controller manager has not signed the cluster-info ConfigMap")
		}
		return nil
	})
}
