package host

import (
	"cmp"
	"net/netip"
	"net/url"

	"github.com/falterlab/falter/detectors/evidence"
)

// Only the server's URL and a token's public id leave the host: these files also hold keys and tokens.
// A node that has yet to join has its server in the configuration that kubeadm was given.
var _ = register(probe{
	name:      "endpoints",
	needsRoot: true,
	script: `
set -- /etc/kubernetes/kubelet.conf /etc/kubernetes/admin.conf /var/lib/kubelet/kubeconfig /etc/kubernetes/ssl/kubecfg-kube-node.yaml \
	/etc/rancher/*/config.yaml /etc/rancher/*/config.yaml.d/*.yaml /etc/systemd/system/k3s*.service.env
[ -f /etc/kubernetes/kubelet.conf ] || set -- "$@" /etc/kubernetes/bootstrap-kubelet.conf \
	$(grep -ls JoinConfiguration /etc/kubernetes/*.yaml /etc/kubernetes/*.conf /run/kubeadm/*.yaml /kind/kubeadm.conf)
[ -z "$endpoint" ] || set -- --endpoint
for file; do
	[ -f "$file" ] || [ -n "$endpoint" ] || continue
	url=${endpoint:+https://$endpoint}
	[ -n "$url" ] || url=$(sed -nE 's/^[ {]*"?(server"?:|K3S_URL=)[^h]*(https:[][A-Za-z0-9.:/_-]+).*/\2/p; s,^ *"?apiServerEndpoint"?: *"?([][A-Za-z0-9.:_-]+).*,https://\1,p' "$file" | head -n 1)
	[ -n "$url" ] || continue
	section "$file"; echo "url $url"
	sed -nE 's/^ *"?token"?: *"?([a-z0-9]{6})\.[a-z0-9]{16}.*/id \1/p' "$file"
	name=${url#https://}; name=${name%%[:/]*}
	case $name in *[a-z]*)
		[ "$name" = "${asked-}" ] || { answer=$(within 2 getent ahosts "$name"); status=$?; asked=$name; }
		[ "$status" != 127 ] || skip "getent is not installed"
		echo "address ${answer%% *}"
		sed 's/#.*//' /etc/hosts | tr -s ' \t' '\n\n' | grep -qixF "$name" && echo "listed yes" ;;
	esac
done`,
	parse: func(g *gathered, out output) error {
		endpoints := []evidence.Endpoint{}
		for file, body := range out.sections() {
			found := body.pairs(" ")
			server, err := url.Parse(found["url"])
			if err != nil || server.Hostname() == "" {
				continue
			}
			endpoint := evidence.Endpoint{File: file, Host: server.Hostname(), Port: parsePort(cmp.Or(server.Port(), "443")), Listed: found["listed"] != "", TokenID: found["id"]}
			endpoint.Address, _ = netip.ParseAddr(cmp.Or(found["address"], endpoint.Host))
			endpoints = append(endpoints, endpoint)
		}
		evidence.HostEndpoints.Set(&g.Host, endpoints)
		return nil
	},
})
