package host_test

import (
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/falterlab/falter/detectors"
)

const (
	closedByDefault = `iptables -A INPUT -i lo -j ACCEPT; iptables -A INPUT -m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT
iptables -P INPUT DROP; `
	ufwShape = closedByDefault + `for c in before-input not-local user-input; do iptables -N ufw-$c; done
iptables -A INPUT -j ufw-before-input; iptables -A ufw-before-input -m conntrack --ctstate INVALID -j DROP
iptables -A ufw-before-input -j ufw-not-local; iptables -A ufw-not-local -m addrtype --dst-type LOCAL -j RETURN; iptables -A ufw-not-local -j DROP
iptables -A ufw-before-input -j ufw-user-input; iptables -A INPUT -m limit --limit 3/min -j LOG --log-prefix "[UFW BLOCK] "; `
	firewalldShape = `nft -f - <<END
table inet firewalld {
	chain allow { tcp dport 22 ct state { new, untracked } accept; }
	chain public { jump allow; meta l4proto { icmp, ipv6-icmp } accept; reject with icmpx admin-prohibited; }
	chain zones { iifname "eth*" goto public; }
	chain filter_INPUT { type filter hook input priority 10; ct state vmap { established : accept, invalid : drop }
		ct status dnat accept; iifname "lo" accept; jump zones; }
}
END
`
	nftInput  = "nft add table inet t; nft add chain inet t c '{ type filter hook input priority 0; }'; nft add rule inet t c "
	nftOutput = "nft add table ip t; nft add chain ip t c '{ type filter hook output priority 0; }'; nft add rule ip t c "
	vxlan     = "ip link add flannel.1 type vxlan id 1 dstport 8472 dev eth0; ip link set flannel.1 up; "
)

// Each fault is put into a real packet filter, found, and healed by the finding's own command.
func TestBlockedPortsAreFoundAndHealed(t *testing.T) {
	for name, c := range map[string]struct {
		cp, worker string
		want       map[string]string // a part of the quoted rule, by node
		keeps      bool              // the rule also closes port 8080 of the control plane
	}{
		"drop":              {cp: "iptables -A INPUT -p tcp --dport 6443 -j DROP", want: onCP("--dport 6443 -j DROP")},
		"legacy reject":     {cp: "iptables-legacy -A INPUT -s 10.9.0.3 -p tcp --dport 6443 -m comment --comment '-j \"it'\\''s\" $(x)' -j REJECT", want: onCP("REJECT")},
		"reset on a range":  {cp: "iptables -A INPUT -p tcp --syn --dport 6000:9000 -j REJECT --reject-with tcp-reset", want: onCP("6000:9000"), keeps: true},
		"negation":          {cp: "iptables -A INPUT ! -i lo -p tcp -m multiport ! --dports 22,80 -j DROP", want: onCP("! --dports"), keeps: true},
		"raw table":         {cp: "iptables-legacy -t raw -A PREROUTING -m iprange --src-range 10.9.0.3-10.9.0.9 -p tcp --dport 6443 -j DROP", want: onCP("PREROUTING")},
		"marked in mangle":  {cp: "iptables -t mangle -A PREROUTING -p tcp --dport 6443 -j MARK --set-mark 7; iptables -A INPUT -m mark --mark 7 -j DROP", want: onCP("--mark 0x7")},
		"ipset":             {cp: "ipset create s hash:ip,port; ipset add s 10.9.0.3,6443; iptables -A INPUT -m set --match-set s src,dst -j DROP", want: onCP("--match-set s")},
		"uncertain match":   {cp: "iptables -A INPUT -p tcp --dport 6443 -m length --length 1:900 -j REJECT", want: onCP("--length")},
		"policy":            {cp: closedByDefault, want: onCP("-P INPUT DROP"), keeps: true},
		"ufw":               {cp: ufwShape, want: onCP("-P INPUT DROP"), keeps: true},
		"allow list":        {cp: "iptables -A INPUT -s 10.9.0.2 -p tcp --dport 6443 -j ACCEPT; iptables -A INPUT -p tcp --dport 6443 -j DROP", want: onCP("-j DROP")},
		"firewalld":         {cp: firewalldShape, want: onCP("admin-prohibited"), keeps: true},
		"nft":               {cp: nftInput + "ip saddr 10.9.0.0/24 tcp dport 6443 counter drop", want: onCP("tcp dport 6443")},
		"nft set":           {cp: nftInput + "counter; nft add set inet t s '{ type inet_service; flags interval; elements = { 6000-9000 } }'; nft add rule inet t c th dport @s reject", want: onCP("@s"), keeps: true},
		"nft verdict map":   {cp: nftInput + "ip saddr . tcp dport vmap '{ 10.9.0.3 . 6443 : drop, 10.9.0.3 . 8080 : drop }'", want: onCP("vmap"), keeps: true},
		"nft flags":         {cp: nftInput + "'tcp flags & (syn|ack) == syn tcp dport > 6000 reject with tcp reset'", want: onCP("> 6000"), keeps: true},
		"nft ingress":       {cp: "nft add table netdev t; nft add chain netdev t c '{ type filter hook ingress device eth0 priority 0; }'; nft add rule netdev t c tcp dport 6443 drop", want: onCP("6443")},
		"nft in ip filter":  {cp: "iptables -A INPUT -p icmp -j ACCEPT; nft add rule ip filter INPUT ct state new tcp dport '{ 6443, 8080 }' drop", want: onCP("6443"), keeps: true},
		"replies":           {cp: "iptables -A OUTPUT -p tcp --sport 6443 -j DROP", want: onCP("--sport 6443")},
		"etcd on loopback":  {cp: "iptables -A INPUT -p tcp --dport 2379 -j REJECT", want: onCP("2379")},
		"several":           {cp: "for t in nft nft legacy; do for p in 6443 2379; do iptables-$t -A INPUT -p tcp --dport $p -j DROP; done; done; " + nftInput + "tcp dport 6443-8080 drop", want: onCP("2379"), keeps: true},
		"client's output":   {worker: nftOutput + "ip daddr 10.9.0.2 tcp dport 6443 reject", want: onWorker("ip daddr")},
		"client, stateless": {worker: "iptables -A INPUT -p tcp --dport 10250 -j ACCEPT; iptables -P INPUT DROP", want: onWorker("-P INPUT DROP")},
		"kubelet":           {worker: "iptables -A INPUT -p tcp --dport 10250 -j DROP", want: onWorker("10250")},
		"overlay":           {cp: vxlan, worker: vxlan + nftInput + "udp dport 8472 drop", want: onWorker("8472")},
		"both ends": {
			cp: "iptables -A INPUT -p tcp --dport 6443 -j DROP", worker: "iptables -A OUTPUT -d 10.9.0.2 -j DROP",
			want: map[string]string{"cp1": "-A INPUT", "worker1": "-A OUTPUT"},
		},

		"no rules":           {},
		"unneeded ports":     {cp: "iptables -A INPUT -p tcp --dport 8080 -j DROP; iptables -A INPUT -p udp -m multiport --dports 6443,8472 -j DROP; iptables -A INPUT -i eth0 -p tcp --dport 2379 -j DROP"},
		"others' traffic":    {cp: "iptables -A FORWARD -j DROP; ip6tables -P INPUT DROP; iptables -N unused; iptables -A unused -j DROP; " + nftInput + "ip saddr 192.0.2.0/24 tcp dport 6443 drop"},
		"correct ufw":        {cp: ufwShape + "iptables -A ufw-user-input -s 10.9.0.0/24 -p tcp --dport 6443 -j ACCEPT"},
		"correct firewalld":  {worker: firewalldShape + "nft add rule inet firewalld allow tcp dport 10250 accept"},
		"a limit, not a ban": {cp: "iptables -A INPUT -p tcp --dport 6443 -m connlimit --connlimit-above 100 -j REJECT; iptables -A INPUT -m mark --mark 0x8000/0x8000 -j DROP"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath("ipset"); err != nil && strings.Contains(c.cp, "ipset") {
				t.Skip("needs ipset")
			}
			g := NewWithT(t)
			cp, worker := twoNodes(t)
			nodes := map[string]*machine{"cp1": cp, "worker1": worker}
			cp.sh(c.cp)
			worker.sh(c.worker)

			report := diagnose(t, cp, worker)
			if len(c.want) == 0 {
				g.Expect(report.Symptoms).To(BeEmpty())
			}
			g.Expect(report.Findings).To(HaveLen(len(c.want)))
			for _, finding := range report.Findings {
				g.Expect(finding.Cause).To(Equal(detectors.PortBlocked))
				g.Expect(c.want).To(HaveKey(finding.Node))
				g.Expect(finding.Evidence).To(ContainElement(HaveField("Text", ContainSubstring(c.want[finding.Node]))))
				g.Expect(finding.Fix[0].Effect).To(Equal(detectors.Repairs))
				t.Log(finding.Summary, "\n", finding.Fix[0].Command)
				nodes[finding.Fix[0].Where].sh(finding.Fix[0].Command)
			}
			if len(c.want) > 0 {
				worker.sh("timeout 20 bash -c ': </dev/tcp/10.9.0.2/6443'")
				cp.sh("timeout 20 bash -c ': </dev/tcp/10.9.0.3/10250 </dev/tcp/127.0.0.1/2379'")
				g.Expect(diagnose(t, cp, worker).Clean()).To(BeTrue())
			}
			if c.keeps {
				worker.sh("if timeout 0.2 bash -c ': </dev/tcp/10.9.0.2/8080'; then echo the fix opened another port; exit 1; fi")
			}
		})
	}
}

func onCP(rule string) map[string]string     { return map[string]string{"cp1": rule} }
func onWorker(rule string) map[string]string { return map[string]string{"worker1": rule} }
