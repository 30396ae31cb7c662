package detectors

import "time"

var _ = register(Detector{
	Cause: ClockSkew,
	Page: Page{
		Title:      "A node's clock is off",
		What:       "Certificates, tokens and signed cloud requests hold only between two times. A machine whose clock is behind sees a new certificate as not yet valid, and one that is ahead issues such certificates.",
		LookAlikes: "`has expired or is not yet valid` is the clock when the current time `is before` the certificate's. etcd's drift warning includes the round trip, so a drift no larger than that is a slow network.",
		Fix:        "Run an NTP client on every node, and on the hypervisor. Certificates that were made while the clock was ahead must be made again.",
	},
	Explains:  brokenEtcd,
	Hides:     []Cause{CertExpired, RegistryUnreachable, CredentialsInvalid, JoinTokenInvalid, CNIMissing},
	Check:     onNode("each node", Inspects, "The clocks must agree to within a second, and be synchronized.", "date -u; timedatectl"),
	ClearedBy: []Ref{kubeadmJoined, clusterBuilt, serverUp, nodeRegistered},
	Messages: []Message{
		{Name: "certificate", Phrases: []string{" is before "}, Regexp: `current time (?P<now>\d{4}-\S+) is before ` + certificateLimit, Tells: tellEarlyClock},
		{Name: "etcd", Phrases: []string{"clock difference against peer", "prober found high clock drift"}, Regexp: mayHold(`(?:too high \[|clock-drift"?[:=] ?"?)(?P<took>`+duration+`)`, `rtt"?[:=] ?"?(?P<rtt>`+duration+`)`),
			Enough: func(f Facts) bool { return f["slowest"] == "" || f.Duration("rtt") < time.Second }, Says: "etcd finds a peer's clock {slowest|more than a second} away from its own"},
		{Name: "not-yet", Phrases: []string{"certificate is not valid yet", "certificate is not yet valid", "token is not valid yet", "Token used before issued", "token not valid yet", "is not valid yet (invalid for another", "token issued in the future", "CERT_NOT_YET_VALID"},
			Says: "A certificate, token or signature is dated in this machine's future"},
		{Name: "cloud", Phrases: []string{"RequestTimeTooSkewed", "Signature not yet current", "Signature expired: ", "Check your iat and exp values"}, Says: "The cloud refuses requests because the time in their signature is off"},
		{Name: "measured", Phrases: []string{"Clock skew detected", "NodeClockSkewDetected", "NTP is not synchronized", "System clock synchronized: no"}, Hint: true},
		statement("A check found that the clocks disagree",
			`(?:clock|time) (?:drift|skew|difference|offset)`+gap+`(?:too (?:high|large|big|great)|exceed|(?:higher|greater|larger|more) than)|(?:clocks?|system time)`+gap+`(?:is|are) (?:out of sync|off by|skewed|(?:ahead|behind) by)`,
			"clock drift", "clock skew", "clock offset", "time drift", "time skew", "time difference", "time offset", "out of sync", "is off by", "is skewed", "ahead by", "behind by").unless(`mon\.\w|clocksource`),
	},
	Fix: steps(onNode("each node", Manual, "Find the machine whose time is wrong, and let NTP set it. With chrony, `chronyc makestep` sets it at once.", "date -u; timedatectl set-ntp true")),
})

// tellEarlyClock leaves out the current time, which differs in every line.
func tellEarlyClock(f Facts) string {
	const early = "A certificate is valid only from {limit}: this machine's clock is behind, or its issuer's was ahead"
	now, errNow := time.Parse(time.RFC3339, f["now"])
	limit, errLimit := time.Parse(time.RFC3339, f["limit"])
	if errNow != nil || errLimit != nil {
		return early
	}
	return early + ", by at least " + roughly(limit.Sub(now))
}
