package host

import (
	"slices"

	"github.com/falterlab/falter/detectors/evidence"
)

var _ = register(probe{
	name:      "install",
	needsRoot: true,
	script: `
section paths
for path in /etc/kubernetes/manifests/*.yaml /etc/kubernetes/kubelet.conf /etc/kubernetes/bootstrap-kubelet.conf /etc/kubernetes/admin.conf \
	/etc/kubernetes/super-admin.conf /etc/kubernetes/controller-manager.conf /etc/kubernetes/scheduler.conf /etc/kubernetes/pki /etc/kubernetes/ssl \
	/var/lib/etcd/member /var/lib/kubelet/pki /var/lib/kubelet/pods /var/lib/kubelet/config.yaml /var/lib/rancher/k3s /var/lib/rancher/rke2 /var/lib/rancher/rke \
	/var/lib/rancher/agent /etc/rancher/agent /etc/rancher/node /etc/cni/net.d /var/lib/cni /var/lib/calico /run/flannel; do
	set -- "$path"/*
	if [ -f "$path" ] || [ -e "$1" ]; then echo "$path"; fi
done
section containers
[ -z "$(pids dockerd)" ] || within 2 docker ps --all --filter label=io.rancher.rke.container.name --format '{{.Names}}'`,
	parse: func(g *gathered, out output) error {
		evidence.HostInstall.Set(&g.Host, evidence.Install{Paths: slices.Collect(out.section("paths").lines()), Containers: slices.Collect(out.section("containers").lines())})
		return nil
	},
})
