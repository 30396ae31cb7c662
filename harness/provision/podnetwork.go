package provision

import (
	"encoding/json"
	"fmt"
	"strings"
)

// podRange is a node's share of 10.244.0.0/16, numbered after its own address.
func podRange(node Node) string { return fmt.Sprintf("10.244.%d.0/24", node.Address.As4()[3]) }

// podNetwork returns the shell commands that give a node's pods a bridge, and routes to the other nodes' pods.
func (p Plan) podNetwork(node Node) string {
	config, _ := json.MarshalIndent(object{
		"cniVersion": "1.0.0", "name": "pods",
		"plugins": []object{{
			"type": "bridge", "bridge": "cni0", "isDefaultGateway": true,
			"ipam": object{"type": "host-local", "subnet": podRange(node)},
		}},
	}, "", "  ")
	var script strings.Builder
	script.WriteString(writeFile("/etc/cni/net.d/10-pods.conflist", string(config)))
	for _, other := range p.where(func(other Node) bool { return other.Name != node.Name }) {
		fmt.Fprintf(&script, "ip route replace %s via %s dev eth0 onlink\n", podRange(other), other.Address)
	}
	return script.String()
}
