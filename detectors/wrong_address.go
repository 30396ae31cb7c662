package detectors

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

var _ = register(Detector{
	Cause: WrongAddress,
	Page: Page{
		Title:      "A node advertises or dials the wrong address",
		What:       "A component was given an address that the machine does not hold, or picked the wrong one of several interfaces. It cannot listen there, or the other nodes dial an address that leads nowhere.",
		LookAlikes: "A cloud's public address is not on the machine's interface, so nothing can bind to it. An address that DHCP changed after the install gives the same errors. A certificate that lacks a right address is `cert-san-missing`.",
		Fix:        "Name an address that the node holds and its peers can reach: `--apiserver-advertise-address` and the kubelet's `--node-ip`, `node-ip` on k3s and RKE2, `internal_address` on RKE. Then pin it.",
	},
	Explains:  brokenNode,
	Hides:     []Cause{RouteMissing, EtcdQuorumLost, CNIMissing},
	Check:     onNode(failingNode, Inspects, "Each address in the configuration must be one that its node holds now.", "ip -brief address; grep -rsE 'advertise|node-ip|server:' /etc/kubernetes /etc/rancher /var/lib/kubelet/kubeadm-flags.env"),
	Local:     true,
	ClearedBy: []Ref{kubeadmJoined, clusterBuilt, serverUp, etcdServing},
	Messages: []Message{
		{Name: "bind", Phrases: []string{"bind: cannot assign requested address", "bind: can't assign requested address", "bind: The requested address is not valid", "(Cannot assign requested address)", "99: Cannot assign requested address"},
			Regexp: `(?:listen (?:tcp4?|udp4?|on) |bind\(\) to |address\).{0,30}\[)(?P<address>` + ipv4 + `):`, Unless: `127\.0\.0\.1:\d+: bind`,
			Says: "A component must listen on {address}, which this machine does not hold"},
		{Name: "node-ip", Phrases: []string{"not found in the host's network interfaces"}, Regexp: mayHold(`(?P<address>` + ipv4 + `)"? not found`), Says: "The node's address is set to {address|one}, which none of its interfaces holds"},
		{Name: "moved", Phrases: []string{"not a member of the etcd cluster"}, Regexp: `Found \[[^\]]*?(?P<name>[\w.-]+)=https://(?P<old>[\d.]+):2380.*expect: \[?(?P<self>[\w.-]+)=https://(?P<address>[\d.]+):`,
			When: func(f Facts) bool { return f["name"] == f["self"] && f["old"] != f["address"] }, Says: "etcd knows this server as {old}, and it now advertises {address}"},
		{Name: "unusable", Phrases: []string{"as the bind address for the API Server", "can't be used as API Server advertise address", "as API Server advertise address", "may not be in the loopback range", "failed to get node address from cloud provider that matches ip"}, Says: "The address to advertise is not one that other nodes can use"},
		{Name: "interface", Phrases: []string{"Could not find valid interface matching", "Failed to find any valid interface to use", "Unable to auto-detect an IPv4 address", "unable to find interface", "failed to find IPv4 address for interface", "no valid IPv4 addresses found on the host interfaces", "failed to find interface with specified node ip", "failed to find interface with IP"}, Unless: `default route|default interface`,
			Says: "The interface that the node is told to use is not there, or has no address"},
		{Name: "peer-urls", Phrases: []string{"--initial-advertise-peer-urls has", "unmatched member while checking PeerURLs",
			"but missing from --initial-advertise-peer-urls", "advertise URLs do not match in", "has different advertised URLs in the cluster", "expected IP in URL for binding"}, Says: "etcd advertises another address than the one that its cluster lists for it"},
		{Name: "loopback", Phrases: []string{"/ping is not accessible"}, Regexp: `https?://(?P<address>localhost|127\.0\.0\.1|0\.0\.0\.0)\b`, Says: "Rancher's agent dials {address}, which is its own container and not the server",
			Fix: steps(atDesk(Manual, "In Rancher's own cluster, set the server's URL to one that the nodes can reach. Then register them again.", "kubectl edit settings.management.cattle.io server-url"))},
		{Name: "inventory", Phrases: []string{"in ansible_all_ipv4_addresses"}, Regexp: `assertion`, Says: "The inventory gives the node an address that it does not hold"},
		{Name: "virtualbox", Phrases: []string{"dial tcp 10.0.2.15:"}, Regexp: `10\.0\.2\.15:(?:6443|9345|10250|2379|2380)\b`, Hint: true},
		statement("The node is configured with an address that it does not hold",
			`(?:address|\bip\b)`+gap+`(?:is not|isn.t|not) (?:assigned to|found on|bound to|present on|configured on|available on) (?:any|this|the|a) (?:\w+ )?(?:interface|host|machine)|(?:address|\bip\b)`+gap+`does not (?:belong to|match any)`+gap+`(?:interface|host|machine)`,
			"not assigned to", "not found on", "not bound to", "not present on", "not configured on", "not available on", "does not belong to", "does not match any").unless(`x509|tls: `),
	},
	Fix: steps(onNode(thisNode, Manual, "Compare the addresses that the node holds with those in its configuration. Give it the old address back, or set one that it holds and restart.",
		"ip -brief address; grep -rsE 'advertise|listen-|node-ip|iface' /etc/kubernetes/manifests /etc/rancher /var/lib/kubelet/kubeadm-flags.env /etc/default/kubelet")),
	OnNode: addressIsWrong,
})

func addressIsWrong(b *scene, node *cluster.Node) *Finding {
	if len(node.Addresses()) == 0 {
		return nil
	}
	return cmp.Or(claimsForeignAddress(node), dialsWrongServer(b, node))
}

// claimsForeignAddress finds a program that is to serve at an address which its machine does not have.
func claimsForeignAddress(node *cluster.Node) *Finding {
	settings := map[string]string{"the kubelet's --node-ip": node.KubeletFlag("node-ip"), "the kubelet's --address": node.KubeletFlag("address")}
	api, _ := node.Flags("kube-apiserver")
	settings["the API server's --bind-address"] = api["bind-address"]
	// An address that is advertised can be a translated one, which shows in that it works.
	if apiAnswer(node).Status == 0 {
		settings["the API server's --advertise-address"] = api["advertise-address"]
	}
	if etcd := evidence.HostEtcd.Get(node.Host); !etcd.Isolated {
		settings["etcd's --listen-client-urls"], settings["etcd's --listen-peer-urls"] = etcd.Settings["listen-client-urls"], etcd.Settings["listen-peer-urls"]
	}
	for _, setting := range slices.Sorted(maps.Keys(settings)) {
		for text := range strings.SplitSeq(settings[setting], ",") {
			if u, err := url.Parse(text); err == nil && u.Host != "" {
				text = u.Hostname()
			}
			address, err := netip.ParseAddr(text)
			if err != nil || address.IsUnspecified() || node.Network.Holds(address) {
				continue
			}
			own := node.Addresses()[0]
			fix := at(node, Manual, fmt.Sprintf("Put %s in its place in these files, or give the machine its old address back. Certificates that name the old one must be made again.", own),
				"grep -rlwF %s /etc/kubernetes /etc/default /etc/sysconfig /etc/systemd/system /var/lib/kubelet/*.env", address)
			if strings.HasPrefix(setting, "the kubelet's") && len(node.Addresses()) == 1 {
				fix = at(node, Repairs, "Put the machine's own address in its place, and restart the kubelet.",
					`grep -lswF %s /etc/default/kubelet /etc/sysconfig/kubelet /var/lib/kubelet/*.env /etc/systemd/system/kubelet.service.d/* | xargs sed -i %s && systemctl daemon-reload && `+restartIfRunning,
					address, replaceWord(address.String(), own.String()))
			}
			return &Finding{
				Summary:  fmt.Sprintf("On %s, %s is %s, which is not an address of that machine.", node.Name, setting, address),
				Evidence: measured(node, "ip address", "%v", node.Addresses()),
				Fix:      []Step{fix},
			}
		}
	}
	return nil
}

// replaceWord is a script for sed. Both words are addresses or host names, in which only a dot is special.
func replaceWord(old, replacement string) string {
	return `s|\b` + strings.ReplaceAll(old, ".", `\.`) + `\b|` + replacement + `|g`
}

// dialsWrongServer finds a node that gets no answer where it dials, when the control plane, which works, is known by another address.
func dialsWrongServer(b *scene, node *cluster.Node) *Finding {
	for _, dialled := range evidence.HostEndpoints.Get(node.Host) {
		to := netip.AddrPortFrom(dialled.Address, dialled.Port)
		if dialled.ForPeople() || !to.Addr().IsValid() || apiAnswer(node).Status != 0 || !node.Standalone() {
			continue
		}
		var right evidence.Endpoint
		for _, server := range b.controlPlanes() {
			for _, own := range evidence.HostEndpoints.Get(server.Host) {
				if holder := b.known.Holder(node, to.Addr()); own.Port == to.Port() && (own.Address == to.Addr() || holder != nil && (holder.ControlPlane || !holder.Access.Entered)) {
					return nil
				}
				if own.ForPeople() && own.Address.IsGlobalUnicast() && slices.ContainsFunc(b.Kube, func(k evidence.Kube) bool { return k.Source == server.Name }) {
					right = own
				}
			}
		}
		// A loopback address can be a load balancer of the node's own, unless a name leads there.
		if right.Host == "" || to.Addr().IsLoopback() && dialled.Host != right.Host && evidence.HostListeners.Get(node.Host).OnPort(to.Port()) {
			continue
		}
		fix := at(node, Repairs, "Point the node at the cluster's endpoint, and restart its kubelet.", "sed -i %s %s && "+restartIfRunning, replaceWord(dialled.HostPort(), right.HostPort()), dialled.File)
		if dialled.HostPort() == right.HostPort() {
			fix = at(node, Manual, fmt.Sprintf("Correct the DNS record of %s to %s.", right.Host, right.Address), "getent hosts %s", right.Host)
			if dialled.Listed {
				fix = at(node, Repairs, "Correct the name's line in /etc/hosts.", `hosts=$(awk -v name=%s '{ for (i = 2; i <= NF; i++) if ($i == name) $i = "" } NF != 2 || $2 != ""' /etc/hosts) && printf '%%s\n' "$hosts" %s >/etc/hosts && `+restartIfRunning,
					right.Host, right.Address.String()+" "+right.Host)
			}
		}
		return &Finding{
			Summary:  fmt.Sprintf("%s dials %s at %s, where no API server answers; the cluster's is at %s.", node.Name, dialled.Host, to, netip.AddrPortFrom(right.Address, right.Port)),
			Evidence: measured(node, dialled.File, "server: https://%s", dialled.HostPort()),
			Fix:      []Step{fix},
		}
	}
	return nil
}
