package host

import (
	"cmp"
	"net/netip"
	"net/url"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
)

// Only the server's URL leaves the host: these files also hold keys and tokens.
var _ = register(probe{
	name:      "endpoints",
	needsRoot: true,
	script: `
for file in /etc/kubernetes/kubelet.conf /etc/kubernetes/bootstrap-kubelet.conf /var/lib/kubelet/kubeconfig \
	/etc/kubernetes/ssl/kubecfg-kube-node.yaml /etc/rancher/*/config.yaml /etc/rancher/*/config.yaml.d/*.yaml \
	/etc/systemd/system/k3s*.service.env; do
	[ -f "$file" ] || continue
	url=$(sed -nE 's/^[ {]*"?(server"?:|K3S_URL=)[^h]*(https:[][A-Za-z0-9.:/_-]+).*/\2/p' "$file")
	[ -n "$url" ] || continue
	section "$file"; echo "$url"
	name=${url#https://}; name=${name%%[:/]*}
	case $name in *[a-z]*) [ "$name" = "${asked-}" ] || answer=$(within 2 getent ahosts "$name"); asked=$name; echo "$answer" ;; esac
done`,
	parse: func(g *gathered, out output) error {
		endpoints := []evidence.Endpoint{}
		for file, body := range out.sections() {
			words := append(strings.Fields(string(body)), "", "")
			server, err := url.Parse(words[0])
			if err != nil || server.Hostname() == "" {
				continue
			}
			endpoint := evidence.Endpoint{File: file, Host: server.Hostname(), Port: parsePort(cmp.Or(server.Port(), "443"))}
			if endpoint.Address, err = netip.ParseAddr(endpoint.Host); err != nil {
				endpoint.Address, _ = netip.ParseAddr(words[1])
			}
			endpoints = append(endpoints, endpoint)
		}
		evidence.HostEndpoints.Set(&g.Host, endpoints)
		return nil
	},
})
