package detectors

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

var _ = register(Detector{
	Cause: CertSANMissing,
	Page: Page{
		Title:      "A certificate lacks the name or address that is dialled",
		What:       "A client accepts a server only under a name that its certificate lists. A load balancer, a public address or a new address that was not named at install time is refused.",
		LookAlikes: "The server is reached and its CA is trusted, so this is neither the network nor `stale-state`. A certificate for quite other names, such as `ingress.local`, means that another server answered.",
		Fix:        "Dial a name that the certificate lists, or add the name and make the certificate again: `certSANs` for kubeadm, `tls-san` for k3s and RKE2, `authentication.sans` for RKE.",
	},
	Explains:  brokenNode,
	Hides:     []Cause{RegistryUnreachable, CNIMissing, EtcdQuorumLost},
	Check:     onNode(failingNode, Inspects, "The address that the node dials must be in this list.", "openssl s_client -connect CONTROL_PLANE:6443 </dev/null 2>/dev/null | openssl x509 -noout -ext subjectAltName"),
	ClearedBy: []Ref{kubeadmJoined, clusterBuilt, serverUp, nodeRegistered},
	Messages: []Message{
		{Name: "other-names", Phrases: []string{"certificate is valid for"}, Regexp: `valid for (?P<names>.+?),? not (?P<name>[\w.:*-]*\w)`, Says: "The certificate lists {names}, and not {name}"},
		{Name: "no-names", Phrases: []string{"doesn't contain any IP SANs", "certificate is not valid for any names", "relies on legacy Common Name field"}, Regexp: mayHold(`(?:certificate for|wanted to match) (?P<name>[\w.:-]*\w)`),
			Says: "The certificate does not list {name|the name that is dialled}"},
		{Name: "peer", Phrases: []string{"does not match any of DNSNames"}, Regexp: mayHold(`tls: "?(?P<name>[\w.:-]*\w)"? does not`), Says: "An etcd peer connects from {name|an address}, which its certificate does not list"},
		{Name: "tools", Phrases: []string{"no alternative certificate subject name matches", "certificate is not valid for '", "does not match certificate's altnames"}, Regexp: mayHold(`(?:host ?name|address|valid for) '(?P<name>[\w.:-]+)'`),
			Says: "The certificate does not list {name|the name that is dialled}"},
	},
	Fix: fixes{
		"": steps(onNode("each control plane node", Manual, "If the certificate is the API server's, add the name to apiServer.certSANs in your kubeadm configuration, make the certificate again as shown, and restart the API server. Otherwise reissue that server's certificate with {name|the name} in it.",
			"cd /etc/kubernetes/pki && mv apiserver.crt apiserver.crt.old && mv apiserver.key apiserver.key.old && kubeadm init phase certs apiserver --config KUBEADM_CONFIG")),
		"rke": steps(atDesk(Manual, "Add {name|the name} to authentication.sans in cluster.yml, and apply it.", "rke up --config cluster.yml")),
	}.withRancher(steps(onNode("each server", Manual, "Add the name, and restart the service.",
		`mkdir -p /etc/rancher/{distro}/config.yaml.d && printf 'tls-san+: ["%s"]\n' {name|NAME} >/etc/rancher/{distro}/config.yaml.d/tls-san.yaml`))).choose,
	OnNode: nameIsNotCovered,
})

// nameIsNotCovered checks the certificate that the node is shown against the name that it dials. The fix is the server's.
func nameIsNotCovered(b *scene, node *cluster.Node) *Finding {
	for _, endpoint := range evidence.HostEndpoints.Get(node.Host) {
		for _, answer := range evidence.HostAPIAnswers.Get(node.Host) {
			served := answer.Certificate
			// The probe sends no server name, so a proxy that ends TLS may have shown it another certificate.
			if answer.To != netip.AddrPortFrom(endpoint.Address, endpoint.Port) || !slices.Contains([]string{"kube-apiserver", "k3s", "rke2"}, served.Subject) || served.Covers(endpoint.Host) {
				continue
			}
			f := &Finding{
				Summary:  fmt.Sprintf("%s dials the API server as %s, and its certificate is valid only for %s.", node.Name, endpoint.Host, strings.Join(served.Names, ", ")),
				Evidence: measured(node, endpoint.File, "server: https://%s", endpoint.HostPort()),
			}
			server := b.known.Holder(node, endpoint.Address)
			if servers := b.controlPlanes(); server == nil && len(servers) > 0 {
				server = servers[0]
			}
			if server == nil || !server.Standalone() || answer.Version == "" {
				f.Fix = []Step{onNode("each control plane node", Manual, "Add the name to the API server's certificate: certSANs in kubeadm, tls-san in k3s and RKE2, authentication.sans in RKE.", shell("echo %s", endpoint.Host))}
				return f
			}
			f.Node, f.Fix = server.Name, []Step{at(server, Repairs, "Make the certificate again with its names and this one; the API server picks it up. Do so on each control plane, and add the name to apiServer.certSANs in the kubeadm-config ConfigMap.",
				`(cd /etc/kubernetes/pki && new=$(mktemp -d) && trap 'rm -rf "$new"' EXIT && cp ca.crt ca.key "$new" && kubeadm init phase certs apiserver --cert-dir "$new" --kubernetes-version %s --apiserver-cert-extra-sans %s && `+
					`cp -b "$new/apiserver.key" "$new/apiserver.crt" .)`, answer.Version, strings.Join(append(slices.Clone(served.Names), endpoint.Host), ","))}
			return f
		}
	}
	return nil
}
