package provision

import (
	"maps"
	"slices"
	"time"

	"github.com/falterlab/falter/harness/internal/wait"
)

// Wait is something that the provisioner, or kubeadm, waits for.
type Wait string

// The waits.
const (
	ForRoles     Wait = "roles" // each has a node
	ForSSH       Wait = "ssh"
	ForAPIServer Wait = "api-server" // it is ready
	ForDiscovery Wait = "discovery"  // a joining node finds and trusts the API server
	ForKubelet   Wait = "kubelet"    // it is healthy
	ForBootstrap Wait = "bootstrap"  // it has its client certificate
	ForAPICall   Wait = "api-call"   // one of kubeadm's requests succeeds
	ForNodes     Wait = "nodes"      // all are Ready
	ForPod       Wait = "pod"        // it runs, and its log can be read
)

// longEnoughToFail is how long a stalled wait takes to give the error that a user would see.
var longEnoughToFail = map[Wait]time.Duration{
	ForRoles: time.Second, ForSSH: time.Second, ForAPIServer: 6 * time.Second, ForDiscovery: 2 * time.Second, ForKubelet: 3 * time.Second,
	ForBootstrap: 4 * time.Second, ForAPICall: 4 * time.Second, ForNodes: 3 * time.Second, ForPod: 4 * time.Second,
}

// Waits lists every wait.
func Waits() []Wait { return slices.Sorted(maps.Keys(longEnoughToFail)) }

// patience is how long a wait that is expected to succeed may take.
const patience = 60 * time.Second

// limit is the deadline of one wait.
func (p Plan) limit(w Wait) time.Duration {
	switch {
	case p.Impatient && slices.Contains(p.Stalls, w):
		return wait.Scaled(longEnoughToFail[w])
	case p.Impatient && len(p.Stalls) == 0:
		return wait.Scaled(3 * longEnoughToFail[w])
	}
	return wait.Scaled(patience)
}
