package detectors

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

var _ = register(Detector{
	Cause: PortInUse,
	Page: Page{
		Title:      "Another process holds a port that the cluster needs",
		What:       "Only one process can listen on a port. When a load balancer, another Kubernetes distribution or a stray copy holds it, the component that needs it exits at start.",
		LookAlikes: "Ports in use beside manifests or an etcd folder that already exist are `stale-state`: an earlier install is still running. `cannot assign requested address` is `wrong-address`.",
		Fix:        "Find the holder with `ss -ltnp`, then stop it or move it to another port. MicroK8s and k3s are frequent holders of 10250, and HAProxy of 6443.",
	},
	Explains:  brokenNode,
	Check:     onNode(failingNode, Inspects, "Each of these ports must be free, or held by the component that it belongs to.", `ss -ltnp | grep -E ':(2379|2380|6443|9345|1024[89]|1025[0679])\b'`),
	Hides:     []Cause{EtcdQuorumLost},
	Local:     true,
	ClearedBy: []Ref{kubeadmJoined, clusterBuilt, serverUp},
	Messages: []Message{
		{Name: "preflight", Phrases: []string{" is in use"}, Regexp: `\bPort (?P<port>\d+) is in use`, Unless: `WARNING`, Says: "Port {port} is in use"},
		{Name: "bind", Phrases: []string{"address already in use", "Only one usage of each socket address", "EADDRINUSE"},
			Regexp: `(?i)(?:listen (?:tcp|udp)[46]? \S*|\d\.\d+|\]):(?P<port>[1-9]\d*)\b.{0,40}(?:address already in use|only one usage)|in use\)?.{0,20}:(?P<port>\d+)|bind|listen`,
			Unless: `(?i)port-?forward|Unable to listen on port|can't open|nodePort for|listen unix|\.sock|sshd`, Says: "Another process holds the port {port|that a component needs}"},
		{Name: "published", Phrases: []string{"port is already allocated"}, Regexp: `Bind for \S*:(?P<port>\d+) failed`, Says: "Another container publishes port {port}"},
		{Name: "warning", Phrases: []string{"[WARNING Port-"}, Hint: true},
		statement("The port {port|that is needed} is in use",
			`\bports?:? \[?(?P<port>\d{2,5})\b`+gap+`(?:(?:is|are) (?:already (?:in use|allocated|used|bound|taken)|not available|occupied|being used)|already listening)|already listening on (?:these|this|that|the) ports?`,
			"already in use", "already allocated", "already used", "already bound", "already taken", "is not available", "is occupied", "is being used", "already listening").unless(`(?i)provided port|nodePort`),
	},
	Fix:    steps(onNode(thisNode, Manual, "See which process holds the port. Stop and disable it, or move it to another port; if it is an earlier install of Kubernetes, remove that.", `ss -ltunp sport = :{port|PORT}`)),
	OnNode: portIsHeld,
})

func portIsHeld(b *scene, node *cluster.Node) *Finding {
	for _, listener := range evidence.HostListeners.Get(node.Host) {
		port := listener.Address.Port()
		owners := cluster.PortOwners[port]
		ours := slices.ContainsFunc(append([]string{"k3s", "rke2", "docker-proxy"}, owners...), func(name string) bool { return strings.HasPrefix(listener.Process, name) })
		plan := evidence.HostPlan.Get(node.Host)
		planned := slices.IndexFunc(plan.Profile.Ports, func(p evidence.NeededPort) bool {
			return p.Port == port && p.Protocol == listener.Protocol && plan.Has(p.To...)
		})
		if planned >= 0 && listener.PID != 0 && !ours {
			owners = []string{plan.Profile.Ports[planned].For}
		} else if node.Planned || owners == nil || ours || listener.Protocol != "tcp" || listener.Process == "" || !needsPort(b, node, owners[0], port) {
			continue
		}
		fix := at(node, Repairs, "End the process. If it must run, move it to another port.", "kill %s", listener.PID)
		if unit := evidence.HostProcesses.Get(node.Host)[listener.PID].Unit; unit != "" && !strings.HasPrefix(unit, "ssh") && !strings.HasPrefix(unit, "containerd") && unit != "docker.service" {
			fix = at(node, Repairs, "Stop its service, now and for later boots. If it must run, move it to another port.", "systemctl disable %s; systemctl stop %[1]s", unit)
		}
		if listener.PID == 1 {
			fix = at(node, Manual, "systemd holds the port for a socket unit. Stop and disable that.", "systemctl list-sockets")
		}
		return &Finding{
			Summary:  fmt.Sprintf("%s (process %d) holds port %d on %s, which %s needs.", listener.Process, listener.PID, port, node.Name, owners[0]),
			Evidence: measured(node, "ss", "%s listens on %s", listener.Process, listener.Address),
			Fix:      []Step{fix},
		}
	}
	return nil
}

// needsPort reports whether the port's owner is meant to run on the node, and has not got a socket on it.
// A load balancer may rightly share a port's number, or a machine, with it.
func needsPort(b *scene, node *cluster.Node, owner string, port uint16) bool {
	has := slices.ContainsFunc(evidence.HostListeners.Get(node.Host), func(l evidence.Listener) bool {
		return l.Process == owner && (l.Address.Port() == port || owner == "kube-apiserver")
	})
	refused := b.loggedOn(node, PortInUse).where(func(s *sighting) bool { return s.facts["port"] == strconv.Itoa(int(port)) }) != nil
	switch {
	case has:
		return false
	case owner == "kubelet":
		return node.Kubelet
	case owner == "etcd":
		return node.Etcd && len(evidence.HostEtcdLoad.Get(node.Host).Reads) == 0 || refused && !b.well(node)
	}
	return node.ControlPlane && node.Distro() == "" || refused && node.NeedsAPI && !b.well(node)
}
