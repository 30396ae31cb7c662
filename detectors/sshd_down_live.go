package detectors

import (
	"fmt"
	"slices"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

// startSSHDCommand copes with either name of the unit, with masks, with socket activation and with missing host keys.
const startSSHDCommand = `ssh-keygen -A
for unit in ssh.service sshd.service ssh.socket sshd.socket; do systemctl -q unmask $unit; systemctl -q unmask --runtime $unit; done 2>/dev/null
rm -f /etc/ssh/sshd_not_to_be_run
unit=sshd; systemctl cat ssh.service >/dev/null 2>&1 && unit=ssh
systemctl reset-failed $unit.service $unit.socket 2>/dev/null || :
if systemctl -q is-enabled $unit.socket 2>/dev/null; then systemctl stop $unit.service; unit=$unit.socket; fi
systemctl -q enable $unit && systemctl restart $unit`

func sshdDownLive(b *evidence.Bundle) Verdict {
	known := cluster.New(b.Hosts)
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
func allEnteredBySSH(b *evidence.Bundle) bool {
	return slices.ContainsFunc(b.Hosts, func(h evidence.Host) bool { return h.Access.Transport == evidence.TransportSSH }) &&
		!slices.ContainsFunc(b.Hosts, func(h evidence.Host) bool { return !h.Access.Entered })
}
