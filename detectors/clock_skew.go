package detectors

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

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
	Fix:    steps(onNode("each node", Manual, "Find the machine whose time is wrong, and let NTP set it. With chrony, `chronyc makestep` sets it at once.", "date -u; timedatectl set-ntp true")),
	OnNode: clockIsOff,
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

// tolerableSkew is far above what a busy machine adds to the measurement.
const tolerableSkew = 30 * time.Second

func clockIsOff(b *scene, node *cluster.Node) *Finding {
	clock, read := evidence.HostClock.Of(node.Host)
	// The right time is that of most machines, the operator's among them.
	offsets := []time.Duration{0}
	for _, other := range b.known.Nodes {
		if theirs, ok := evidence.HostClock.Of(other.Host); ok {
			offsets = append(offsets, theirs.AtLeast)
		}
	}
	slices.SortFunc(offsets, func(a, b time.Duration) int { return cmp.Compare(a.Abs(), b.Abs()) })
	agreeing := func(offset time.Duration) int {
		return len(slices.DeleteFunc(slices.Clone(offsets), func(o time.Duration) bool { return (o - offset).Abs() > tolerableSkew }))
	}
	right := slices.MaxFunc(offsets, func(a, b time.Duration) int { return agreeing(a) - agreeing(b) })
	f := &Finding{Fix: []Step{at(node, Manual, "Let NTP set the clock. With chrony, `chronyc makestep` sets it at once. Certificates that were made meanwhile must be made again.", "timedatectl set-ntp true")}}
	switch {
	case !read:
		return nil
	case clock.AtLeast-right > tolerableSkew:
		f.Summary = fmt.Sprintf("The clock of %s is %s ahead of the other machines'.", node.Name, roughly(clock.AtLeast-right))
	case right-clock.AtMost > tolerableSkew:
		f.Summary = fmt.Sprintf("The clock of %s is %s behind the other machines'.", node.Name, roughly(right-clock.AtMost))
	default:
		return madeInTheFuture(node, b.CollectedAt.Add(clock.AtMost), f)
	}
	f.Evidence = measured(node, "date", "%s, when this machine's was %s", b.CollectedAt.Add(clock.AtLeast).Format(time.RFC3339), b.CollectedAt.Format(time.RFC3339))
	return f
}

// madeInTheFuture finds the trace of a clock that was ahead, and has been set since.
func madeInTheFuture(node *cluster.Node, now time.Time, f *Finding) *Finding {
	for _, c := range certificatesInUse(node) {
		if c.NotBefore.Sub(now) > tolerableSkew {
			f.Summary = fmt.Sprintf("%s on %s is not valid for another %s: a clock was ahead when it was made.", c.File, node.Name, roughly(c.NotBefore.Sub(now)))
			f.Evidence = measured(node, c.File, "valid from %s", c.NotBefore.Format(time.RFC3339))
			return f
		}
	}
	return nil
}
