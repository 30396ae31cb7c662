package host

import (
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"

	"github.com/falterlab/falter/detectors/evidence"
)

// Only certificates leave the host: these files also hold keys.
var _ = register(probe{
	name:      "certificates",
	needsRoot: true,
	script: `
set --
for file in /etc/kubernetes/pki/*.crt /etc/kubernetes/pki/etcd/*.crt /var/lib/kubelet/pki/kubelet-client-current.pem \
	/etc/kubernetes/ssl/kube-*.pem /var/lib/rancher/*/server/tls/*.crt /var/lib/rancher/*/server/tls/etcd/*.crt /var/lib/rancher/*/agent/*.crt \
	/etc/kubernetes/admin.conf /etc/kubernetes/controller-manager.conf /etc/kubernetes/scheduler.conf /etc/kubernetes/kubelet.conf; do
	[ -f "$file" ] && set -- "$@" "$file"
done
[ $# = 0 ] || awk 'FNR == 1 { inside = 0; printf "\n==> %s <==\n", FILENAME }
	/^-----BEGIN CERTIFICATE/ { inside = 1 } inside || /^ *(client-certificate|certificate-authority)-data:/ { print } /^-----END/ { inside = 0 }' "$@"`,
	parse: func(g *gathered, out output) error {
		certificates := []evidence.Certificate{}
		for file, body := range out.sections() {
			texts := [][]byte{[]byte(body)}
			for _, key := range []string{"certificate-authority-data", "client-certificate-data"} {
				text, _ := base64.StdEncoding.DecodeString(body.pairs(":")[key])
				texts = append(texts, text)
			}
			for _, text := range texts {
				for _, certificate := range parseCertificates(text) {
					certificate.File = file
					certificates = append(certificates, certificate)
				}
			}
		}
		evidence.HostCertificates.Set(&g.Host, certificates)
		return nil
	},
})

// parseCertificates reads those in PEM text, and passes over whatever else it holds.
func parseCertificates(text []byte) (certificates []evidence.Certificate) {
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		parsed, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			continue
		}
		certificate := evidence.Certificate{
			Subject: parsed.Subject.CommonName, NotBefore: parsed.NotBefore, NotAfter: parsed.NotAfter, Names: parsed.DNSNames,
			Authority: parsed.IsCA, ID: hex.EncodeToString(parsed.SubjectKeyId), IssuerID: hex.EncodeToString(parsed.AuthorityKeyId),
		}
		for _, address := range parsed.IPAddresses {
			certificate.Names = append(certificate.Names, address.String())
		}
		certificates = append(certificates, certificate)
	}
	return certificates
}
