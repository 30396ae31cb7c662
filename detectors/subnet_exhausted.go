package detectors

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
)

var podRangeFix = steps(
	onNode(thisNode, Inspects, "Compare the addresses that are held with the pods that run. Far more addresses than pods is a leak: drain the node, empty this folder and reboot.",
		`find /var/lib/cni/networks -type f -name '*.*.*.*' | wc -l; crictl pods -q --state ready | wc -l`),
	atDesk(Manual, "If the range {range|of the node} is really full, lower the kubelet's maxPods, or give nodes larger ranges (--node-cidr-mask-size).",
		`kubectl get nodes -o custom-columns=NAME:.metadata.name,RANGE:.spec.podCIDR,PODS:.status.capacity.pods`))

var addressAssigned = signal(Message{Name: "address-assigned", Phrases: []string{"Set node PodCIDR"}})

var _ = register(Detector{
	Cause: SubnetExhausted,
	Page: Page{
		Title:      "The subnet or pod range has no free addresses",
		What:       "Each node takes an address from its subnet and a block, or an address a pod, from the pod range. When either is used up, new machines are refused or their pods never start.",
		LookAlikes: "A quota of addresses (`IN_USE_ADDRESSES`, `AddressLimitExceeded`) is `quota-exceeded`. The AWS CNI's `failed to assign an IP address to container` also shows while its agent starts, or when an instance holds all that it can, so it settles nothing.",
		Fix:        "Add or widen a range, or lower the pods a node may run, which shrinks each node's share. On one node, look first for addresses that dead pods still hold.",
	},
	Explains:  []SymptomID{NodesMissing, PodUnschedulable, NodeNotReady},
	Hides:     []Cause{CNIMissing, GuestNoIP},
	Check:     viaCloud(Inspects, "A subnet with fewer free addresses than a node and its pods need is the cause.", `aws ec2 describe-subnets --query 'Subnets[].[SubnetId,CidrBlock,AvailableIpAddressCount]' --output table  # GKE: gcloud container clusters describe CLUSTER --format='yaml(ipAllocationPolicy)'`),
	ClearedBy: cloudProvisioned,
	Messages: []Message{
		{Name: "gce", Phrases: []string{"IP space of '", "IP_SPACE_EXHAUSTED", "IP space exhausted", "scale.up.error.ip.space.exhausted"}, Regexp: mayHold(`subnetworks/(?P<subnet>[\w-]+)`),
			Says: "The range {subnet|of the nodes or their pods} has no free addresses",
			Fix: steps(viaCloud(Manual, "If the nodes' own range is full, widen it.", `gcloud compute networks subnets expand-ip-range SUBNET --region REGION --prefix-length LENGTH`),
				viaCloud(Manual, "More often it is the pod range, of which each node takes a /24 by default. Add a second one.", `gcloud container clusters update CLUSTER --location LOCATION --additional-pod-ipv4-ranges RANGE_NAME`))},
		{Name: "gke-block", Phrases: []string{"does not have available private IP space", "Couldn't find free blocks in allocated IP ranges"},
			Regexp: mayHold(`network "(?P<network>[\w-]+)"`, `space in (?P<range>[\d./]+)`, `reserve a (?P<block>/\d+)`),
			Says:   "The network {network|of the cluster} has no free {block|large enough} block in {range|its private space}",
			Fix:    steps(viaCloud(Manual, "Delete unused clusters in that network, or ask for a smaller pod range.", `gcloud container clusters create CLUSTER --network {network|NETWORK} --cluster-ipv4-cidr /18`))},
		{Name: "aws", Phrases: []string{"InsufficientFreeAddresses", "not enough free addresses in subnet", "does not have enough free addresses", "InsufficientCidrBlocks", "not have enough free cidr blocks", "SubnetHasInsufficientIPs"},
			Regexp: mayHold(`(?P<subnet>subnet-[0-9a-f]{8,})`), Says: "The subnet {subnet|of the nodes} has too few free addresses",
			Fix: steps(viaCloud(Manual, "Give the nodes a subnet with room; an AWS subnet cannot grow. The VPC CNI holds spare addresses on each node, which WARM_IP_TARGET limits.",
				`aws ec2 describe-subnets --query 'Subnets[].[SubnetId,AvailabilityZone,CidrBlock,AvailableIpAddressCount]' --output table`))},
		{Name: "aks-size", Phrases: []string{"exceeds IPs available"}, Regexp: mayHold(`Pre-allocated IPs (?P<wanted>\d+)`, `IPs available (?P<free>\d+)`, `Cidr (?P<range>[\d./]+\d)`, `Name (?P<subnet>[\w-]+)`),
			Says: "The pool needs {wanted|more} addresses, and the subnet {subnet|given} has {free|fewer}", Fix: azureSubnetFix},
		{Name: "azure-full", Phrases: []string{"SubnetIsFull", "InsufficientSubnetSize", "does not have enough capacity for"}, Regexp: `(?i)SubnetIsFull|InsufficientSubnetSize|capacity for \d+ IP`, Fix: azureSubnetFix},
		{Name: "host-local", Phrases: []string{"no IP addresses available in"}, Regexp: mayHold(`range set: (?P<range>[\w.:-]+\w)`),
			Says: "The node's pod range has no address left ({range|all are held})", Fix: podRangeFix},
		{Name: "node-ranges", Phrases: []string{"no remaining CIDRs left to allocate", "CIDRNotAvailable", "out of subnets"}, ClearedBy: []Ref{addressAssigned},
			Regexp: `no remaining CIDRs|CIDRNotAvailable|lease: out of subnets`, Says: "The cluster's pod range has no block left for another node",
			Fix: steps(onNode(controlPlaneNode, Manual, "The range must hold one block for each node: a /24 holds a single /24. Widen --cluster-cidr, here and in the network plugin.",
				`grep -E 'cluster-cidr|node-cidr-mask' /etc/kubernetes/manifests/kube-controller-manager.yaml`))},
		{Name: "services", Phrases: []string{"range is full"}, Regexp: `(?i)(?:serviceIP|clusterIP|allocate (?:an? )?IP|CIDR)[^"]*range is full`, Says: "An address range of the cluster is full"},
		{Name: "plugin-pool", Phrases: []string{
			"Failed to allocate address: No available addresses", "No available address pools", "no more free affine blocks", "No more free blocks",
			"Could not allocate IP in range", "all CIDR ranges are exhausted", "all pod CIDR ranges are exhausted", "no IPs available in pools", "Assigned 0 out of 1 requested IPv4 addresses",
			"subnet address pool exhausted", "NoAvailableAddress",
		}, Says: "The network plugin's pool has no address left"},
		{Name: "machine-pool", Phrases: []string{
			"No more IP addresses available", "IpAddressGenerationFailure", "No fixed IP addresses available", "Exhausted IP Pools", "InvalidVSwitchId.IpNotEnough",
			"could not find an available, non-overlapping IPv4 address pool", "all predefined address pools have been fully subnetted",
		}, Says: "The network has no address left to give"},
		{Name: "waiting-for-address", Phrases: []string{"failed to assign an IP address to container", "not enough IPs available", "no available IP/Prefix addresses", "No more IPs available"}, Hint: true},
		statement("An address range has nothing left to give",
			`(?:subnet|\bpool|range|cidr)\b`+gap+`(?:(?:has|have) no (?:more )?(?:free|available) (?:ip|address)|(?:ran|run|is) out of (?:ip|address))|(?:\bip|address|subnet|cidr)\b`+gap+`(?:is|are|been) exhausted|(?:address range|subnet|cidr) is too small`,
			"no free IP", "no free address", "no available IP", "no available address", "no more free", "out of IP", "out of address", "is exhausted", "are exhausted", "been exhausted", "is too small").unless(`(?i)quota|retries|\bports?\b`),
	},
	Fix: steps(atDesk(Manual, "Add a range to the pool that the evidence names, or release addresses that nothing uses. This counts the pods that hold one, by node.",
		`kubectl get pods -A --no-headers -o custom-columns=NODE:.spec.nodeName | sort | uniq -c`)),
	Live: together(subnetExhaustedLive, addressesFallShort),
})

var azureSubnetFix = steps(viaCloud(Manual, "With Azure CNI each node takes an address for every pod that it may run. Use a larger subnet than {range|this one}, or fewer pods a node.",
	`az aks nodepool add --resource-group GROUP --cluster-name CLUSTER --name POOL --vnet-subnet-id LARGER_SUBNET_ID --max-pods 30`))

func subnetExhaustedLive(b *scene) Verdict {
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

// addressesFallShort looks ahead to the planned size of each group. Its machines can spread over the subnets.
func addressesFallShort(b *scene) (verdict Verdict) {
	for g := range plannedGroups(b) {
		room := int64(0)
		var tightest evidence.AddressRange
		for _, subnet := range g.cloud.Subnets {
			if len(subnet.Ranges) == 0 {
				room = math.MaxInt32
				continue
			}
			tightest = slices.MinFunc(subnet.Ranges, func(a, b evidence.AddressRange) int {
				return cmp.Compare(a.Free/max(a.PerMachine, 1), b.Free/max(b.PerMachine, 1))
			})
			room += tightest.Free / max(tightest.PerMachine, 1)
		}
		if subnets := g.cloud.Subnets; len(subnets) > 0 && room < int64(g.Missing()) {
			subnet := subnets[len(subnets)-1]
			verdict.Findings = append(verdict.Findings, Finding{
				Summary:  fmt.Sprintf("%s: %s.", g.shortfall(), describeFull(subnet, tightest, g.Missing())),
				Evidence: []Quote{cloudQuote(g.cloud, "subnet "+subnet.Name, "%s: %d addresses free", tightest.Prefix, tightest.Free)},
				Fix:      cloudFix(g.cloud, func(r cloudRemedies) []Step { return r.addAddresses(g, subnet, tightest) }),
			})
		}
	}
	return verdict
}
