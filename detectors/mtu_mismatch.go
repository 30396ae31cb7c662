package detectors

var _ = register(Detector{
	Cause: MTUMismatch,
	Page: Page{
		Title:      "Large packets are dropped on the way",
		What:       "A link on the path, often a VPN, a tunnel or an overlay, carries smaller packets than the node sends, and nothing tells the node so. Connections open, and then hang at the first large packet, which is usually the TLS certificate.",
		LookAlikes: "`TLS handshake timeout` also comes from an overloaded server or a proxy. It is the MTU when a small ping passes and a large one that may not be fragmented does not.",
		Fix:        "Lower the interface's MTU to what the path carries, and the network plugin's by its overhead again: 50 bytes for VXLAN, 80 for WireGuard.",
	},
	Explains:  brokenNetwork,
	Hides:     []Cause{RegistryUnreachable, EtcdSlowNetwork, EtcdQuorumLost, CNIMissing},
	Check:     onNode(failingNode, Inspects, "If the small ping passes and the large one does not, the path carries less than 1500 bytes.", "ping -c 2 -W 2 CONTROL_PLANE; ping -c 2 -W 2 -M do -s 1472 CONTROL_PLANE"),
	Local:     true,
	ClearedBy: provisioned,
	Messages: []Message{
		{Name: "kernel", Phrases: []string{"dropped over-mtu packet"}, Regexp: `(?P<link>[\w.-]+): dropped over-mtu packet: (?P<size>\d+) > (?P<mtu>\d+)`, Says: "{link} drops packets of {size} bytes, since its MTU is {mtu}"},
		{Name: "path", Phrases: []string{"Frag needed and DF set", "need to frag (mtu", "Packet too big: mtu"}, Regexp: `mtu ?=? ?(?P<mtu>\d+)`, Yields: true, Says: "A router on the path carries no more than {mtu} bytes"},
		{Name: "weave", Phrases: []string{"Dropping too big"}, Regexp: mayHold(`PMTU: (?P<mtu>\d+)`), Says: "Weave drops frames that are larger than the path's {mtu|MTU in} bytes"},
		{Name: "too-long", Phrases: []string{"message too long, mtu", "Fragmentation needed"}, Hint: true},
		statement("Packets, or an interface's MTU, are larger than the link allows",
			`mtu mismatch|mismatch`+gap+`\bmtu\b|invalid mtu|mtu`+gap+`(?:is too (?:small|large|big|high)|(?:greater|larger|bigger|higher) than|exceeds)|`+
				`(?:packet|frame)s?`+gap+`(?:exceeds?|(?:larger|bigger|greater) than|too (?:big|large|long))`+gap+`mtu`,
			"MTU").unless(`local error|EMSGSIZE|DEBU`),
	},
	Fix: steps(
		onNode(thisNode, Inspects, "Find the largest packet that the path carries.", "tracepath -n CONTROL_PLANE"),
		onNode(thisNode, Manual, "Lower the interface to it, and make that last. Set the network plugin's MTU lower by its overhead, and recreate the pods.", "ip link set dev INTERFACE mtu {mtu|1400}")),
})
