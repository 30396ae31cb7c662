package evidence

// HostFirewall is a host's packet filter.
var HostFirewall = newFact[PacketFilter]("firewall")

// PacketFilter is the rule sets as their own tools print them.
type PacketFilter struct {
	// IPTables holds the output of each NAME-save by NAME, such as iptables-legacy or ip6tables-nft.
	IPTables map[string]string `json:"iptables,omitempty"`
	// IPSets is the output of `ipset save`.
	IPSets string `json:"ipsets,omitempty"`
	// NFTJSON and NFTText are `nft list ruleset` with -j and with -a.
	NFTJSON string `json:"nftJSON,omitempty"`
	NFTText string `json:"nftText,omitempty"`
}
