package detectors

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

// scene is the evidence, with what every detector would otherwise work out again.
type scene struct {
	*evidence.Bundle
	known *cluster.Cluster
	logs  reading
	// registered holds the Node object of each examined machine that has one.
	registered map[*cluster.Node]evidence.KubeNode
}

func newScene(bundle *evidence.Bundle) *scene {
	b := &scene{Bundle: bundle, known: cluster.New(bundle.Hosts), logs: read(bundle.Logs), registered: map[*cluster.Node]evidence.KubeNode{}}
	for _, node := range b.known.Nodes {
		for _, kube := range b.Kube {
			name := node.NodeName()
			if i := slices.IndexFunc(kube.Nodes, func(n evidence.KubeNode) bool { return isObjectOf(n, name, node) }); i >= 0 {
				b.registered[node] = kube.Nodes[i]
			}
		}
	}
	return b
}

// isObjectOf goes by addresses, since two machines can have one name.
func isObjectOf(object evidence.KubeNode, name string, node *cluster.Node) bool {
	addressed := false
	for _, text := range object.Addresses {
		if address, err := netip.ParseAddr(text); err == nil {
			if addressed = true; node.Network.Holds(address) && !address.IsLoopback() {
				return true
			}
		}
	}
	return !addressed && object.Name == name
}

// logged returns the log messages that would settle a cause.
func (b *scene) logged(cause Cause) reading { return b.logs.of(string(cause)).firm() }

// loggedOn returns those of them that come from the node, or from a log that names no machine.
func (b *scene) loggedOn(node *cluster.Node, cause Cause) reading {
	return b.logged(cause).where(func(s *sighting) bool { return s.machine == "" || b.nodeNamed(s.machine) == node })
}

// nodeNamed finds an examined machine by the user's name for it, or else by its own.
func (b *scene) nodeNamed(name string) *cluster.Node {
	var byHostname *cluster.Node
	for _, node := range b.known.Nodes {
		if node.Name == name {
			return node
		}
		if name != "" && strings.EqualFold(evidence.HostIdentity.Get(node.Host).Hostname, name) {
			byHostname = node
		}
	}
	return byHostname
}

// examinedAsRoot reports whether the probes that need root ran on the node.
func examinedAsRoot(node *cluster.Node) bool {
	_, ran := evidence.HostInstall.Of(node.Host)
	return ran
}

func (b *scene) allExamined() bool {
	return len(b.known.Nodes) > 0 && !slices.ContainsFunc(b.known.Nodes, func(n *cluster.Node) bool { return !examinedAsRoot(n) })
}

// outdates reports whether the present state of the machine that logged a failure shows it to be past, or passing.
func (b *scene) outdates(s *sighting, measured bool) bool {
	node := b.nodeNamed(s.machine)
	return node != nil && (b.well(node) || starting(node) != "" || measured && examinedAsRoot(node))
}

// well reports whether a node is Ready, its kubelet is healthy, and the API server answers it.
func (b *scene) well(node *cluster.Node) bool {
	return b.registered[node].Ready && evidence.HostKubelet.Get(node.Host).Healthy && apiAnswer(node).Status != 0
}

// apiAnswer returns an answer that the node got from an API server, if it got one.
func apiAnswer(node *cluster.Node) evidence.APIAnswer {
	for _, answer := range evidence.HostAPIAnswers.Get(node.Host) {
		if answer.Status != 0 {
			return answer
		}
	}
	return evidence.APIAnswer{}
}

const (
	// warmUp is how long a service that has just started may take to answer.
	warmUp = 20 * time.Second
	// longestStart is how long one may be starting before that is a symptom.
	longestStart = 5 * time.Minute
)

// starting names a service of the node that is on its way up, or nothing.
func starting(node *cluster.Node) string {
	uptime := evidence.HostIdentity.Get(node.Host).Uptime
	for _, name := range []string{"containerd", "crio", "docker", "etcd", "kube-apiserver", "kubelet", "k3s", "k3s-agent", "rke2-server", "rke2-agent"} {
		unit := evidence.HostUnits.Get(node.Host)[name+".service"]
		if unit.Starting() && (uptime-unit.Changed < longestStart || unit.Active == "inactive" && uptime < longestStart) {
			return name
		}
	}
	return ""
}

// warmingUp reports whether a unit has only just started, and not because it keeps failing.
func warmingUp(node *cluster.Node, name string) bool {
	unit := evidence.HostUnits.Get(node.Host)[name+".service"]
	return starting(node) != "" || unit.Active == "active" && unit.Restarts < 2 && evidence.HostIdentity.Get(node.Host).Uptime-unit.Changed < warmUp
}

func startingNotes(b *scene) (notes []string) {
	for _, node := range b.known.Nodes {
		if unit := starting(node); unit != "" {
			notes = append(notes, fmt.Sprintf("%s on %s is still starting.", unit, node.Name))
		}
	}
	return notes
}

// controlPlanes returns the examined machines that run an API server, or are set up to.
func (b *scene) controlPlanes() []*cluster.Node {
	return slices.DeleteFunc(slices.Clone(b.known.Nodes), func(n *cluster.Node) bool { return !n.ControlPlane })
}

// commonEnd returns the machine that the most pairs have, which is where a fault of all their paths
// lies. Of equals it takes one that is no control plane, and then the last.
func commonEnd(b *scene, pairs [][2]*cluster.Node) (common *cluster.Node) {
	best := 0
	for _, node := range b.known.Nodes {
		score := 0
		for _, pair := range pairs {
			if pair[0] == node || pair[1] == node {
				score += 2
			}
		}
		if score > 0 && !node.ControlPlane {
			score++
		}
		if score > 0 && score >= best {
			common, best = node, score
		}
	}
	return common
}
