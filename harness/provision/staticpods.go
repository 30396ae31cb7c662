package provision

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

const patchesDir = "/etc/kubernetes/patches"

// usrPatch gives a control plane pod its program: the images are nearly empty, since a lab has no registry.
const usrPatch = `spec:
  containers:
    - name: %s
      volumeMounts: [{name: usr, mountPath: /usr, readOnly: true}]
  volumes: [{name: usr, hostPath: {path: /usr}}]
`

func staticPodPatches(node Node) string {
	var script strings.Builder
	for _, name := range slices.Concat(components(node)) {
		script.WriteString(writeFile(patchesDir+"/"+name+".yaml", fmt.Sprintf(usrPatch, name)))
	}
	return script.String()
}

// initStaticPods runs `kubeadm init` on all the servers at once, since etcd needs its quorum.
// Preflight has run, and would take what a failed attempt left for an older cluster's.
func (p *provisioner) initStaticPods(ctx context.Context) error {
	first := p.with(ControlPlane)[0]
	err := onEach(p.where(Node.isServer), func(node Node) error {
		phases := []string{"certs", "kubeconfig", "kubelet-start", "mark-control-plane", "kubelet-finalize"}
		if node.Has(Etcd) {
			phases = append(phases, "etcd")
		}
		if node.Has(ControlPlane) {
			phases = append(phases, "control-plane", "wait-control-plane")
		}
		if node.Name == first.Name {
			phases = append(phases, "upload-config", "bootstrap-token")
		}
		_, err := p.run(ctx, node, kubeadmInit(phases...))
		return err
	})
	if err != nil {
		err = fmt.Errorf("kubeadm init failed: %w", err)
		_ = p.saveKubeconfig(ctx, first) // the operator would fetch it, if kubeadm got that far
		return err
	}
	return p.saveKubeconfig(ctx, first)
}
