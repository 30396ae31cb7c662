package provision

import (
	"context"
	"os"
	"path/filepath"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/falterlab/falter/internal/kubeapi"
)

func (p *provisioner) saveKubeconfig(ctx context.Context, server Node) error {
	kubeconfig, err := p.output(ctx, server, "cat /etc/kubernetes/super-admin.conf")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(KubeconfigPath), 0o700); err != nil {
		return err
	}
	return os.WriteFile(KubeconfigPath, []byte(kubeconfig), 0o600)
}

// api returns a client of the first API server.
func (p *provisioner) api(ctx context.Context) (kubeapi.Client, error) {
	return p.apiOn(ctx, p.with(ControlPlane)[0])
}

// apiOn reaches a server's own API server through its SSH connection, as RKE does.
func (p *provisioner) apiOn(ctx context.Context, server Node) (kubeapi.Client, error) {
	tunnel, err := p.connect(ctx, server)
	if err != nil {
		return kubeapi.Client{}, err
	}
	config, err := clientcmd.BuildConfigFromFlags("https://127.0.0.1:6443", KubeconfigPath)
	if err != nil {
		return kubeapi.Client{}, err
	}
	config.Dial, config.ServerName = tunnel.DialContext, "kubernetes"
	return kubeapi.New(config)
}
