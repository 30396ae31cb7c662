package detectors

var _ = register(Detector{
	Cause: IPConflict,
	Page: Page{
		Title:      "Two machines hold one address, or two ranges overlap",
		What:       "Packets for the address reach now one holder and now the other. Where the pod or service range overlaps a real network, traffic for that network stays inside the cluster.",
		LookAlikes: "A `cni0` bridge that `already has an IP address` is `stale-state`. Clones that share a machine id get one DHCP lease. Nodes that all advertise 10.0.2.15 are VirtualBox guests on the wrong interface.",
		Fix:        "Give one holder another address, or choose pod and service ranges that no network in reach uses. A cluster's ranges cannot be changed in place.",
	},
	Explains:  brokenNetwork,
	Hides:     []Cause{CNIMissing, GuestNoIP},
	Check:     onNode(failingNode, Inspects, "Any reply is a second holder of this node's address. No two routes should overlap.", "arping -D -c 3 -I INTERFACE ADDRESS; ip route"),
	ClearedBy: cloudProvisioned,
	Messages: []Message{
		{Name: "calico", Phrases: []string{"is already using the IPv4 address", "is already using the IPv6 address"}, Regexp: mayHold(`node '(?P<holder>[\w.-]+)'`, `address (?P<address>[\da-f.:]+\w)`),
			Says: "The node {holder|of another machine} already uses {address|this address}"},
		{Name: "duplicate", Phrases: []string{"duplicate address", "address conflict", "is using my IP address", "already uses address", "already in use in the network", "duplicate IP", "duplicate use of"},
			Regexp: `(?i)(?:duplicate (?:address|IP(?: address)?|use of)|address conflict|using my IP address|uses address|address)\b\D{0,50}(?P<address>` + ipv4 + `)`, Unless: `(?i)\bno (?:duplicate|address)|ignoring|checking|probing`, Says: "Another machine holds {address}"},
		{Name: "cloud-address", Phrases: []string{"is already being used by another resource", "InvalidIPAddress.InUse", "PrivateIPAddressInUse", "PrivateIPAddressIsAllocated", "IpAddressAlreadyAllocated", "IpAddressInUse", "IP_IN_USE_BY_ANOTHER_RESOURCE", "already allocated in subnet"},
			Regexp: `IP '(?P<address>[\d.]+)'|(?i:IP_?(?:Address|IN_USE))|allocated in subnet`, Says: "The address {address|asked for} belongs to another resource"},
		{Name: "cloud-range", Phrases: []string{"ServiceCidrOverlap", "PodCidrOverlap", "InvalidSubnet.Conflict", "NetcfgSubnetRangesOverlap", "VnetAddressSpacesOverlap", "conflicts with existing subnetwork", "conflicts with an existing subnet", "conflicts with another subnet", "conflicts with reserved IP range", "is conflicted with an existing subnet"},
			Regexp: mayHold(`(?P<range>` + cidr + `)`), Says: "The range {range|asked for} overlaps one that is in use"},
		statement("An address or a range that is asked for is already in use",
			`(?:\d/\d+|cidr|subnet|range|network|pool|route)\b`+gap+`(?:overlaps?|overlapping|conflicts|conflicting|collides|intersects) with|overlap(?:s|ping) `+gap+`\d/\d+|`+
				`(?:ip|address|arp) conflict|(?:\d\.\d+\.\d+(?:/\d+)?[>")\]]?|ip address) is already (?:in use|used|assigned|taken)`,
			"overlap", "conflicts with", "conflicting with", "collides with", "intersects with", "IP conflict", "address conflict", "ARP conflict", "is already in use", "is already used", "is already assigned", "is already taken").unless(`(?i)\b(?:not|no|non|cannot)[ -](?:overlap|conflict|address|ip\b)|skipping subnet|will retry|conflict detection`),
	},
	Fix: steps(onNode(thisNode, Manual, "See which addresses and ranges are in use. Give one of the two holders another address, or choose a range that appears nowhere here or in the cloud's subnets.", "ip -brief address; ip route; ip neighbour")),
})
