package faults

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/falterlab/falter/harness/backend"
)

var _ = register("blockPort", "A firewall rule stops a port.", func() Fault { return &BlockPort{} })

// BlockPort puts a rule at the top of a node's firewall.
type BlockPort struct {
	Node     string `json:"node" jsonschema:"required,format=node" jsonschema_description:"Where the rule is."`
	Port     int    `json:"port" jsonschema:"required,minimum=1,maximum=65535"`
	LastPort int    `json:"lastPort" jsonschema:"minimum=1,maximum=65535" jsonschema_description:"Blocks the range from port to this one."`
	Protocol string `json:"protocol" jsonschema:"enum=tcp,enum=udp" jsonschema_description:"Default: tcp."`
	From     string `json:"from" jsonschema:"format=node" jsonschema_description:"Blocks only what comes from this node. Default: from every other machine."`
	To       string `json:"to" jsonschema:"format=node" jsonschema_description:"Blocks what the node sends to this one, in place of what comes in."`
	Action   string `json:"action" jsonschema:"enum=drop,enum=reject" jsonschema_description:"Default: drop."`
	Firewall string `json:"firewall" jsonschema:"enum=iptables,enum=nftables" jsonschema_description:"Default: iptables."`
}

// Validate implements Validator.
func (b BlockPort) Validate() error {
	switch {
	case b.From != "" && b.To != "":
		return errors.New("give from or to, not both")
	case b.From == b.Node || b.To == b.Node:
		return errors.New("from and to must name another node")
	case b.LastPort != 0 && b.LastPort < b.Port:
		return errors.New("lastPort is below port")
	}
	return nil
}

// firewallRule is one rule as three shell commands.
type firewallRule struct {
	add, remove string
	// matched succeeds when the rule has counted a packet.
	matched string
}

func (b BlockPort) rule(lab Lab) firewallRule {
	if b.Firewall == "nftables" {
		return b.nftablesRule(lab)
	}
	return b.iptablesRule(lab)
}

func (b BlockPort) iptablesRule(lab Lab) firewallRule {
	chain, match := "INPUT", "! -i lo"
	if b.From != "" {
		match = fmt.Sprintf("-s %s/32", lab.Node(b.From).Address)
	} else if b.To != "" {
		chain, match = "OUTPUT", fmt.Sprintf("-d %s/32", lab.Node(b.To).Address)
	}
	spec := fmt.Sprintf("%s %s -p %s -m %[3]s --dport %s -j %s", chain, match, b.protocol(), b.ports(":"), strings.ToUpper(b.action()))
	return firewallRule{
		add:     "iptables -I " + spec,
		remove:  fmt.Sprintf("while iptables -C %s; do iptables -D %[1]s; done", spec),
		matched: fmt.Sprintf(`iptables-save -c | grep -F -- '-A %s' | grep -qv '^\[0:'`, spec),
	}
}

func (b BlockPort) nftablesRule(lab Lab) firewallRule {
	hook, match := "input", "iifname != lo"
	if b.From != "" {
		match = "ip saddr " + lab.Node(b.From).Address.String()
	} else if b.To != "" {
		hook, match = "output", "ip daddr "+lab.Node(b.To).Address.String()
	}
	chain := "inet firewall " + hook
	list := fmt.Sprintf("nft -a list chain %s | grep -F '%s dport %s counter'", chain, b.protocol(), b.ports("-"))
	return firewallRule{
		add: fmt.Sprintf("nft 'add table inet firewall; add chain %s { type filter hook %s priority filter; }; insert rule %[1]s %[3]s %s dport %s counter %s'",
			chain, hook, match, b.protocol(), b.ports("-"), b.action()),
		remove:  fmt.Sprintf(`for handle in $(%s | sed 's/.*handle //'); do nft delete rule %s handle "$handle"; done`, list, chain),
		matched: list + " | grep -qv 'packets 0 '",
	}
}

func (b BlockPort) protocol() string { return cmp.Or(b.Protocol, "tcp") }
func (b BlockPort) action() string   { return cmp.Or(b.Action, "drop") }

func (b BlockPort) ports(separator string) string {
	if b.LastPort <= b.Port {
		return strconv.Itoa(b.Port)
	}
	return fmt.Sprintf("%d%s%d", b.Port, separator, b.LastPort)
}

func (b BlockPort) ends(lab Lab) (client, server backend.Node) {
	if b.To != "" {
		return lab.Node(b.Node), lab.Node(b.To)
	}
	return lab.Node(cmp.Or(b.From, Operator)), lab.Node(b.Node)
}

// Inject implements Fault.
func (b BlockPort) Inject(ctx context.Context, lab Lab) error {
	return run(ctx, lab.Node(b.Node), b.rule(lab).add)
}

// Prove sends a packet to the port: no connection may come of it, and the rule must have counted it.
func (b BlockPort) Prove(ctx context.Context, lab Lab) error {
	client, server := b.ends(lab)
	knock := `! socat -u /dev/null "TCP:$1:$2,connect-timeout=0.1" || { echo "port $2 answers"; exit 1; }`
	if b.protocol() == "udp" {
		knock = `echo | socat -u - "UDP:$1:$2" || true`
	}
	if err := run(ctx, client, knock, server.Address.String(), strconv.Itoa(b.Port)); err != nil {
		return err
	}
	return run(ctx, lab.Node(b.Node), b.rule(lab).matched+" || { echo the rule matched no packet; exit 1; }")
}

// Lift implements Fault.
func (b BlockPort) Lift(ctx context.Context, lab Lab) error {
	return run(ctx, lab.Node(b.Node), b.rule(lab).remove)
}
