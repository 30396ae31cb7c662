package gcp

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"

	"google.golang.org/api/compute/v1"
	"google.golang.org/api/container/v1"

	"github.com/falterlab/falter/detectors/evidence"
)

func decode[T any](t *testing.T, text string) *T {
	var value T
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return &value
}

func TestRulesAreOrderedAsGoogleTriesThem(t *testing.T) {
	effective := decode[compute.NetworksGetEffectiveFirewallsResponse](t, `{
	"firewalls": [
		{"name": "allow-tie", "direction": "EGRESS", "priority": 500, "allowed": [{"IPProtocol": "6", "ports": ["443", "8000-9000"]}]},
		{"name": "deny-tie", "direction": "EGRESS", "priority": 500, "denied": [{"IPProtocol": "all"}], "destinationRanges": ["10.0.0.2"]},
		{"name": "first", "direction": "EGRESS", "allowed": [{"IPProtocol": "udp"}]},
		{"name": "off", "direction": "EGRESS", "disabled": true, "denied": [{"IPProtocol": "all"}]},
		{"name": "inbound", "direction": "INGRESS", "denied": [{"IPProtocol": "all"}]}],
	"firewallPolicys": [
		{"name": "net", "type": "NETWORK", "rules": [{"ruleName": "by-name", "direction": "EGRESS", "action": "allow",
			"match": {"destFqdns": ["example.com"], "destIpRanges": ["10.9.0.0/16"]}}]},
		{"name": "org", "type": "HIERARCHY", "rules": [
			{"priority": 9, "direction": "EGRESS", "action": "goto_next", "match": {}},
			{"priority": 1, "direction": "EGRESS", "action": "deny", "match": {}, "targetResources": ["projects/p/global/networks/other"]}]}]}`)
	for order, want := range map[string][]string{
		"AFTER_CLASSIC_FIREWALL":  {"9", "first", "deny-tie", "allow-tie", "by-name", "implied allow egress"},
		"BEFORE_CLASSIC_FIREWALL": {"9", "by-name", "first", "deny-tie", "allow-tie", "implied allow egress"},
	} {
		var names []string
		byName := map[string]evidence.CloudRule{}
		for _, rule := range firewall(&compute.Network{Name: "main", NetworkFirewallPolicyEnforcementOrder: order}, effective).Rules {
			names, byName[rule.Name] = append(names, rule.Name), rule
		}
		if !slices.Equal(names, want) {
			t.Errorf("%s: got %q", order, names)
		}
		ports := []evidence.CloudPorts{{Protocol: "tcp", First: 443, Last: 443}, {Protocol: "tcp", First: 8000, Last: 9000}}
		if !slices.Equal(byName["allow-tie"].Ports, ports) || byName["deny-tie"].Destinations[0].String() != "10.0.0.2/32" ||
			!byName["by-name"].Opaque || byName["by-name"].Destinations != nil || byName["9"].Action != evidence.RuleDelegates {
			t.Errorf("%s: got %+v", order, byName)
		}
	}
}

func TestErrorsInAPoolsConditionsAreTranslated(t *testing.T) {
	const wrapper = "Not all instances running in IGM after 41s. Expected 3, running 1, transitioning 2. Current errors: "
	for text, want := range map[string]evidence.LaunchError{
		"[GCE_QUOTA_EXCEEDED]: Instance 'a' creation failed: Quota 'SSD_TOTAL_GB' exceeded. Limit: 250.0": {Kind: evidence.OverQuota, Quota: "SSD_TOTAL_GB"},
		"[GCE_STOCKOUT]: The zone 'projects/p/zones/us-east1-b' has none. Consider trying your request in the us-east1-c, us-east1-d zone(s)": {
			Kind: evidence.NoCapacity, Zone: "us-east1-b", OtherZones: []string{"us-east1-c", "us-east1-d"}},
		"[IP_SPACE_EXHAUSTED_WITH_DETAILS]: IP space of 'projects/p/regions/r/subnetworks/s-pods-1f' is exhausted.": {
			Kind: evidence.NoAddresses, Resource: "projects/p/regions/r/subnetworks/s-pods-1f"},
		"[CONDITION_NOT_MET]: Constraint constraints/compute.vmExternalIpAccess violated": {Kind: evidence.OtherError},
	} {
		want.Message = wrapper + text
		if got := statedErrors([]string{"no code here", want.Message}); len(got) != 1 || !reflect.DeepEqual(got[0], want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestAllocatableIsWhatGKEOffers(t *testing.T) {
	for _, tc := range []struct {
		machine  compute.MachineType
		cpu, mib int64
	}{
		{compute.MachineType{Name: "e2-medium", GuestCpus: 2, MemoryMb: 4096, IsSharedCpu: true}, 940, 2972},
		{compute.MachineType{Name: "e2-standard-2", GuestCpus: 2, MemoryMb: 8192}, 1930, 6248},
		{compute.MachineType{Name: "n2-standard-8", GuestCpus: 8, MemoryMb: 32768}, 7910, 29022},
	} {
		if got := allocatable(&tc.machine); got["cpu"] != tc.cpu || got["memory"]/mib != tc.mib {
			t.Errorf("%s: got %dm and %d MiB", tc.machine.Name, got["cpu"], got["memory"]/mib)
		}
	}
}

func TestAutoscalingLimitsCoverAllZones(t *testing.T) {
	for text, want := range map[string]evidence.SizeRange{
		`{"enabled": true, "minNodeCount": 1, "maxNodeCount": 3}`:           {Min: 2, Max: 6},
		`{"enabled": true, "totalMinNodeCount": 1, "totalMaxNodeCount": 3}`: {Min: 1, Max: 3},
	} {
		if got := autoscaling(decode[container.NodePool](t, `{"locations": ["a", "b"], "autoscaling": `+text+`}`)); *got != want {
			t.Errorf("%s: got %+v", text, got)
		}
	}
}
