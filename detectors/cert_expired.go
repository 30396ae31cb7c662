package detectors

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

var certsRenewed = signal(Message{Name: "certs-renewed", Phrases: []string{"Done renewing certificates", "Certificates rotated successfully", "Successfully backed up certificates"}})

var _ = register(Detector{
	Cause: CertExpired,
	Page: Page{
		Title:      "A certificate has expired",
		What:       "The certificates that kubeadm, k3s and RKE2 make last one year. Once one lapses, the components refuse each other and the API server stops answering, often only at the next restart.",
		LookAlikes: "Go prints `has expired or is not yet valid` for both ends of a certificate's life. `current time ... is after` is expiry; `is before` is `clock-skew`. A warning that one will expire is not a failure.",
		Fix:        "Check the clock first. Then renew the certificates, restart what uses them, and copy the new kubeconfig.",
	},
	Explains:  brokenEtcd,
	Hides:     []Cause{EtcdQuorumLost, RegistryUnreachable, CNIMissing},
	Check:     onNode(controlPlaneNode, Inspects, "No certificate may be past its date.", "date -u; kubeadm certs check-expiration  # or: k3s certificate check, rke2 certificate check"),
	ClearedBy: []Ref{certsRenewed, kubeadmJoined, clusterBuilt, serverUp},
	Messages: []Message{
		{Name: "dated", Phrases: []string{" is after "}, Regexp: `current time \S+ is after ` + certificateLimit, Unless: certificateRenewing,
			Says: "A certificate expired at {limit}"},
		{Name: "stated", Phrases: []string{"client certificate is expired", "client certificate in /etc/kubernetes/kubelet.conf is expired", "certificate has expired", "certificate is expired", "CERT_HAS_EXPIRED"},
			Unless: `not yet valid|` + certificateRenewing, Says: "A certificate has expired"},
		{Name: "listed", Phrases: []string{"<invalid>"}, Regexp: `(?P<name>[\w.-]+) (?P<limit>[A-Z][a-z]{2} \d\d, \d{4} [\d:]+ UTC) <invalid>`, Says: "The certificate {name} expired on {limit}"},
		// Older Go does not say which end of the certificate's life it means.
		{Name: "undated", Phrases: []string{"has expired or is not yet valid", "tls: expired certificate"}, Unless: `current time|` + certificateRenewing, Hint: true, Shows: APIServerUnreachable,
			Says: "A certificate is refused for its dates: it has expired, or a clock is wrong"},
		statement("A certificate has expired",
			`certificates?\b`+gap+`\b(?:(?:has|have|is|are) expired|expired (?:at|on) )`,
			"expired at", "expired on", "has expired", "have expired", "is expired", "are expired").unless(certificateRenewing + `|not yet valid|(?i:token|secret|session)`),
	},
	Fix: fixes{
		"":         steps(onNode("each control plane node", Manual, "If the clock is right and the certificate is the cluster's own, renew them all. Then restart the control plane's pods and the kubelet, and copy admin.conf again.", "date -u && kubeadm certs renew all")),
		"rke":      steps(atDesk(Manual, "If the nodes' clocks are right, rotate the certificates. This restarts the components.", "rke cert rotate --config cluster.yml")),
		"microk8s": steps(onNode(thisNode, Manual, "If the clock is right, renew the server's certificate.", "microk8s refresh-certs --cert server.crt")),
	}.withRancher(steps(onNode("each server, then each agent", Manual, "If the clock is right, restart the service, which renews expired certificates. Then copy the kubeconfig again.", restartKubelet))).choose,
	OnNode: certificateHasExpired,
})

// certificateRenewing matches a program that found an old certificate and replaces it by itself.
const certificateRenewing = `(?i:regenerat|renewing|will be renewed|generating a new)`

// certificateLimit captures the first or last moment of a certificate, as Go prints it.
const certificateLimit = `(?P<limit>\d{4}-[\d-]+T[\d:]+(?:Z|[+-][\d:]{5}))`

// kubeadmCertificates gives the name under which kubeadm renews each of its files.
var kubeadmCertificates = map[string]string{
	"pki/apiserver.crt": "apiserver", "pki/apiserver-kubelet-client.crt": "apiserver-kubelet-client", "pki/apiserver-etcd-client.crt": "apiserver-etcd-client",
	"pki/front-proxy-client.crt": "front-proxy-client", "pki/etcd/server.crt": "etcd-server", "pki/etcd/peer.crt": "etcd-peer",
	"admin.conf": "admin.conf", "controller-manager.conf": "controller-manager.conf", "scheduler.conf": "scheduler.conf",
}

func renewalName(c evidence.Certificate) string {
	if c.Authority {
		return ""
	}
	return kubeadmCertificates[strings.TrimPrefix(c.File, "/etc/kubernetes/")]
}

// certificatesInUse leaves out spare copies, and those of a distribution that does not run here.
func certificatesInUse(node *cluster.Node) []evidence.Certificate {
	return slices.DeleteFunc(slices.Clone(evidence.HostCertificates.Get(node.Host)), func(c evidence.Certificate) bool {
		switch distro := node.Distro(); {
		case distro == "rke":
			return !strings.HasPrefix(c.File, "/etc/kubernetes/ssl/")
		case distro != "":
			return !strings.HasPrefix(c.File, "/var/lib/rancher/"+distro+"/") || strings.Contains(c.File, "temporary")
		case renewalName(c) != "":
			return !node.ControlPlane && !node.Etcd
		}
		return !slices.Contains([]string{"ca.crt", "kubelet-client-current.pem", "kubelet.conf"}, path.Base(c.File))
	})
}

func certificateHasExpired(b *scene, node *cluster.Node) *Finding {
	var f Finding
	var files, renewable []string
	var first time.Time
	for _, c := range certificatesInUse(node) {
		if c.NotAfter.Before(b.CollectedAt) {
			first, files, renewable = cmp.Or(first, c.NotAfter), appendNew(files, c.File), appendNew(renewable, renewalName(c))
			f.Evidence = append(f.Evidence, measured(node, c.File, "%s: valid until %s", c.Subject, c.NotAfter.Format(time.RFC3339))...)
		}
	}
	if files == nil {
		return nil
	}
	f.Summary = fmt.Sprintf("%s on %s expired %s ago.", someOf(files), node.Name, roughly(b.CollectedAt.Sub(first)))
	switch {
	case node.Distro() == "rke":
		f.Fix = []Step{atDesk(Manual, "Rotate the certificates. This restarts the components.", "rke cert rotate --config cluster.yml")}
	case node.Distro() != "":
		f.Fix = []Step{at(node, Repairs, "Restart the service, which renews expired certificates. Then copy the kubeconfig again.", restartKubelet)}
	case !slices.Contains(renewable, ""):
		f.Fix = []Step{at(node, Repairs, "Renew them, and end the control plane's programs so that they are started again with the new ones.",
			"echo %s | xargs -n 1 kubeadm certs renew && { pkill -KILL -x 'kube-(apiserver|controller|scheduler)' || :; }", renewable)}
	default:
		f.Fix = []Step{onNode(controlPlaneNode, Manual, "kubeadm does not renew a kubelet's certificate or an authority. For a kubelet, make a new kubeconfig as shown, put it in that node's /etc/kubernetes/kubelet.conf, delete its /var/lib/kubelet/pki/kubelet-client*, and restart it.",
			shell("kubeadm kubeconfig user --org system:nodes --client-name %s", "system:node:"+node.NodeName()))}
	}
	return &f
}
