package detectors

import (
	"fmt"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

var keyAccepted = signal(Message{Name: "key-accepted", Phrases: []string{"Accepted publickey for"}})

var _ = register(Detector{
	Cause: SSHKeyRejected,
	Page: Page{
		Title:      "SSH answers, and refuses the user or key",
		What:       "The network and the SSH server work, but the provisioner's key is not authorised for the user that it tries. Retrying does not help.",
		LookAlikes: "For some seconds of a first boot, sshd runs before cloud-init has installed the key: a refusal that later passes is nothing. If the user or key was never installed at all, see `cloud-init-not-run`.",
		Fix:        "Use the image's own user (`ubuntu`, `ec2-user`, `core`) and the matching private key. Check `authorized_keys` and its modes. OpenSSH 8.8 and later refuse RSA signatures made with SHA-1, which older tools send: use an Ed25519 key.",
	},
	Explains:  []SymptomID{SSHUnavailable, NodesMissing},
	Hides:     []Cause{RolesMissing},
	Check:     atDesk(Inspects, "`Permission denied` means that the server runs and refuses this user or key.", `ssh -v -o BatchMode=yes -o IdentitiesOnly=yes -i KEY USER@HOST true`),
	ClearedBy: append([]Ref{sshSession}, sshWorked...),
	Messages: []Message{
		{Name: "wrong-user", Phrases: []string{"Please login as the user"}, Regexp: `as the user "(?P<user>[\w-]+)" rather than`, Unless: `command=|disable_root_opts`,
			Says: "The image admits only the user {user}"},
		{Name: "go", Phrases: []string{"ssh: unable to authenticate", "no supported methods remain"}, Regexp: mayHold(`(?:for host|with address) \[(?P<node>[\w.-]+)`, `SSH authentication failed \((?P<user>[\w.-]+)@(?P<node>[\w.-]+)`),
			Unless: codeHost, Says: "The SSH server on {node|the machine} answers, and accepts none of the keys offered"},
		{Name: "openssh", Phrases: []string{"Permission denied (publickey", "Permission denied (gssapi", "Permission denied (password", "Permission denied (keyboard"},
			Regexp: mayHold(`(?:fatal: \[(?P<node>[\w.-]+)\]|(?P<user>[\w.-]+)@(?P<node>[\w.-]+): Permission)`), Unless: codeHost,
			Says: "The SSH server on {node|the machine} answers, and refuses {user|the user} with that key"},
		{Name: "other-clients", Phrases: []string{
			"Net::SSH::AuthenticationFailed", "SSH authentication failed", "Server refused our key", "No supported authentication methods available",
			"paramiko.ssh_exception.AuthenticationException", "Invalid/incorrect password: Permission denied", "JSchException: Auth fail", "All configured authentication methods failed",
		}, Unless: codeHost},
		{Name: "too-many-keys", Phrases: []string{"Too many authentication failures"}, Regexp: `Received disconnect|ssh: disconnect`, Unless: `\[preauth\]`,
			Says: "The server hung up after too many wrong keys; an agent may be offering others before the right one"},
		{Name: "modes", Phrases: []string{"Authentication refused: bad ownership or modes"}, Regexp: mayHold(`for (?:directory|file) (?P<path>/\S*)`), ClearedBy: []Ref{keyAccepted},
			Says: "sshd ignores the authorised keys, because others may write {path|their folder}",
			Fix:  steps(atConsole(thisNode, Manual, "It must belong to the user, and be writable by no one else.", `chmod go-w {path|PATH}`))},
		// Any scanner on the internet provokes these, so they count only where no key gets in.
		{Name: "sha1", Phrases: []string{"not in PubkeyAcceptedAlgorithms", "not in PubkeyAcceptedKeyTypes"}, Without: append([]Ref{keyAccepted}, nodeStarted...),
			Says: "sshd does not accept the kind of signature that the client makes",
			Fix:  steps(atDesk(Manual, "Give the provisioner a key of a current kind, or upgrade it.", `ssh-keygen -t ed25519 -f NEW_KEY`))},
		{Name: "locked", Phrases: []string{"not allowed because account is locked", "not allowed because not listed in AllowUsers"}, Hint: true},
		{Name: "vagrant", Phrases: []string{"Authentication failure. Retrying"}, Min: 5, Says: "The SSH server refused Vagrant's key {times}"},
	},
	Fix: steps(
		atDesk(Inspects, "Try the provisioner's own user and key. Cloud images admit only their own user, such as ubuntu or ec2-user.",
			`ssh -v -o BatchMode=yes -o IdentitiesOnly=yes -i KEY -l {user|USER} -- {node|HOST} true`),
		atConsole("{node|"+newMachine+"}", Manual, "The server's log says why. Put the public key in that user's ~/.ssh/authorized_keys; if the user is missing, cloud-init did not run.",
			`journalctl --no-pager -n 30 -u ssh -u sshd; cloud-init status --long`)),
	Live: keyIsRefused,
})

func keyIsRefused(b *scene) (verdict Verdict) {
	for _, node := range b.known.Nodes {
		if access := node.Access; access.Failure == evidence.AccessDenied {
			fix := at(node, Manual, "Put your public key in that user's ~/.ssh/authorized_keys.", "getent passwd %s", access.User)
			if access.PublicKey != "" {
				fix = at(node, Repairs, "Authorize your key for that user, and give its files the owner and modes that sshd insists on. If there is no such user, log in as the image's own, such as ubuntu or ec2-user.",
					`user=%s key=%s; home=$(getent passwd "$user" | cut -d: -f6); file=${home:?no such user}/.ssh/authorized_keys
mkdir -p "$home/.ssh" && { grep -qsxF "$key" "$file" || printf '\n%%s\n' "$key" >>"$file"; } &&
chown "$user" "$home" "$home/.ssh" "$file" && chmod go-w "$home" && chmod 700 "$home/.ssh" && chmod 600 "$file"`, access.User, access.PublicKey)
			}
			verdict.Findings = append(verdict.Findings, Finding{
				Node: node.Name, Summary: fmt.Sprintf("The SSH server of %s answers, and refuses your key for the user %s.", node.Name, access.User),
				Evidence: []Quote{{Source: "ssh " + node.Name, Text: access.Error}},
				Fix:      []Step{fix, at(node, Inspects, "If it is still refused, the server's log and settings say why.", "journalctl --no-pager -n 30 -u ssh -u sshd; sshd -T | grep -iE '^(permitroot|pubkeyauth|allow|deny|authorizedkeysfile)'")},
			})
		} else if refused := provisionerRefused(b, node); refused != nil && cloudInitFailed(b, node) == nil {
			problem := "refuses the provisioner's key for the user " + refused.User
			if refused.Unknown {
				problem = fmt.Sprintf("has no user %s, as whom the provisioner logs in", refused.User)
			}
			verdict.Findings = append(verdict.Findings, Finding{
				Node: node.Name, Summary: fmt.Sprintf("%s %s.", node.Name, problem), Evidence: measured(node, "sshd's log", "%s", refused.Line),
				Fix: []Step{at(node, Manual, "Set the provisioner's SSH user to one of these, or create its user with its key.", "ls -l /root/.ssh/authorized_keys /home/*/.ssh/authorized_keys")},
			})
		}
	}
	return verdict
}

// provisionerRefused returns a login that the node turned away, when a log shows that the provisioner could not get in.
func provisionerRefused(b *scene, node *cluster.Node) *evidence.RefusedLogin {
	refusals := evidence.HostRefusals.Get(node.Host)
	if len(refusals) == 0 || b.well(node) || !givenLogsShow(b, SSHUnavailable) && b.logged(SSHKeyRejected) == nil {
		return nil
	}
	return &refusals[len(refusals)-1]
}
