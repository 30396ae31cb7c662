package detectors

import (
	"fmt"

	"github.com/falterlab/falter/detectors/evidence"
)

var _ = registerSymptom(Symptom{
	ID: SSHUnavailable,
	Page: Page{
		Title:      "The provisioner waits for SSH in vain",
		What:       "The machine was made, and the provisioner could not log in before its time was up. Many provisioners report only that they ran out of retries.",
		LookAlikes: "Run `ssh -v` from where the provisioner runs. A refusal is `sshd-down` or a firewall that rejects, silence is `port-blocked` or a wrong address, and `Permission denied` is the key, or a cloud-init that never installed it. Failures during boot that later pass mean nothing.",
		Fix:        "Keep the machine from being deleted, open its console, and run `cloud-init status --long`, `ip -brief address` and `ss -ltn`.",
	},
	Candidates: []Cause{SSHKeyRejected, PortBlocked, CloudInitNotRun, SSHDDown, GuestNoIP, RouteMissing},
	Checks: map[Cause]Step{
		PortBlocked: {Where: "the machine that runs the provisioner", Via: ViaOperator, Command: `nc -vz -w 5 {node|ADDRESS} 22`,
			Why: "Silence, from a machine that is up and listens, is a firewall or security group on the way."},
		RouteMissing: {Where: "the machine that runs the provisioner", Via: ViaOperator, Command: `ip route get ADDRESS`,
			Why: "The provisioner may be dialling a private address that it has no route to."},
	},
	Hides:     []SymptomID{NodesMissing},
	ClearedBy: sshWorked,
	Messages: []Message{
		{Name: "named-wait", Phrases: []string{"Waiting for SSH to be available on"}, Regexp: `available on (?P<node>[\w.-]*\w)`, With: []Ref{sshGaveUp},
			Says: "SSH never became available on {node}"},
		{Name: "gave-up", Phrases: []string{
			"Too many retries waiting for SSH", "Error waiting for SSH", "Timeout waiting for SSH", "Timed out waiting for SSH", "Timeout while waiting for SSH", "timed out while waiting for SSH",
			"Timed out while waiting for the machine to boot", "failed waiting for SSH", "Failed to wait for SSH", "wait for SSH timed out", "SSH did not become available", "SSH not available", "SSH is not available",
			"Could not SSH into the instance", "Could not SSH to the instance", "failed to establish an SSH connection", "unable to connect via SSH", "Failed to connect via SSH", "Could not establish SSH connection",
		}, Says: "The provisioner gave up waiting for SSH"},
		// The vSphere driver goes on to SSH only once VMware Tools has reported an address.
		{Name: "vsphere-tools", Phrases: []string{"Waiting for VMware Tools to come online"}, With: []Ref{sshGaveUp}, Favors: []Cause{CloudInitNotRun}, Against: []Cause{GuestNoIP},
			Says: "VMware Tools came up, so the VM booted and reported an address"},
		{Name: "vsphere-seed", Phrases: []string{"Mounting cloudinit user-data.iso"}, With: []Ref{sshGaveUp}, Favors: []Cause{CloudInitNotRun},
			Says: "The ISO with the SSH user and key was mounted, but only the guest's cloud-init can apply it: suspect the template first"},
		{Name: "ansible", Phrases: []string{"Failed to connect to the host via ssh", "data could not be sent to", "timed out waiting for ping module"},
			Regexp: mayHold(sshHost), Says: "Ansible cannot reach {node|a host} by SSH"},
		{Name: "ansible-wait", Phrases: []string{"Timeout when waiting for"}, Regexp: `waiting for (?:search string \w*SSH\S* in )?(?P<node>[\w.-]+):22\b`, Says: "Port 22 of {node} did not open in time"},
		{Name: "rke", Phrases: []string{"Failed to set up SSH tunneling", "Failed to dial ssh using address", "Unable to access node with address"}, Regexp: mayHold(sshHost),
			Unless: `Unable to access the (?:service on|Docker socket)|Unsupported Docker version|Cannot connect to the Docker daemon`, Says: "RKE cannot open its SSH tunnel to {node|a host}"},
		{Name: "terraform", Phrases: []string{"timeout - last error", "interrupted - last error"}, Regexp: `last error: .*(?:ssh|SSH|:22\b)`, Says: "Terraform's provisioner timed out connecting by SSH"},
		{Name: "dial", Phrases: []string{"ssh: connect to host", ":22: connect", ":22: i/o timeout", ":22: getsockopt", "ssh: handshake failed", "kex_exchange_identification", "ssh_exchange_identification", "timed out during banner exchange", "Error reading SSH protocol banner", "Unable to connect to port 22"},
			Unless: codeHost + `|sshd\[|sshd:|(?i:retry)|\[DEBUG\]`, ClearedBy: []Ref{sshSession}},
		{Name: "retrying", Phrases: []string{"Error dialing TCP", "Error getting ssh command 'exit 0'", "Connection timeout. Retrying", "Connection refused. Retrying", "Host unreachable. Retrying", "TCP connection to SSH ip/port failed", "Connecting to remote host via SSH", "Getting to WaitForSSH function"},
			Min: 5, ClearedBy: []Ref{sshSession}, Says: "SSH was tried {times}{span}, with no success"},
		{Name: "silence", Phrases: []string{":22: i/o timeout", ":22: connect: connection timed out", "port 22: Connection timed out", "port 22: Operation timed out"}, Hint: true,
			Favors: []Cause{PortBlocked, RouteMissing}, Against: []Cause{SSHKeyRejected, SSHDDown}, Says: "The port gave no answer at all"},
		{Name: "no-route", Phrases: []string{":22: connect: no route to host", "port 22: No route to host"}, Hint: true,
			Favors: []Cause{PortBlocked, GuestNoIP, RouteMissing}, Against: []Cause{SSHKeyRejected, SSHDDown}, Says: "The address does not answer, or a firewall rejects the connection"},
		{Name: "refused", Phrases: sshRefused, Hint: true, Favors: []Cause{PortBlocked, CloudInitNotRun}, Against: []Cause{SSHKeyRejected, GuestNoIP, RouteMissing},
			Says: "The connection was refused: nothing listens, or a firewall rejects it"},
		statement("The provisioner gave up waiting for SSH",
			`(?:timed? ?out|exceeded|gave up)`+gap+`wait(?:ing)? for`+gap+`\bssh\b|(?:failed|unable) to (?:connect|establish)`+gap+`(?:over|via|by|with|using|through) ssh\b`,
			"waiting for SSH", "SSH connection", "over SSH", "via SSH", "using SSH", "through SSH").unless(codeHost + `|(?i:retrying|will retry)`),
	},
	Live: sshUnavailableLive,
})

func sshUnavailableLive(b *scene) Observation {
	seen := Observation{Absent: allEnteredBySSH(b)}
	known := b.known
	for _, node := range known.Nodes {
		if access := node.Access; access.Transport == evidence.TransportSSH && !access.Entered && access.Failure != evidence.AccessNotTried {
			seen.show(node.Name, Quote{Source: "ssh " + node.Name, Text: access.Error})
			seen.show(node.Name, viewFromOutside(known, node).quotes...)
			seen.Summary = fmt.Sprintf("SSH does not get into %s.", someOf(seen.Nodes))
		}
	}
	return seen
}
