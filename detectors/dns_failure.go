package detectors

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

// optionalLookup matches lookups that a program goes on without.
const optionalLookup = `WARNING|could not fetch a Kubernetes version|falling back to the local|metadata\.google\.internal|(?i:telemetry|upgrade check|check for updates)`

var _ = register(Detector{
	Cause: DNSFailure,
	Page: Page{
		Title:      "A name that the cluster needs does not resolve",
		What:       "The node's resolver does not answer, or does not know the name of the control plane, of Rancher or of the registry. Nothing is dialled at all, so no firewall or server shows a trace.",
		LookAlikes: "`no such host` is an answer: the name is wrong, or private to another network. `i/o timeout`, `connection refused` or `server misbehaving` on port 53 is the resolver itself. kubeadm's warning that the node's own name does not resolve is harmless, as is `Nameserver limits exceeded`.",
		Fix:        "Point the node at a resolver that answers and knows the name, or add the record. Pods do not see the node's `/etc/hosts`, so a name that an agent dials needs real DNS.",
	},
	Explains:  brokenNetwork,
	Hides:     []Cause{RegistryUnreachable, CNIMissing, EtcdQuorumLost},
	Check:     onNode(failingNode, Inspects, "The control plane's and the registry's names must resolve, through the servers that this lists.", "getent hosts NAME; cat /etc/resolv.conf; resolvectl dns"),
	Local:     true,
	ClearedBy: []Ref{kubeadmJoined, clusterBuilt, nodeRegistered, imagePulled},
	Messages: []Message{
		{Name: "loop", Phrases: []string{"plugin/loop: Loop", "Forwarding loop detected", "plugin/loop: Seen"}, Says: "CoreDNS forwards to itself, because the node's resolv.conf names a loopback address",
			Fix: steps(onNode("each node", Manual, "Set the kubelet's resolvConf to a file that names the real servers, as this one does under systemd-resolved. Then restart the kubelet and CoreDNS.", "cat /run/systemd/resolve/resolv.conf"))},
		{Name: "resolver", Phrases: []string{":53: read udp", ":53: dial udp", ":53: write udp", ":53: read tcp", ":53: dial tcp", "server misbehaving", "Temporary failure in name resolution", ": Try again", ": i/o timeout", "no answer from DNS server"},
			Regexp: `lookup (?P<name>` + hostName + `)\.?(?: on (?P<server>\S+):53)?: (?:(?:read|dial|write) (?:udp|tcp)|server misbehaving|[Tt]emporary failure|Try again|i/o timeout|no answer)`, Unless: optionalLookup + `|proxyconnect|operation was canceled`,
			Says: "The resolver {server|of the node} gives no answer for {name}"},
		{Name: "unknown-name", Phrases: []string{"no such host", "No address associated with hostname", "Name or service not known", "Name does not resolve"},
			Regexp: `lookup (?P<name>` + hostName + `)\.?(?: on (?P<server>\S+):53)?: (?:getaddrinfow: )?(?i:no such host|No address|Name )`, Unless: optionalLookup + `|proxyconnect|lookup _`,
			Says: "The name {name} is not known to the resolver {server|of the node}"},
		{Name: "tools", Phrases: []string{"Could not resolve host", "Temporary failure resolving", "unable to resolve host address", "wget: bad address", "Failed to resolve '",
			"server can't find", "UnknownHostException: ", "getaddrinfo ENOTFOUND", "getaddrinfo EAI_AGAIN", "host not found in upstream", "nslookup: can't resolve"},
			Regexp: `(?:resolve host(?:name)?:?|resolving|host address|bad address|to? resolve|can't find|Exception:|ENOTFOUND|EAI_AGAIN|upstream) ['"]?(?P<name>` + hostName + `)`, Unless: optionalLookup + `|in-addr\.arpa|can't resolve '\(null\)`, Says: "The name {name} does not resolve"},
		{Name: "libc", Phrases: []string{"Temporary failure in name resolution", "Name or service not known", "Resolving timed out after", "no servers could be reached"}, Unless: optionalLookup + `|sudo: |hostname: |lookup |resolve host|ntpd|chrony`, Yields: true, Says: "A name does not resolve"},
		{Name: "aks", Phrases: []string{"K8SAPIServerDNSLookupFail", "ERR_K8S_API_SERVER_DNS_LOOKUP_FAIL", "VMExtensionError_K8SAPIServerDNSLookupFail", "unable to resolve Kubernetes API server name"}, Says: "The nodes cannot resolve the API server's name"},
		{Name: "aks-status", Phrases: []string{"exit status=52"}, Regexp: `(?i)extension|vmssCSE|Enable failed`, Says: "The nodes' start-up script exits with 52: they cannot resolve the API server's name"},
		{Name: "upstream", Phrases: []string{"plugin/errors: 2 "}, Regexp: `->(?P<server>[\d.]+):53: (?:i/o timeout|read: )`, Unless: `HINFO`, Min: 2, Yields: true, Says: "CoreDNS gets no answer from the resolver {server}"},
		{Name: "own-name", Phrases: []string{"[WARNING Hostname]"}, Hint: true},
		statement("A check found that a name does not resolve",
			`(?:dns|name) (?:resolution|lookup)`+gap+`(?:failed|is not working)|(?:unable|failed) to resolve`+gap+`(?:host ?name|domain|fqdn|dns name)`,
			"DNS resolution", "DNS lookup", "name resolution failed", "unable to resolve", "failed to resolve").unless(optionalLookup + `|sudo: |resolve reference`),
	},
	Fix: steps(
		onNode(thisNode, Inspects, "See whether the name resolves here, and which servers are asked.", "getent hosts {name|NAME}; cat /etc/resolv.conf; resolvectl dns"),
		onNode(thisNode, Manual, "If the name is right, add its record, or use a resolver that answers and knows it. Make that last in netplan or NetworkManager.", "resolvectl dns INTERFACE SERVER")),
	OnNode: nameDoesNotResolve,
})

func nameDoesNotResolve(b *scene, node *cluster.Node) *Finding {
	for _, endpoint := range evidence.HostEndpoints.Get(node.Host) {
		if endpoint.Address.IsValid() || endpoint.ForPeople() {
			continue
		}
		fix := at(node, Manual, "Add the name's record, or use a resolver that answers and knows it. This shows which are asked.", "cat /etc/resolv.conf; grep ^hosts /etc/nsswitch.conf")
		if address, ok := resolvedElsewhere(b, endpoint.Host); ok && !endpoint.Listed {
			fix = at(node, Repairs, "Give this node the address that the others have for the name. A DNS record is the lasting fix.", `printf '\n%%s %%s\n' %s %s >>/etc/hosts`, address, endpoint.Host)
		}
		return &Finding{
			Summary:  fmt.Sprintf("%s cannot resolve %s, the name of its API server.", node.Name, endpoint.Host),
			Evidence: slices.Concat(measured(node, endpoint.File, "server: https://%s", endpoint.HostPort()), measured(node, "getent ahosts "+endpoint.Host, "no address")),
			Fix:      []Step{fix},
		}
	}
	return nil
}

// resolvedElsewhere returns the address that a control plane has for a name, or that of the machine so named.
func resolvedElsewhere(b *scene, name string) (netip.Addr, bool) {
	for _, server := range b.controlPlanes() {
		for _, endpoint := range evidence.HostEndpoints.Get(server.Host) {
			if endpoint.Host == name && endpoint.Address.IsGlobalUnicast() {
				return endpoint.Address, true
			}
		}
	}
	if named := b.nodeNamed(name); named != nil && len(named.Addresses()) == 1 {
		return named.Addresses()[0], true
	}
	return netip.Addr{}, false
}
