package harness

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/falterlab/falter/harness/backend"
	"github.com/falterlab/falter/harness/cloud"
	"github.com/falterlab/falter/harness/cloud/providers"
	"github.com/falterlab/falter/harness/internal/wait"
	"github.com/falterlab/falter/harness/provision"
)

// startCloud runs the scenario's emulator on the operator's node, which is also its machines' gateway.
func (l *Lab) startCloud(ctx context.Context) error {
	operator := l.operator()
	setup := cloud.Setup{
		Spec: *l.plan.Cloud, OperatorToken: rand.Text(),
		Subnet: netip.PrefixFrom(operator.Address, 24).Masked(), ControlPlane: l.server().Address,
	}
	input, err := json.Marshal(setup)
	if err != nil {
		return err
	}
	ctx, cancel := wait.Within(ctx, 30*time.Second)
	defer cancel()
	_, err = operator.RunWithInput(ctx, bytes.NewReader(input), `umask 077
		cat >/run/cloud.json
		printf %s "$1" >"$2"
		ip address add "$3" dev lo
		systemd-run --quiet --unit cloud --property StandardInput=file:/run/cloud.json falter node cloud
		until [ -S "$4" ]; do systemctl --quiet is-active cloud || { journalctl --output cat --unit cloud; exit 1; }; sleep 0.02; done`,
		providers.Of(setup.Spec).Credentials(setup.OperatorToken), cloud.OperatorAccess.CredentialsFile, cloud.ServicesAddress, cloud.ControlSocket)
	return err
}

// startMachines gives each machine that the cloud has made a real node, and runs the start-up of
// those that are not nodes yet. One that fails is the scenario's business, and stays in its journal.
func (l *Lab) startMachines(ctx context.Context) error {
	state, err := cloud.Apply(ctx, l.operator(), cloud.Change{})
	if err != nil {
		return err
	}
	var fresh []string
	var waiting []backend.Node
	for _, m := range state.Machines {
		if !m.Address.IsValid() {
			fresh = append(fresh, m.Name)
		}
	}
	nodes, err := l.launch(ctx, fresh...)
	if err == nil {
		err = boot(ctx, nodes)
	}
	if err != nil {
		return err
	}
	scripts := map[string]string{}
	for i, m := range state.Machines {
		state.Machines[i].Address = l.Node(m.Name).Address
		if !slices.Contains(l.plan.Managed, m.Name) {
			waiting, scripts[m.Name] = append(waiting, l.Node(m.Name)), state.StartupScript(m, l.operator().Address, providers.Of(state.Spec))
		}
	}
	var mu sync.Mutex
	err = onEach(waiting, func(node backend.Node) error {
		if _, err := node.Run(ctx, `systemd-cat --identifier startup-script sh -ec "$1"`, scripts[node.Name]); err == nil {
			mu.Lock()
			defer mu.Unlock()
			l.plan.Managed = append(l.plan.Managed, node.Name)
		}
		return ctx.Err()
	})
	if err == nil {
		_, err = cloud.Apply(ctx, l.operator(), cloud.Change{Report: state.Machines})
	}
	return err
}

// settleMachines tells the cloud which of its machines have registered, and that no more will.
func (l *Lab) settleMachines(ctx context.Context) error {
	state, err := cloud.Apply(ctx, l.operator(), cloud.Change{})
	if err != nil {
		return err
	}
	for i, m := range state.Machines {
		state.Machines[i].Registered = slices.Contains(l.plan.Managed, m.Name)
	}
	_, err = cloud.Apply(ctx, l.operator(), cloud.Change{Report: state.Machines, Settled: true})
	return err
}

// guestScript prints what a hypervisor's tools learn inside a machine.
const guestScript = `echo "$(hostname) $(cat /sys/class/net/eth0/carrier 2>/dev/null || echo 0) $(ip -o -4 address show eth0 | awk '{ print $4 }')"`

// reportGuests tells a hypervisor how its guests, the cluster's workers, really are.
func (l *Lab) reportGuests(ctx context.Context) error {
	guests := []cloud.Machine{}
	for _, node := range l.plan.Nodes {
		if node.Has(provision.Etcd) || node.Has(provision.ControlPlane) {
			continue
		}
		answer, err := l.Node(node.Name).Run(ctx, guestScript)
		if err != nil {
			return err
		}
		words := append(strings.Fields(answer), "", "")
		address, _ := netip.ParsePrefix(words[2]) // a guest may have none
		guests = append(guests, cloud.Machine{Name: node.Name, CreatedAt: l.plan.Started, Hostname: words[0], Unplugged: words[1] == "0", Address: address.Addr()})
	}
	_, err := cloud.Apply(ctx, l.operator(), cloud.Change{Report: guests})
	return err
}
