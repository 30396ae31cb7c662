package detectors

// startSSHD starts the server under the name that it has on Debian or on Red Hat.
const startSSHD = `systemctl unmask ssh sshd; systemctl enable --now ssh || systemctl enable --now sshd`

var sshRefused = []string{":22: connect: connection refused", ":22: getsockopt: connection refused", "port 22: Connection refused", ":22: connectex: No connection could be made"}

var _ = register(Detector{
	Cause: SSHDDown,
	Page: Page{
		Title:      "Nothing listens on the SSH port",
		What:       "The machine is up, but its SSH server is not installed, is switched off or exits at start. The provisioner cannot enter, and retries until its time is up.",
		LookAlikes: "`Connection refused` is normal while a machine boots, and a firewall that rejects gives the same words, so a client's log alone does not settle it. With `ssh-key-rejected` the server answers. Host keys that were never made often mean `cloud-init-not-run`.",
		Fix:        "From the machine's console, run `sshd -t`, mend what it reports and start the service. Mend the template too, or the next machine fails alike.",
	},
	Explains:  []SymptomID{SSHUnavailable, NodesMissing},
	Check:     atConsole(newMachine, Inspects, "No line for port 22 means that nothing listens; sshd -t then says why.", `ss -ltn 'sport = :22'; sshd -t`),
	Local:     true,
	ClearedBy: []Ref{sshdListening, sshReached},
	Messages: []Message{
		{Name: "host-keys", Phrases: []string{"no hostkeys available"}, Says: "sshd exits because it has no host keys",
			Fix: steps(atConsole(thisNode, Repairs, "Make the host keys and start sshd. An image that ships without them must make them at first boot.", `ssh-keygen -A && (`+startSSHD+`)`))},
		{Name: "config", Phrases: []string{"sshd_config"}, Regexp: `(?P<file>/\S*sshd_config[\w./-]*):? (?:line \d+: (?:Bad |Directive|[Uu]nsupported option "|missing|no argument|garbage|keyword)|terminating, \d+ bad|No such file)`,
			Says: "sshd does not accept its configuration in {file}",
			Fix:  steps(atConsole(thisNode, Manual, "Mend the line that this names, then start the service.", `sshd -t`))},
		{Name: "privsep", Phrases: []string{"Missing privilege separation directory"}, Regexp: mayHold(`directory: (?P<dir>/[\w/]+)`), Says: "sshd exits because its folder {dir|for privilege separation} is missing",
			Fix: steps(atConsole(thisNode, Repairs, "Make the folder and start sshd.", `mkdir -p {dir|/run/sshd} && (`+startSSHD+`)`))},
		{Name: "bind", Phrases: []string{"fatal: Cannot bind any address"}, Says: "sshd cannot listen on the address that it is given"},
		{Name: "unit", Phrases: []string{
			"Failed to start OpenBSD Secure Shell", "Failed to start OpenSSH", "Failed to start ssh.service", "Failed to start sshd.service", "Failed to start SSH Daemon",
			"ssh.service: Failed with result", "sshd.service: Failed with result", "ssh.service is masked", "sshd.service is masked", "Job for ssh.service failed", "Job for sshd.service failed",
			"Unit sshd.service entered failed state", "Unit ssh.service entered failed state",
		}, Unless: `(?i)key generation|keygen|per-connection|not found`, Says: "The SSH service does not start"},
		{Name: "no-unit", Phrases: []string{"ssh.service could not be found", "sshd.service could not be found", "Unit ssh.service not found", "Unit sshd.service not found"}, Hint: true},
		{Name: "refused", Phrases: sshRefused, Hint: true},
	},
	Fix: steps(
		atConsole(thisNode, Inspects, "See why it stops.", `sshd -t; journalctl --no-pager -n 30 -u ssh -u sshd`),
		atConsole(thisNode, Manual, "Mend that, and start it.", startSSHD)),
	Live: sshdDownLive,
})
