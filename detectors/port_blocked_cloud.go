package detectors

import (
	"fmt"

	"github.com/falterlab/falter/detectors/evidence"
)

// portBlockedCloud finds the rules of a cloud's firewall that keep machines from registering.
func portBlockedCloud(b *scene) Verdict {
	return Verdict{Findings: pathFindings(b, func(p cloudPath) (string, Finding) {
		rule, denied := p.denial()
		if !denied {
			return "", Finding{}
		}
		fix := cloudFix(p.group.cloud, func(r cloudRemedies) []Step { return r.allowFlow(p, rule) })
		if rule.Implied {
			return impliedDenial(p, rule, fix)
		}
		name := "rule " + rule.Name
		if rule.Policy != "" {
			name += " of policy " + rule.Policy
		}
		return p.network() + name, Finding{
			Summary: fmt.Sprintf("Firewall %s (priority %d) in %s stops node group %s from reaching %s on %s port %d.",
				name, rule.Priority, p.network(), p.group.Name, p.destination(), p.flow.Protocol, p.flow.Port),
			Evidence: []Quote{cloudQuote(p.group.cloud, p.network(), "the first rule to match %s (%s) to %s:%d is %s, priority %d: deny",
				p.machine.Name, p.machine.Address, p.flow.Addresses[0], p.flow.Port, name, rule.Priority)},
			Fix: fix,
		}
	})}
}

// impliedDenial words a firewall that stops a path by having no rule for it.
func impliedDenial(p cloudPath, rule evidence.CloudRule, fix []Step) (string, Finding) {
	rules := "outbound rule of " + rule.Policy
	if rule.Inbound {
		rules = "inbound rule of " + rule.Policy
	}
	return p.network() + rules, Finding{
		Summary: fmt.Sprintf("No %s in %s lets node group %s reach %s on %s port %d.",
			rules, p.network(), p.group.Name, p.destination(), p.flow.Protocol, p.flow.Port),
		Evidence: []Quote{cloudQuote(p.group.cloud, p.network(), "no %s matches %s (%s) to %s on port %d",
			rules, p.machine.Name, p.machine.Address, p.destination(), p.flow.Port)},
		Fix: fix,
	}
}
