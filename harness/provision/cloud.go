package provision

import (
	"context"
	"os"

	"github.com/falterlab/falter/harness/cloud"
	"github.com/falterlab/falter/harness/cloud/providers"
	"github.com/falterlab/falter/harness/internal/wait"
)

// publishBootstrap gives the cloud the script with which its machines become nodes. As in a managed
// cluster, that starts a kubelet with a bootstrap token, and no kubeadm.
func (p *provisioner) publishBootstrap(ctx context.Context) error {
	files, err := p.output(ctx, p.with(ControlPlane)[0], "cd / && tar c etc/kubernetes/pki/ca.crt var/lib/kubelet/config.yaml var/lib/kubelet/*.env | base64 -w0")
	if err != nil {
		return err
	}
	kubeconfig := documents(object{
		"apiVersion": "v1", "kind": "Config", "current-context": "node",
		"clusters": []object{{"name": "node", "cluster": object{"server": "https://" + p.endpoint(), "certificate-authority": "/etc/kubernetes/pki/ca.crt"}}},
		"users":    []object{{"name": "node", "user": object{"token": p.Token}}},
		"contexts": []object{{"name": "node", "context": object{"cluster": "node", "user": "node"}}},
	})
	script := "echo " + files + " | base64 -d | tar x -C /\nmkdir -p /etc/kubernetes/manifests\n" +
		writeFile("/etc/kubernetes/bootstrap-kubelet.conf", kubeconfig) + podBridge + "systemctl start kubelet\n"
	return os.WriteFile(cloud.BootstrapPath, []byte(script), 0o600)
}

func (p *provisioner) orderGroups(ctx context.Context) error {
	p.infof("Asking %s for the machines", p.Cloud.Provider)
	return providers.Of(*p.Cloud).Request(ctx, cloud.OperatorAccess, p.Cloud.Groups)
}

func (p *provisioner) awaitGroups(ctx context.Context) error {
	ctx, cancel := wait.Within(ctx, patience)
	defer cancel()
	return providers.Of(*p.Cloud).Await(ctx, cloud.OperatorAccess, p.Cloud.Groups, p.infof)
}
