package detectors

import (
	"net/netip"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/falterlab/falter/detectors/evidence"
)

// enteredNode is a host on 10.0.0.0/24 with no firewall, which runs the programs.
func enteredNode(name, address string, programs ...string) evidence.Host {
	h := evidence.Host{Name: name, Access: evidence.Access{Transport: evidence.TransportSSH, Entered: true, Port: 22}}
	prefix := netip.MustParsePrefix(address + "/24")
	evidence.HostIdentity.Set(&h, evidence.System{Hostname: name, Installed: []string{"kubelet", "containerd"}})
	evidence.HostNetwork.Set(&h, evidence.Network{
		Addresses: []evidence.Address{{Link: "eth0", Prefix: prefix}},
		Routes:    []evidence.Route{{To: prefix.Masked(), Link: "eth0"}},
	})
	evidence.HostFirewall.Set(&h, evidence.PacketFilter{})
	var running evidence.Programs
	for _, program := range append(programs, "containerd") {
		running = append(running, evidence.Program{Name: program, PID: 1})
	}
	evidence.HostPrograms.Set(&h, running)
	return h
}

// dialsOf takes pairs of an address and its result.
func dialsOf(pairs ...string) (dials evidence.Dials) {
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			dials = append(dials, evidence.Dial{To: netip.MustParseAddrPort(pairs[i]), Result: evidence.DialResult(pairs[i+1])})
		}
	}
	return dials
}

func withInputRule(h *evidence.Host, rule string) {
	evidence.HostFirewall.Set(h, evidence.PacketFilter{IPTables: map[string]string{"iptables": "*filter\n:INPUT ACCEPT [0:0]\n-A INPUT " + rule}})
}

func liveCauses(b *evidence.Bundle) (causes []string) {
	for _, f := range Diagnose(b).Findings {
		causes = append(causes, string(f.Cause)+" on "+f.Node)
	}
	return causes
}

func TestANodeThatCannotBeEnteredIsJudgedFromOutside(t *testing.T) {
	for name, c := range map[string]struct {
		operator, peer, otherPort string
		want                      []string
	}{
		"reset":                          {"reset", "", "", []string{"sshd-down on worker1"}},
		"reset that only a peer can see": {"refused", "reset", "", []string{"sshd-down on worker1"}},
		"silence from two machines":      {"silent", "silent", "reset", []string{"port-blocked on worker1"}},
		"ICMP from two machines":         {"rejected", "unreachable", "open", []string{"port-blocked on worker1"}},
		"a refusal of unknown kind":      {"refused", "", "open", nil},
		"reset, while a peer gets in":    {"reset", "open", "open", nil},
		"silence from one machine":       {"silent", "", "open", nil},
		"silence, while a peer gets in":  {"silent", "open", "open", nil},
		"silence on every port":          {"silent", "silent", "silent", nil},
		"ICMP on every port":             {"unreachable", "unreachable", "unreachable", nil},
	} {
		t.Run(name, func(t *testing.T) {
			closed := evidence.Host{Name: "worker1", Access: evidence.Access{
				Transport: evidence.TransportSSH, Failure: evidence.AccessNoConnection, Address: netip.MustParseAddr("10.0.0.3"), Port: 22,
			}}
			evidence.OperatorDials.Set(&closed, dialsOf("10.0.0.3:22", c.operator, "10.0.0.3:10250", c.otherPort))
			peer := enteredNode("cp1", "10.0.0.2")
			evidence.HostDials.Set(&peer, dialsOf("10.0.0.3:22", c.peer))
			b := &evidence.Bundle{Hosts: []evidence.Host{peer, closed}}

			g := NewWithT(t)
			g.Expect(liveCauses(b)).To(Equal(c.want))
			g.Expect(sshUnavailableLive(newScene(b)).Nodes).To(ConsistOf("worker1"))
			g.Expect(portBlockedLive(newScene(b)).RuledOut).To(BeFalse())
		})
	}
}

func TestProbesConfirmOrOverruleTheRules(t *testing.T) {
	const drop = "-p tcp -m tcp --dport 6443 -j DROP"
	blocked := []string{"port-blocked on cp1"}
	for name, c := range map[string]struct {
		rule, api, ssh string
		queued         int
		want           []string
	}{
		"rule and silence":               {rule: drop, api: "silent", want: blocked},
		"rule, and no way to probe":      {rule: drop, want: blocked},
		"rule, yet it connects":          {rule: drop, api: "open"},
		"drop rule, yet it is refused":   {rule: drop, api: "refused"},
		"a doubtful rule alone":          {rule: "-m statistic --mode nth " + drop},
		"no rule: a filter on the way":   {api: "silent", ssh: "open", want: blocked},
		"no rule: the whole path is cut": {api: "silent", ssh: "silent"},
		"no rule: the server hangs":      {api: "silent", ssh: "open", queued: 4097},
	} {
		t.Run(name, func(t *testing.T) {
			cp, worker := enteredNode("cp1", "10.0.0.2", "kube-apiserver"), enteredNode("worker1", "10.0.0.3")
			withInputRule(&cp, "-s 10.0.0.3/32 "+c.rule)
			evidence.HostListeners.Set(&cp, evidence.Listeners{{Protocol: "tcp", Address: netip.MustParseAddrPort("[::]:6443"), Queued: c.queued}})
			evidence.HostDials.Set(&worker, dialsOf("10.0.0.2:6443", c.api, "10.0.0.2:22", c.ssh))
			NewWithT(t).Expect(liveCauses(&evidence.Bundle{Hosts: []evidence.Host{cp, worker}})).To(Equal(c.want))
		})
	}
}

func TestPortsAreNeededByRole(t *testing.T) {
	member := func(name, address string) evidence.Host {
		h := enteredNode(name, address)
		evidence.HostEtcd.Set(&h, evidence.Etcd{Settings: map[string]string{"initial-advertise-peer-urls": "https://" + address + ":2380"}})
		return h
	}
	for name, c := range map[string]struct {
		server, client evidence.Host
		port           string
		needed         bool
	}{
		"RKE2's supervisor":        {enteredNode("a", "10.0.0.2", "rke2-server"), enteredNode("b", "10.0.0.3", "rke2-agent"), "9345", true},
		"no supervisor in k3s":     {enteredNode("a", "10.0.0.2", "k3s-server"), enteredNode("b", "10.0.0.3", "k3s-agent"), "9345", false},
		"k3s's API":                {enteredNode("a", "10.0.0.2", "k3s-server"), enteredNode("b", "10.0.0.3", "k3s-agent"), "6443", true},
		"etcd's peers":             {member("a", "10.0.0.2"), member("b", "10.0.0.3"), "2380", true},
		"a worker is no peer":      {member("a", "10.0.0.2"), enteredNode("b", "10.0.0.3", "kubelet"), "2380", false},
		"a worker serves no API":   {enteredNode("a", "10.0.0.2", "kubelet"), enteredNode("b", "10.0.0.3", "kube-apiserver"), "6443", false},
		"a kubelet yet to join":    {enteredNode("a", "10.0.0.2"), enteredNode("b", "10.0.0.3", "kube-apiserver"), "10250", true},
		"kubelet of another agent": {enteredNode("a", "10.0.0.2", "kubelet"), enteredNode("b", "10.0.0.3", "kubelet"), "10250", false},
	} {
		withInputRule(&c.server, "-p tcp -m tcp --dport "+c.port+" -j DROP")
		findings := portBlockedLive(newScene(&evidence.Bundle{Hosts: []evidence.Host{c.server, c.client}})).Findings
		NewWithT(t).Expect(findings != nil).To(Equal(c.needed), name)
	}
}

func TestALoneServersClosedPortMattersOnlyWhenALogShowsAFailure(t *testing.T) {
	g := NewWithT(t)
	cp := enteredNode("cp1", "10.0.0.2", "kube-apiserver")
	withInputRule(&cp, "-i eth0 -p tcp -m tcp --dport 6443 -j DROP")
	evidence.HostListeners.Set(&cp, evidence.Listeners{{Protocol: "tcp", Address: netip.MustParseAddrPort("[::]:6443")}})
	evidence.HostDials.Set(&cp, dialsOf("10.0.0.2:6443", "open"))
	b := &evidence.Bundle{Hosts: []evidence.Host{cp}}
	g.Expect(portBlockedLive(newScene(b))).To(BeZero())
	g.Expect(apiServerUnreachableLive(newScene(b)).Absent).To(BeTrue())

	b.Logs = []evidence.Log{{Source: "join.log", Sightings: []evidence.Sighting{{Pattern: string(APIServerUnreachable) + "/timeout"}}}}
	g.Expect(portBlockedLive(newScene(b)).Findings).To(ConsistOf(HaveField("Summary", ContainSubstring("from any other machine"))))
	g.Expect(apiServerUnreachableLive(newScene(b)).Absent).To(BeFalse())
}

func TestDiskPace(t *testing.T) {
	ms := func(values ...time.Duration) (durations []time.Duration) {
		for _, value := range values {
			durations = append(durations, value*time.Millisecond)
		}
		return durations
	}
	for name, c := range map[string]struct {
		probe evidence.SyncProbe
		want  diskPace
	}{
		"fast":                    {evidence.SyncProbe{Synced: ms(1, 2, 1, 3)}, paceFast},
		"one outlier":             {evidence.SyncProbe{Synced: ms(900, 2, 1, 3)}, paceFast},
		"one long outlier":        {evidence.SyncProbe{Synced: ms(2900, 2)}, paceUnknown},
		"a busy machine":          {evidence.SyncProbe{Synced: ms(24, 16, 31, 12), Unsynced: ms(8, 12, 4, 16)}, paceFast},
		"a starved machine":       {evidence.SyncProbe{Synced: ms(190, 1, 290, 95, 198, 2), Unsynced: ms(99, 1, 190, 0, 0, 0)}, paceUnknown},
		"starved of time":         {evidence.SyncProbe{Synced: ms(1), Pending: 2500 * time.Millisecond}, paceUnknown},
		"nothing measured":        {evidence.SyncProbe{}, paceUnknown},
		"a spinning disk":         {evidence.SyncProbe{Synced: ms(25, 22, 33, 25), Unsynced: ms(0, 0, 0, 0)}, paceSlow},
		"slow to write too":       {evidence.SyncProbe{Synced: ms(200, 201, 200), Unsynced: ms(100, 100, 100)}, paceSlow},
		"slow every other time":   {evidence.SyncProbe{Synced: ms(1, 150, 1, 150, 1, 150, 1), Unsynced: ms(0, 0, 0)}, paceSlow},
		"two seconds":             {evidence.SyncProbe{Synced: ms(2001), Pending: 990 * time.Millisecond}, paceSlow},
		"a sync that never comes": {evidence.SyncProbe{Pending: 3 * time.Second}, paceSlow},
	} {
		NewWithT(t).Expect(paceOf(c.probe, etcdSyncLimit)).To(Equal(c.want), name)
	}
}

func TestOnlyAMeasurementRulesASlowDiskOut(t *testing.T) {
	g := NewWithT(t)
	cp := enteredNode("cp1", "10.0.0.2")
	b := &evidence.Bundle{Hosts: []evidence.Host{cp}}
	evidence.HostEtcd.Set(&cp, evidence.Etcd{PID: 1})
	g.Expect(etcdSlowDiskLive(newScene(b))).To(BeZero())

	quick := []time.Duration{time.Millisecond, time.Millisecond, time.Millisecond}
	evidence.HostEtcdSync.Set(&cp, evidence.SyncProbe{Synced: quick})
	evidence.HostEtcdLoad.Set(&cp, evidence.EtcdLoad{Reads: quick})
	g.Expect(etcdSlowDiskLive(newScene(b)).RuledOut).To(BeTrue())
	g.Expect(etcdSlowLive(newScene(b)).Absent).To(BeTrue())

	evidence.HostEtcdLoad.Set(&cp, evidence.EtcdLoad{Reads: quick, Cgroups: []evidence.CgroupLimit{{IO: []string{"io.max: 8:0 wiops=5"}}}})
	g.Expect(etcdSlowDiskLive(newScene(b))).To(BeZero())
	g.Expect(etcdSlowLive(newScene(b))).To(BeZero())
}
