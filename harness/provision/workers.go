package provision

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"
)

// undoJoin clears what this provisioner's own failed join left, and nothing older.
const undoJoin = `if [ -e ` + markers + `/half-joined ]; then
	systemctl stop kubelet
	rm -rf /etc/kubernetes/kubelet.conf /etc/kubernetes/bootstrap-kubelet.conf /etc/kubernetes/pki /var/lib/kubelet/pki ` + markers + `/half-joined
fi
`

func (p *provisioner) joinWorkers(ctx context.Context) error {
	caHash, err := authorityHash()
	if err != nil {
		return err
	}
	return onEach(p.where(func(n Node) bool { return !n.isServer() }), func(node Node) error {
		if _, err := p.connect(ctx, node); err != nil {
			return err
		}
		output, err := p.run(ctx, node, "[ ! -e "+markers+"/joined ] || exit 0\n"+
			"mkdir -p "+markers+"\nsystemctl enable --quiet --no-reload kubelet\n"+undoJoin+
			p.podNetwork(node)+writeFile(kubeadmConfigPath, p.joinConfig(node, caHash))+
			p.hurryConnections()+"kubeadm join --config "+kubeadmConfigPath+"\ntouch "+markers+"/joined")
		if err == nil {
			return nil
		}
		if !strings.Contains(output, "error execution phase preflight") {
			_, _ = p.output(ctx, node, "touch "+markers+"/half-joined") // without it, the next attempt says what is left
		}
		return fmt.Errorf("kubeadm join failed: %w", err)
	})
}

// hurryConnections returns shell commands that make a connection to a silent port fail after three
// seconds, until the script ends: kubeadm would wait ten, whatever its configuration says.
func (p Plan) hurryConnections() string {
	if !p.Impatient {
		return ""
	}
	return `retries=/proc/sys/net/ipv4/tcp_syn_retries; trap "echo $(cat $retries) >$retries" EXIT; echo 1 >$retries` + "\n"
}

// authorityHash is the pin by which a joining node knows the cluster.
func authorityHash() (string, error) {
	config, err := clientcmd.BuildConfigFromFlags("", KubeconfigPath)
	if err != nil {
		return "", err
	}
	authorities, err := cert.ParseCertsPEM(config.CAData)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(authorities[0].RawSubjectPublicKeyInfo)), nil
}
