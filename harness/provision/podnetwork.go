package provision

import (
	"fmt"
)

// podRange is a node's share of 10.244.0.0/16, numbered after its own address.
func podRange(node Node) string { return fmt.Sprintf("10.244.%d.0/24", node.Address.As4()[3]) }

// podBridge is the shell commands that give a node's pods a bridge, in the range that podRange gives it.
const podBridge = `mkdir -p /etc/cni/net.d && cat >/etc/cni/net.d/10-pods.conflist <<EOF
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "cni0", "isDefaultGateway": true,
  "ipam": {"type": "host-local", "subnet": "10.244.$(awk -v name="$(cat /etc/hostname)" '$2 == name { n = split($1, part, "."); last = part[n] } END { print last + 0 }' /etc/hosts).0/24"}}]}
EOF
`

// podNetwork adds routes to the other nodes' pods. A node whose own network is broken does without them.
func (p Plan) podNetwork(node Node) string {
	script := podBridge
	for _, other := range p.where(func(other Node) bool { return other.Name != node.Name }) {
		script += fmt.Sprintf("ip route replace %s via %s dev eth0 onlink 2>/dev/null || :\n", podRange(other), other.Address)
	}
	return script
}
