package detectors

import (
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/falterlab/falter/detectors/evidence"
)

var cloudNow = time.Date(2026, 3, 9, 12, 0, 0, 0, time.UTC)

// soundCloud has one group, with the one machine that it should have.
func soundCloud() evidence.Cloud {
	return evidence.Cloud{
		Provider: evidence.GCP, Account: "shop", Location: "r1", Cluster: "c",
		Groups: []evidence.NodeGroup{{
			Name: "web", Size: &evidence.GroupSize{Target: 1}, Identity: "nodes@shop", QuotaUse: map[string]float64{"CPUS": 4},
			Machines: []evidence.Machine{{Name: "m1", Zone: "a", CreatedAt: cloudNow.Add(-48 * time.Hour), Subnet: "s",
				Address: netip.MustParseAddr("10.0.0.5"), Tags: []string{"node"}}},
			Needs: []evidence.Flow{{To: "the control plane", Addresses: []netip.Addr{netip.MustParseAddr("172.16.0.2")}, Protocol: "tcp", Port: 443}},
		}},
		Identities: []evidence.Identity{{Name: "nodes@shop", State: evidence.IdentityEnabled}},
		Subnets:    []evidence.Subnet{{ID: "s", Name: "s", Network: "n", Account: "host"}},
	}
}

// judgeCloud wants one finding that holds the text, or none when the text is empty.
func judgeCloud(t *testing.T, name string, live func(*scene) Verdict, cloud evidence.Cloud, want string) {
	t.Helper()
	findings := live(newScene(&evidence.Bundle{CollectedAt: cloudNow, Clouds: []evidence.Cloud{cloud}})).Findings
	var text strings.Builder
	for _, f := range findings {
		text.WriteString(f.Summary)
		for _, step := range f.Fix {
			text.WriteString("\n" + step.Command)
		}
	}
	if len(findings) != min(len(want), 1) || !strings.Contains(text.String(), want) {
		t.Errorf("%s: got %d findings, want %q:\n%s", name, len(findings), want, &text)
	}
}

func TestALaunchErrorCountsOnlyWhileItStands(t *testing.T) {
	const minute, undated = time.Minute, -1
	for name, tc := range map[string]struct {
		errorAge, machineAge time.Duration
		machineZone          string
		target               int
		autoscaled, stands   bool
	}{
		"a machine is missing":                {minute, time.Hour, "a", 2, false, true},
		"part of one attempt succeeded":       {2 * minute, 2*minute - 5*time.Second, "a", 2, false, true},
		"only another zone delivered":         {20 * minute, minute, "b", 2, false, true},
		"stated without a date":               {undated, time.Hour, "a", 2, false, true},
		"the autoscaler backed off":           {5 * minute, time.Hour, "a", 1, true, true},
		"last week's, and a new scale-up":     {7 * 24 * time.Hour, 30 * 24 * time.Hour, "a", 2, true, false},
		"the zone has delivered since":        {20 * minute, 10 * minute, "a", 2, false, false},
		"the group is whole":                  {minute, time.Hour, "a", 1, false, false},
		"the group is whole, without a date":  {undated, time.Hour, "a", 1, true, false},
		"the autoscaler found another zone":   {5 * minute, 4 * minute, "b", 1, true, false},
		"the autoscaler has not tried lately": {45 * minute, time.Hour, "a", 1, true, false},
	} {
		cloud := soundCloud()
		g := &cloud.Groups[0]
		g.Size.Target, g.Machines[0].Zone, g.Machines[0].CreatedAt = tc.target, tc.machineZone, cloudNow.Add(-tc.machineAge)
		g.LaunchErrors = []evidence.LaunchError{{Kind: evidence.NoCapacity, Zone: "a"}}
		if tc.errorAge != undated {
			g.LaunchErrors[0].Time = cloudNow.Add(-tc.errorAge)
		}
		if tc.autoscaled {
			g.Autoscaling = &evidence.SizeRange{Max: 5}
		}
		judgeCloud(t, name, capacityUnavailableLive, cloud, map[bool]string{true: "to give in a"}[tc.stands])
	}
}

func failingToLaunch(e evidence.LaunchError) evidence.Cloud {
	cloud := soundCloud()
	e.Time = cloudNow.Add(-time.Minute)
	cloud.Groups[0].Size.Target, cloud.Groups[0].LaunchErrors = 3, []evidence.LaunchError{e}
	return cloud
}

func TestPresentFiguresOutrankALaunchError(t *testing.T) {
	cloud := failingToLaunch(evidence.LaunchError{Kind: evidence.OverQuota, Quota: "CPUS"})
	judgeCloud(t, "figures unread", quotaExceededLive, cloud, "quota CPUS is reached")
	cloud.Quotas = []evidence.Quota{{ID: "CPUS", Region: "r1", Used: 30, Limit: 37}}
	judgeCloud(t, "one short", quotaExceededLive, cloud, "needs 8 more, which takes a limit of 38")
	cloud.Quotas[0].Limit = 38
	judgeCloud(t, "raised since", quotaExceededLive, cloud, "")

	cloud = failingToLaunch(evidence.LaunchError{Kind: evidence.NoAddresses, Resource: "s-pods-1f"})
	cloud.Subnets[0].Ranges = []evidence.AddressRange{
		{Prefix: netip.MustParsePrefix("10.0.0.0/24"), Free: 200, PerMachine: 1},
		{Name: "pods", Prefix: netip.MustParsePrefix("10.4.0.0/23"), Free: 256, PerMachine: 256},
	}
	judgeCloud(t, "pod range", subnetExhaustedLive, cloud, "pod range pods 10.4.0.0/23 of subnet s has 256 free addresses, and the group needs 512")
	cloud.Subnets[0].Ranges[1].Free = 512
	judgeCloud(t, "freed since", subnetExhaustedLive, cloud, "")
}

func TestSpotIsOfferedOnDemand(t *testing.T) {
	cloud := failingToLaunch(evidence.LaunchError{Kind: evidence.NoCapacity, Zone: "a"})
	cloud.Groups[0].Spot = true
	judgeCloud(t, "spot", capacityUnavailableLive, cloud, "node-pools create web-on-demand")
}

func TestIdentitiesMatterOnlyToGroupsThatUseThem(t *testing.T) {
	cloud := soundCloud()
	cloud.Identities[0].Lacks = []string{"roles/node"}
	judgeCloud(t, "nodes register without the role", iamDeniedLive, cloud, "")
	cloud.Identities[0].Unmapped = true
	judgeCloud(t, "unmapped", iamDeniedLive, cloud, "is not mapped")

	cloud.Identities[0] = evidence.Identity{Name: "a b;c", State: evidence.IdentityDisabled}
	judgeCloud(t, "unused", iamDisabledLive, cloud, "")
	cloud.Groups[0].Identity = "a b;c"
	judgeCloud(t, "used, and quoted", iamDisabledLive, cloud, "enable 'a b;c'")
	cloud.Groups[0].Size.Target, cloud.Groups[0].Machines = 0, nil
	judgeCloud(t, "kept empty", iamDisabledLive, cloud, "")
	cloud.Groups[0].Autoscaling = &evidence.SizeRange{Max: 3}
	judgeCloud(t, "scaled to zero", iamDisabledLive, cloud, "which is disabled")
}

func TestTheFirstMatchingRuleDecides(t *testing.T) {
	type rules = []evidence.CloudRule
	const allow, deny, delegate = evidence.RuleAllows, evidence.RuleDenies, evidence.RuleDelegates
	ranges := func(cidr string) []netip.Prefix { return []netip.Prefix{netip.MustParsePrefix(cidr)} }
	ports := func(protocol string, first, last uint16) []evidence.CloudPorts {
		return []evidence.CloudPorts{{Protocol: protocol, First: first, Last: last}}
	}
	denyAll := evidence.CloudRule{Name: "all", Priority: 7, Action: deny}
	for name, tc := range map[string]struct {
		rules rules
		want  string
	}{
		"deny":                    {rules{denyAll, {Action: allow}}, "--priority 6"},
		"priority 0":              {rules{{Name: "top", Action: deny}}, "update top"},
		"a port range":            {rules{{Name: "low", Action: deny, Ports: ports("tcp", 1, 1024)}}, "rule low"},
		"the allowance misses":    {rules{{Action: allow, Destinations: ranges("172.17.0.0/16")}, denyAll}, "rule all"},
		"delegated to a denial":   {rules{{Policy: "org", Action: delegate}, {Policy: "org", Action: allow}, denyAll}, "rule all"},
		"opaque, then a denial":   {rules{{Action: deny, Opaque: true}, denyAll}, "rule all"},
		"allowed first":           {rules{{Action: allow, Tags: []string{"db", "node"}}, denyAll}, ""},
		"other machines":          {rules{{Action: deny, Tags: []string{"db"}}}, ""},
		"other sources":           {rules{{Action: deny, Sources: ranges("10.1.0.0/16")}}, ""},
		"other port":              {rules{{Action: deny, Ports: ports("tcp", 25, 25)}}, ""},
		"other protocol":          {rules{{Action: deny, Ports: ports("udp", 443, 443)}}, ""},
		"IPv6":                    {rules{{Action: deny, Destinations: ranges("::/0")}}, ""},
		"delegated past a denial": {rules{{Policy: "org", Action: delegate}, {Policy: "org", Action: deny}}, ""},
		"an opaque allowance":     {rules{{Action: allow, Opaque: true}, denyAll}, ""},
		"an opaque denial":        {rules{{Action: deny, Opaque: true}}, ""},
	} {
		cloud := soundCloud()
		cloud.Subnets[0].Firewalls = []evidence.Firewall{{Rules: tc.rules}}
		judgeCloud(t, name, portBlockedCloud, cloud, tc.want)
	}

	cloud := soundCloud()
	cloud.Subnets[0].Firewalls = []evidence.Firewall{{Rules: rules{{Action: allow}}}, {Rules: rules{denyAll}}}
	judgeCloud(t, "a second firewall", portBlockedCloud, cloud, "rule all")
	cloud.Groups[0].Needs[0].Presumed = true
	judgeCloud(t, "a presumed address, and nodes register", portBlockedCloud, cloud, "")
}

func TestRoutesAreJudgedOnlyWhenAllAreKnown(t *testing.T) {
	type routes = []evidence.CloudRoute
	internet := evidence.CloudRoute{Destination: netip.MustParsePrefix("0.0.0.0/0"), Priority: 1000, Internet: true}
	for name, tc := range map[string]struct {
		routing *evidence.Routing
		want    string
	}{
		"unknown":            {nil, ""},
		"none":               {&evidence.Routing{}, "no route to the control plane at 172.16.0.2"},
		"for other machines": {&evidence.Routing{Routes: routes{{Destination: internet.Destination, Tags: []string{"db"}}}}, "no route"},
		"with NAT":           {&evidence.Routing{Routes: routes{internet}}, ""},
		"without NAT":        {&evidence.Routing{Routes: routes{internet}, NeedsPublicAddress: true}, "neither NAT nor private access"},
		"an appliance wins":  {&evidence.Routing{Routes: routes{internet, {Destination: internet.Destination, Priority: 9}}, NeedsPublicAddress: true}, ""},
		"a longer one wins": {&evidence.Routing{NeedsPublicAddress: true,
			Routes: routes{internet, {Destination: netip.MustParsePrefix("172.16.0.0/28"), Priority: 2000}}}, ""},
	} {
		cloud := soundCloud()
		cloud.Subnets[0].Routing = tc.routing
		judgeCloud(t, name+", and nodes register", routeMissingCloud, cloud, "")
		cloud.Groups[0].JoinFailure = "only 0 nodes out of 1 have registered"
		judgeCloud(t, name, routeMissingCloud, cloud, tc.want)
	}
}
