package evidence

import (
	"slices"
	"strings"
	"time"
)

// HostCertificates is the certificates in the files that a node's programs use. No key is read.
var HostCertificates = newFact[[]Certificate]("certificates")

// Certificate is the public facts of one X.509 certificate.
type Certificate struct {
	// File is empty for one that a server presented.
	File      string    `json:"file,omitempty"`
	Subject   string    `json:"subject"`
	NotBefore time.Time `json:"notBefore"`
	NotAfter  time.Time `json:"notAfter"`
	// Names are the host names and addresses that it is valid for.
	Names     []string `json:"names,omitempty"`
	Authority bool     `json:"authority,omitempty"`
	// ID and IssuerID are the subject's and the authority's key identifiers, in hex.
	ID       string `json:"id,omitempty"`
	IssuerID string `json:"issuerID,omitempty"`
}

// Covers reports whether the certificate is valid for a host name or an address.
func (c Certificate) Covers(host string) bool {
	_, parent, _ := strings.Cut(host, ".")
	return slices.ContainsFunc(c.Names, func(name string) bool { return strings.EqualFold(name, host) || strings.EqualFold(name, "*."+parent) })
}
