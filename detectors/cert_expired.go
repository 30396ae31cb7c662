package detectors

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
})

// certificateRenewing matches a program that found an old certificate and replaces it by itself.
const certificateRenewing = `(?i:regenerat|renewing|will be renewed|generating a new)`

// certificateLimit captures the first or last moment of a certificate, as Go prints it.
const certificateLimit = `(?P<limit>\d{4}-[\d-]+T[\d:]+(?:Z|[+-][\d:]{5}))`
