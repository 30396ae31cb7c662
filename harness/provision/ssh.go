package provision

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/falterlab/falter/harness/internal/wait"
)

// connect waits for a node's SSH as rancher-machine does, and keeps the connection.
func (p *provisioner) connect(ctx context.Context, node Node) (*ssh.Client, error) {
	p.mu.Lock()
	client := p.connections[node.Name]
	p.mu.Unlock()
	if client != nil {
		return client, nil
	}
	config, err := sshConfig(cmp.Or(node.User, "root"))
	if err != nil {
		return nil, err
	}
	p.infof("Waiting for SSH to be available on %s...", node.Name)
	err = within(ctx, p.limit(ForSSH), func(ctx context.Context) (err error) {
		client, err = dialSSH(ctx, net.JoinHostPort(node.Address.String(), "22"), config)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("(%s) Too many retries waiting for SSH to be available. Last error: %w", node.Name, err)
	}
	p.infof("SSH is available on %s", node.Name)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.connections[node.Name] = client
	return client, nil
}

func (p *provisioner) disconnect() {
	for _, client := range p.connections {
		client.Close()
	}
}

func sshConfig(user string) (*ssh.ClientConfig, error) {
	identity, err := os.ReadFile(IdentityPath)
	if err != nil {
		return nil, err
	}
	signer, err := ssh.ParsePrivateKey(identity)
	if err != nil {
		return nil, err
	}
	hostKeys, err := knownhosts.New(KnownHostsPath)
	return &ssh.ClientConfig{
		User: user, Auth: []ssh.AuthMethod{ssh.PublicKeys(signer)},
		HostKeyCallback: hostKeys, HostKeyAlgorithms: []string{ssh.KeyAlgoED25519},
	}, err
}

// dialSSH gives a server that has accepted the connection its time: only a busy machine is slow then.
func dialSSH(ctx context.Context, address string, config *ssh.ClientConfig) (*ssh.Client, error) {
	conn, err := (&net.Dialer{}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	giveUp := time.AfterFunc(wait.Scaled(10*time.Second), func() { conn.Close() })
	defer giveUp.Stop()
	session, channels, requests, err := ssh.NewClientConn(conn, address, config)
	if err != nil {
		return nil, err
	}
	return ssh.NewClient(session, channels, requests), nil
}

// output runs a script on a node with `sh -e`, and returns all that it printed.
func (p *provisioner) output(ctx context.Context, node Node, script string) (string, error) {
	client, err := p.connect(ctx, node)
	if err != nil {
		return "", err
	}
	defer context.AfterFunc(ctx, func() { client.Close() })()
	session, err := client.NewSession()
	if err != nil {
		return "", fmt.Errorf("(%s) %w", node.Name, err)
	}
	defer session.Close()
	// The script is read whole first, so that its commands cannot take it for their input.
	session.Stdin = strings.NewReader(script)
	shell := `env GOGC=400 sh -ec "$(cat)"`
	if node.User != "" {
		shell = "sudo " + shell
	}
	output, err := session.CombinedOutput("exec " + shell)
	if err != nil {
		err = fmt.Errorf("(%s) %w", node.Name, err)
	}
	return string(output), err
}

// run is output, with what the script printed going to the log as well.
func (p *provisioner) run(ctx context.Context, node Node, script string) (string, error) {
	output, err := p.output(ctx, node, script)
	for line := range strings.Lines(output) {
		if line = strings.TrimRight(line, " \r\n"); line != "" {
			p.infof("(%s) %s", node.Name, line)
		}
	}
	return output, err
}

// writeFile returns the shell commands that put a file in place, for root alone.
func writeFile(path, content string) string {
	return fmt.Sprintf("printf %%s %s | install -D -m 600 /dev/stdin %s\n", shellescape.Quote(content), shellescape.Quote(path))
}
