package detectors

import (
	"fmt"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
)

func subnetExhaustedLive(b *evidence.Bundle) Verdict {
	return launchVerdict(b, evidence.NoAddresses, func(g cloudGroup, errors []evidence.LaunchError) (Finding, bool) {
		subnet, known := subnetNamedIn(g.cloud, errors[0].Resource)
		f := Finding{Summary: g.shortfall() + ": its subnet has no free addresses."}
		if !known {
			return f, true
		}
		var full evidence.AddressRange
		i := slices.IndexFunc(subnet.Ranges, func(r evidence.AddressRange) bool { return r.Free < r.PerMachine*int64(g.wanted()) })
		switch {
		case i >= 0:
			full = subnet.Ranges[i]
			f.Summary = fmt.Sprintf("%s: %s.", g.shortfall(), describeFull(subnet, full, g.wanted()))
			f.Evidence = []Quote{cloudQuote(g.cloud, "subnet "+subnet.Name, "%s: %d addresses free, %d reserved and idle", full.Prefix, full.Free, full.Idle)}
		case len(subnet.Ranges) > 0:
			return f, false // addresses have been freed since
		}
		f.Fix = cloudFix(g.cloud, func(r cloudRemedies) []Step { return r.addAddresses(g, subnet, full) })
		return f, true
	})
}

// subnetNamedIn finds the subnet of an error, which may append the name of a pod range to it.
func subnetNamedIn(cloud *evidence.Cloud, resource string) (best evidence.Subnet, found bool) {
	for _, s := range cloud.Subnets {
		if strings.HasPrefix(resource, s.ID) && len(s.ID) >= len(best.ID) {
			best, found = s, true
		}
	}
	return best, found
}

func describeFull(subnet evidence.Subnet, full evidence.AddressRange, machines int) string {
	name := "range"
	if full.Name != "" {
		name = "pod range " + full.Name
	}
	text := fmt.Sprintf("%s %s of subnet %s has %d free addresses, and the group needs %d", name, full.Prefix, subnet.Name, full.Free, full.PerMachine*int64(machines))
	if full.Idle > 0 {
		text += fmt.Sprintf("; %d static addresses in it are attached to nothing", full.Idle)
	}
	return text
}
