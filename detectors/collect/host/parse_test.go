package host

import (
	"net/netip"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/falterlab/falter/detectors/evidence"
)

func parsed(t *testing.T, name string, out output) evidence.Host {
	t.Helper()
	var g gathered
	p := probes[slices.IndexFunc(probes, func(p probe) bool { return p.name == name })]
	NewWithT(t).Expect(p.parse(&g, out)).To(Succeed())
	return g.Host
}

func TestListenersInEveryFormOfAddress(t *testing.T) {
	host := parsed(t, "listeners", `Netid State Recv-Q Send-Q Local Address:Port Peer Address:Port Process
udp UNCONN 0 0 127.0.0.53%lo:53 0.0.0.0:*
tcp LISTEN 7 4096 *:6443 *:* users:(("kube-apiserver",pid=81,fd=3))
tcp LISTEN 0 128 [::ffff:10.0.0.2]:22 *:* users:(("sshd",pid=9,fd=4),("systemd",pid=1,fd=40))
tcp LISTEN 0 128 :::10250 :::*`)
	NewWithT(t).Expect(evidence.HostListeners.Get(host)).To(Equal(evidence.Listeners{
		{Protocol: "udp", Address: netip.MustParseAddrPort("127.0.0.53:53")},
		{Protocol: "tcp", Address: netip.MustParseAddrPort("[::]:6443"), Queued: 7, Process: "kube-apiserver", PID: 81},
		{Protocol: "tcp", Address: netip.MustParseAddrPort("10.0.0.2:22"), Process: "sshd", PID: 9},
		{Protocol: "tcp", Address: netip.MustParseAddrPort("[::]:10250")},
	}))
}

func TestRoutesDecideTheLinkAndTheSource(t *testing.T) {
	g := NewWithT(t)
	network := evidence.HostNetwork.Get(parsed(t, "network", `==> addresses <==
2: eth0    inet 192.0.2.5/32 scope global dynamic eth0\       valid_lft 80s
3: eth1    inet 10.0.0.2/24 brd 10.0.0.255 scope global eth1
==> routes <==
default via 10.0.0.1 dev eth1 metric 200
default via 192.0.2.1 dev eth0 proto dhcp metric 100
10.0.0.0/24 dev eth1 proto kernel scope link src 10.0.0.2
blackhole 10.0.0.128/25`))
	for to, source := range map[string]string{"10.0.0.3": "10.0.0.2", "198.51.100.1": "192.0.2.5", "10.0.0.2": "10.0.0.2"} {
		route, _ := network.RouteTo(netip.MustParseAddr(to))
		g.Expect(route.Source.String()).To(Equal(source), to)
	}
	for _, to := range []string{"10.0.0.200", "fd00::1"} {
		_, delivers := network.RouteTo(netip.MustParseAddr(to))
		g.Expect(delivers).To(BeFalse(), to)
	}
}

func TestEtcdSettingsFromAUnitAndAnEmbeddedConfiguration(t *testing.T) {
	NewWithT(t).Expect(parseEtcdSettings(`Environment=ETCD_NAME=%H
Environment="ETCD_DATA_DIR=/srv/etcd"
ExecStart=/usr/bin/etcd --data-dir=${ETCD_DATA_DIR} \
  --listen-client-urls https://0.0.0.0:2379 \
client-transport-security:
  cert-file: /tls/server-client.crt
peer-transport-security:
  cert-file: /tls/peer.crt
initial-advertise-peer-urls: https://10.0.0.2:2380`)).To(Equal(map[string]string{
		"data-dir": "/srv/etcd", "listen-client-urls": "https://0.0.0.0:2379", "cert-file": "/tls/peer.crt", "initial-advertise-peer-urls": "https://10.0.0.2:2380",
	}))
}

func TestCgroupLimitsOfBothVersions(t *testing.T) {
	NewWithT(t).Expect(parseCgroupLimits(`==> /v2/cpu.max <==
5000 100000
==> /v2/cpu.stat <==
nr_throttled 3
throttled_usec 2000
==> /free/cpu.max <==
max 100000
==> /v1/cpu.cfs_quota_us <==
-1
==> /v1/cpu.cfs_period_us <==
100000
==> /v1/blkio.throttle.write_iops_device <==
8:0 10
==> /v2/cpu.stat <==
nr_throttled 5`)).To(Equal([]evidence.CgroupLimit{
		{Path: "/v2", CPUs: 0.05, Before: evidence.Throttling{Throttled: 3, Time: 2 * time.Millisecond}, After: evidence.Throttling{Throttled: 5}},
		{Path: "/v1", IO: []string{"blkio.throttle.write_iops_device: 8:0 10"}},
	}))
}

func TestAFullDiskIsNotTimed(t *testing.T) {
	NewWithT(t).Expect(parseSyncProbe("synced dd: error writing 'standard output': No space left on device 0 bytes copied, 0.3 s, 0.0 kB/s")).
		Error().To(MatchError(ContainSubstring("No space left")))
}
