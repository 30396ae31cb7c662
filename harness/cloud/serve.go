package cloud

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/falterlab/falter/harness/backend"
	"github.com/falterlab/falter/harness/internal/wait"
)

// Files on the operator's node.
const (
	// ControlSocket takes the lab's own calls, which no diagnosis makes.
	ControlSocket = "/run/cloud.sock"
	// BootstrapPath holds the script that makes a machine a node.
	BootstrapPath = "/run/cloud-bootstrap.sh"
)

// Change is one call on the control socket. Its answer is the State that follows.
type Change struct {
	Inject *Fault    `json:"inject,omitempty"`
	Lift   Condition `json:"lift,omitempty"`
	// Grow holds new sizes, by group.
	Grow map[string]int `json:"grow,omitempty"`
	// Report is as for World.Report.
	Report  []Machine `json:"report,omitempty"`
	Settled bool      `json:"settled,omitempty"`
}

// Serve runs a cloud on the operator's node: the vendor's API for the operator, the services that
// machines need as they start, and the control socket, which comes last.
func Serve(setup Setup, provider Provider) error {
	world := NewWorld(setup, provider.MachineName)
	api, err := provider.Handler(world)
	if err != nil {
		return err
	}
	failed := make(chan error, 3)
	for _, s := range []struct {
		network, address string
		handler          http.Handler
	}{
		{"tcp", strings.TrimPrefix(OperatorAccess.Endpoint, "http://"), api},
		{"tcp", ":80", machineServices(world)},
		{"unix", ControlSocket, control(world)},
	} {
		listener, err := net.Listen(s.network, s.address)
		if err != nil {
			return err
		}
		go func() { failed <- http.Serve(listener, s.handler) }()
	}
	return <-failed
}

// machineServices gives a machine its identity's token, and for that token the way into the cluster.
func machineServices(world *World) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /token", func(w http.ResponseWriter, _ *http.Request) {
		if s := world.State(); s.Has(IdentityDisabled) || s.Has(IdentityDeleted) {
			http.Error(w, "no token for this machine's identity", http.StatusUnauthorized)
		} else {
			fmt.Fprint(w, s.MachineToken)
		}
	})
	mux.HandleFunc("GET /bootstrap", func(w http.ResponseWriter, r *http.Request) {
		if s := world.State(); r.Header.Get("Authorization") != "Bearer "+s.MachineToken || s.Has(RoleMissing) || s.Has(IdentityUnmapped) {
			http.Error(w, "this identity may not join the cluster", http.StatusForbidden)
		} else {
			http.ServeFile(w, r, BootstrapPath)
		}
	})
	return mux
}

func control(world *World) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var change Change
		err := json.NewDecoder(r.Body).Decode(&change)
		if change.Inject != nil {
			world.Inject(*change.Inject)
		}
		world.Lift(change.Lift)
		for group, size := range change.Grow {
			err = errors.Join(err, world.Grow(group, size))
		}
		if change.Report != nil || change.Settled {
			world.Report(change.Report, change.Settled)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		_ = json.NewEncoder(w).Encode(world.State()) // fails only when the client has gone
	}
}

// Apply sends a change to the cloud on an operator's node.
func Apply(ctx context.Context, operator backend.Node, change Change) (state State, err error) {
	body, err := json.Marshal(change)
	if err != nil {
		return state, err
	}
	answer, err := operator.RunWithInput(ctx, bytes.NewReader(body), `curl --silent --show-error --fail-with-body --unix-socket "$1" --data-binary @- http://cloud/`, ControlSocket)
	if err != nil {
		return state, err
	}
	return state, json.Unmarshal([]byte(answer), &state)
}

// StartupScript is what a machine runs to become a node. Its packets obey the cloud's network, and
// its kubelet offers no more than the machine's size.
func (s State) StartupScript(m Machine, gateway netip.Addr, provider Provider) string {
	group, _ := s.Group(m.Group)
	labels := []string{provider.GroupLabel + "=" + group.Name}
	for key, value := range group.Labels {
		labels = append(labels, key+"="+value)
	}
	flags := "--node-labels=" + strings.Join(labels, ",")
	for key, value := range group.Taints {
		flags += " --register-with-taints=" + key + "=" + value + ":NoSchedule"
	}
	return s.NetworkScript(gateway) + fmt.Sprintf(`spare=$(($(getconf _NPROCESSORS_ONLN) - %d))
echo KUBELET_EXTRA_ARGS=%s --system-reserved=cpu=$((spare > 0 ? spare : 0)) >/etc/default/kubelet
fetch() { curl --silent --show-error --fail --connect-timeout %g "$@"; }
token=$(fetch http://%s/token)
script=$(fetch --header "Authorization: Bearer $token" http://%s/bootstrap)
sh -ec "$script"
`, group.CPUs, shellescape.Quote(flags), wait.Scaled(2*time.Second).Seconds(), gateway, ServicesAddress)
}
