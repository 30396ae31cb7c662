package detectors

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

var _ = register(Detector{
	Cause: JoinTokenInvalid,
	Page: Page{
		Title:      "The join token is wrong or has expired",
		What:       "A new node proves itself with a token, and checks the server against a CA hash. kubeadm's tokens last 24 hours and its certificate keys 2, so a saved join command soon stops working.",
		LookAlikes: "`couldn't validate the identity of the API Server` with a timeout is the network. With `JWS signature` or `token id` the server answered. `Node password rejected` is about the node's name, not the token.",
		Fix:        "Make a fresh join command on a control plane node. On k3s and RKE2, copy the server's token file exactly.",
	},
	Explains:  brokenNode,
	Check:     onNode(controlPlaneNode, Inspects, "The token that the node uses must be listed, and not expired.", "kubeadm token list  # k3s and RKE2: compare with /var/lib/rancher/*/server/token"),
	ClearedBy: []Ref{kubeadmJoined, serverUp, nodeRegistered, apiServerUp},
	Messages: []Message{
		{Name: "kubeadm", Phrases: []string{"could not find a JWS signature", "is invalid for this cluster", "no JWS signed token", "failed to verify JWS signature", "does not yet contain a JWS signature"}, Regexp: mayHold(`token (?:ID|id) "?(?P<id>[a-z0-9]{6})\b`),
			Says: "The cluster does not know the token {id|given}: it is mistyped or has expired"},
		{Name: "ca-hash", Phrases: []string{"none of the public keys", "cluster CA found in cluster-info", "token CA hash does not match", "does not match the Cluster CA certificate hash"}, Regexp: `(?i)pinned|hash|is invalid`, Says: "The token's CA hash belongs to another cluster"},
		{Name: "malformed", Phrases: []string{"was not of the form", "the bootstrap token is invalid", "invalid bootstrap token", "failed to normalize server token", "failed to normalize token", "invalid token format", "token must not be empty", "--token is required",
			"was not of form", "invalid token CA hash", "failed to decode join token"}, Regexp: `(?i)token`, Unless: `(?i)bearer|jwt`, Says: "The token is missing, malformed or not accepted"},
		{Name: "certificate-key", Phrases: []string{`"kubeadm-certs" was not found`, "error decoding secret data with provided key"}, Says: "The certificate key for a new control plane node is wrong, or more than 2 hours old",
			Fix: steps(onNode(controlPlaneNode, Manual, "Upload the certificates again, and join with the key that this prints.", "kubeadm init phase upload-certs --upload-certs"))},
		{Name: "rancher", Phrases: []string{"401 Unauthorized", "not authorized", "token is not valid"},
			Regexp: `(?i)token is not valid: |(?:/v1-(?:k3s|rke2)/|/cacerts|retrieve (?:agent )?configuration|get (?:agent )?config\w*|validate (?:token|server configuration)|preparing server|bootstrap cluster data|starting kubernetes)\b.*(?:401 Unauthorized|not authorized|token is not valid)`,
			Says:   "The server does not accept this node's token", Fix: serverTokenFix},
		{Name: "microk8s", Phrases: []string{"Invalid token (500)", "Failed to join cluster. Error code 500. Invalid token"}, Says: "The cluster does not accept the token, which serves one join only",
			Fix: steps(onNode(controlPlaneNode, Manual, "Make a new token, and run the command that this prints on the new node.", "microk8s add-node"))},
		statement("The join token is not accepted",
			`(?:join|bootstrap|cluster|registration|node|agent) token`+gap+`(?:(?:has|is|was) (?:expired|invalid|incorrect|not valid|rejected)|does not match)|(?:invalid|expired|incorrect|wrong) (?:join|cluster|registration) token`,
			"join token", "bootstrap token", "cluster token", "registration token", "node token", "agent token").unless(`(?i)delet|clean`),
	},
	Fix:    fixes{"": steps(onNode(controlPlaneNode, Manual, "Make a new token, and run the command that this prints on the new node.", "kubeadm token create --print-join-command"))}.withRancher(serverTokenFix).choose,
	OnNode: tokenIsUnknown,
})

var serverTokenFix = steps(onNode("the first server", Manual, "Copy this, whole, into the new node's token setting, and restart its service.", "cat /var/lib/rancher/*/server/token"))

// tokenIsUnknown checks the token of a node that has yet to join against the cluster's.
func tokenIsUnknown(b *scene, node *cluster.Node) *Finding {
	servers := b.controlPlanes()
	if _, joined := b.registered[node]; joined || node.ControlPlane || !node.Standalone() || len(servers) == 0 {
		return nil
	}
	f := &Finding{Node: servers[0].Name, Fix: []Step{at(servers[0], Manual, "Make a new token, and run the command that this prints on "+node.Name+".", "kubeadm token create --print-join-command")}}
	for _, endpoint := range evidence.HostEndpoints.Get(node.Host) {
		for _, kube := range b.Kube {
			if endpoint.TokenID == "" || kube.Tokens == nil {
				continue
			}
			f.Evidence = measured(node, endpoint.File, "has the bootstrap id %s", endpoint.TokenID)
			i := slices.IndexFunc(*kube.Tokens, func(t evidence.BootstrapToken) bool { return t.ID == endpoint.TokenID })
			if i < 0 {
				f.Summary = fmt.Sprintf("%s joins with the token %s, which the cluster does not have: it is wrong, or has expired.", node.Name, endpoint.TokenID)
				return f
			}
			if expires := (*kube.Tokens)[i].Expires; !expires.IsZero() && expires.Before(b.CollectedAt) {
				f.Summary = fmt.Sprintf("%s joins with the token %s, which expired %s ago.", node.Name, endpoint.TokenID, roughly(b.CollectedAt.Sub(expires)))
				return f
			}
		}
	}
	// A token that was given on a command line is only in the log, which is right if the way to the server is open.
	if seen := b.loggedOn(node, JoinTokenInvalid); seen != nil && apiAnswer(node).Status != 0 {
		f.Summary, f.Evidence = cmp.Or(seen.summary(), "The cluster does not accept the join token."), nil
		return f
	}
	return nil
}
