package host

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
)

var _ = register(probe{
	name: "network",
	script: `
have ip || skip "ip is not installed"
section links; ip -d -o link || ip -o link
section addresses; ip -o addr
section routes; ip -o -4 route
section routes6; ip -o -6 route`,
	parse: func(g *gathered, out output) error {
		var network evidence.Network
		for line := range out.section("links").lines() {
			if words := strings.Fields(line); len(words) > 3 {
				network.Links = append(network.Links, parseLink(words))
			}
		}
		for line := range out.section("addresses").lines() {
			words := strings.Fields(line)
			if prefix, ok := parsePrefix(cmp.Or(wordAfter(words, "inet"), wordAfter(words, "inet6"))); ok {
				network.Addresses = append(network.Addresses, evidence.Address{Link: words[1], Prefix: prefix})
			}
		}
		network.Routes = append(parseRoutes(out.section("routes"), "0.0.0.0/0"), parseRoutes(out.section("routes6"), "::/0")...)
		evidence.HostNetwork.Set(&g.Host, network)
		return nil
	},
})

// parseLink reads "2: eth0@if5: <BROADCAST,UP> mtu 1500 ...".
func parseLink(words []string) evidence.Link {
	name, _, _ := strings.Cut(strings.TrimSuffix(words[1], ":"), "@")
	link := evidence.Link{
		Name:       name,
		Up:         slices.Contains(strings.Split(strings.Trim(words[2], "<>"), ","), "UP"),
		MTU:        parseInt(wordAfter(words, "mtu")),
		MAC:        wordAfter(words, "link/ether"),
		TunnelPort: parsePort(wordAfter(words, "dstport")),
	}
	if link.TunnelPort == 0 && slices.Contains(words, "vxlan") {
		link.TunnelPort = 8472 // the kernel's default
	}
	return link
}

func parseRoutes(out output, everything string) []evidence.Route {
	var routes []evidence.Route
	for line := range out.lines() {
		words := strings.Fields(line)
		route := evidence.Route{Link: wordAfter(words, "dev"), Metric: parseInt(wordAfter(words, "metric"))}
		if len(words) > 1 && slices.Contains([]string{"blackhole", "unreachable", "prohibit", "throw"}, words[0]) {
			route.Type, words = words[0], words[1:]
		}
		route.Gateway, _ = netip.ParseAddr(wordAfter(words, "via"))
		route.Source, _ = netip.ParseAddr(wordAfter(words, "src"))
		var ok bool
		if route.To, ok = parsePrefix(strings.Replace(words[0], "default", everything, 1)); ok {
			routes = append(routes, route)
		}
	}
	return routes
}

// parsePrefix takes a lone address as a prefix of full length.
func parsePrefix(text string) (netip.Prefix, bool) {
	if addr, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(addr, addr.BitLen()), true
	}
	prefix, err := netip.ParsePrefix(text)
	return prefix, err == nil
}
