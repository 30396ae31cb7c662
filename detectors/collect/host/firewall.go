package host

import (
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
)

// The legacy tools run only where their tables are loaded, so that they load no module.
var _ = register(probe{
	name:      "firewall",
	needsRoot: true,
	script: `
have nft || have iptables-save || skip "neither nft nor iptables is installed"
save() { section "$1"; "$1-save" || skip "$1-save failed"; }
for family in ip ip6; do
	tool=${family}tables
	if read -r _ </proc/net/${family}_tables_names; then
		if have $tool-legacy-save; then save $tool-legacy; else save $tool; fi
	fi
	if have $tool-nft-save; then section $tool-nft; $tool-nft-save; fi
done
if have nft; then
	section nft-json; nft -j list ruleset
	section nft-text; nft -a list ruleset
fi
if have ipset; then section ipset; ipset save; fi`,
	parse: func(g *gathered, out output) error {
		firewall := evidence.PacketFilter{IPTables: map[string]string{}}
		for name, body := range out.sections() {
			switch text := body.trimmed(); {
			case name == "nft-json":
				firewall.NFTJSON = text
			case name == "nft-text":
				firewall.NFTText = text
			case name == "ipset":
				firewall.IPSets = text
			case strings.Contains(name, "tables") && text != "":
				firewall.IPTables[name] = text
			}
		}
		evidence.HostFirewall.Set(&g.Host, firewall)
		return nil
	},
})
