package detectors

import (
	"fmt"
	"slices"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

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

// startSSHDCommand copes with either name of the unit, with masks, with socket activation and with missing host keys.
const startSSHDCommand = `ssh-keygen -A
for unit in ssh.service sshd.service ssh.socket sshd.socket; do systemctl -q unmask $unit; systemctl -q unmask --runtime $unit; done 2>/dev/null
rm -f /etc/ssh/sshd_not_to_be_run
unit=sshd; systemctl cat ssh.service >/dev/null 2>&1 && unit=ssh
systemctl reset-failed $unit.service $unit.socket 2>/dev/null || :
if systemctl -q is-enabled $unit.socket 2>/dev/null; then systemctl stop $unit.service; unit=$unit.socket; fi
systemctl -q enable $unit && systemctl restart $unit`

func sshdDownLive(b *scene) Verdict {
	known := b.known
	var findings []Finding
	for _, node := range known.Nodes {
		// A reset is the host's own word that nothing listens, unless another machine gets in.
		if view := viewFromOutside(known, node); view.count(evidence.DialReset) > 0 && view.count(evidence.DialOpen) == 0 {
			summary := fmt.Sprintf("%s is up, but nothing listens on its SSH port, %d.", describeEnd(node, node.Access.Address), node.Access.Port)
			findings = append(findings, sshdDownFinding(node, summary, view.quotes))
		} else if quotes := stoppedSSHUnits(node.Host); quotes != nil && givenLogsShow(b, SSHUnavailable) {
			findings = append(findings, sshdDownFinding(node, fmt.Sprintf("The SSH server of %s does not run.", node.Name), quotes))
		}
	}
	return Verdict{Findings: findings, RuledOut: allEnteredBySSH(b)}
}

// stoppedSSHUnits looks at a node from inside, as with --local at its console.
func stoppedSSHUnits(h evidence.Host) []Quote {
	listeners, collected := evidence.HostListeners.Of(h)
	serves := slices.ContainsFunc(listeners, func(l evidence.Listener) bool { return l.Process == "sshd" || l.Address.Port() == cluster.SSHPort })
	if h.Access.Transport == evidence.TransportSSH || !collected || serves || len(evidence.HostIdentity.Get(h).Installed) == 0 {
		return nil
	}
	var quotes []Quote
	for _, name := range []string{"ssh.service", "sshd.service", "ssh.socket", "sshd.socket"} {
		unit, installed := evidence.HostUnits.Get(h)[name]
		if unit.Active == "active" {
			return nil
		}
		// A workstation's server is often just disabled.
		if installed && (unit.Load == "masked" || unit.Wanted()) {
			quotes = append(quotes, Quote{Source: h.Name + ": systemctl", Text: fmt.Sprintf("%s is %s and %s", name, unit.FileState, unit.Active)})
		}
	}
	return quotes
}

func sshdDownFinding(node *cluster.Node, summary string, quotes []Quote) Finding {
	return Finding{Node: node.Name, Summary: summary, Evidence: quotes, Fix: []Step{{
		Where: node.Name, Via: ViaConsole, Effect: Repairs,
		Why:     "Start the SSH server, now and at every boot. This also unmasks it and makes any missing host keys.",
		Command: startSSHDCommand,
	}, {
		Where: node.Name, Via: ViaConsole, Effect: Inspects,
		Why:     "If the port stays closed: is the server installed, is its configuration valid, where does it listen, and does a firewall rule send the reset?",
		Command: "sshd -T | grep -iE '^(port|listenaddress) '; journalctl -u ssh -u sshd -n 20 --no-pager; { iptables-save; nft list ruleset; } | grep reset",
	}}}
}

// allEnteredBySSH reports whether SSH was tried, and worked on every host.
func allEnteredBySSH(b *scene) bool {
	return slices.ContainsFunc(b.Hosts, func(h evidence.Host) bool { return h.Access.Transport == evidence.TransportSSH }) &&
		!slices.ContainsFunc(b.Hosts, func(h evidence.Host) bool { return !h.Access.Entered })
}
