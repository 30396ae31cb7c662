//go:build unix

package host

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/falterlab/falter/detectors/evidence"
)

// sshServer serves the user "admin" on loopback, and returns the client's configuration for it, as node.
// Its shell says hello and ends.
func sshServer(t *testing.T, knownKey bool) (config string, listener net.Listener) {
	t.Helper()
	if _, err := exec.LookPath("ssh"); err != nil {
		t.Skip(err)
	}
	g := NewWithT(t)
	_, key, err := ed25519.GenerateKey(nil)
	g.Expect(err).NotTo(HaveOccurred())
	signer, err := ssh.NewSignerFromKey(key)
	g.Expect(err).NotTo(HaveOccurred())
	server := &ssh.ServerConfig{PublicKeyCallback: func(client ssh.ConnMetadata, _ ssh.PublicKey) (*ssh.Permissions, error) {
		if client.User() != "admin" {
			return nil, errors.New("unknown user")
		}
		return nil, nil
	}}
	server.AddHostKey(signer)
	listener, err = net.Listen("tcp", "127.0.0.1:0")
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { listener.Close() })
	go func() {
		if conn, err := listener.Accept(); err == nil {
			serveHello(conn, server)
		}
	}()

	dir := t.TempDir()
	block, err := ssh.MarshalPrivateKey(key, "")
	g.Expect(err).NotTo(HaveOccurred())
	files := map[string]string{
		"key": string(pem.EncodeToMemory(block)),
		"config": fmt.Sprintf("Host node\nHostName 127.0.0.1\nPort %d\nUser admin\nIdentityAgent none\nIdentityFile %s/key\nUserKnownHostsFile %[2]s/known\n",
			listener.Addr().(*net.TCPAddr).Port, dir),
	}
	if knownKey {
		files["known"] = knownhosts.Line([]string{listener.Addr().String()}, signer.PublicKey()) + "\n"
	}
	for name, text := range files {
		g.Expect(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)).To(Succeed())
	}
	return filepath.Join(dir, "config"), listener
}

func serveHello(conn net.Conn, config *ssh.ServerConfig) {
	defer conn.Close()
	_, channels, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for offered := range channels {
		channel, requests, err := offered.Accept()
		if err != nil {
			return
		}
		for request := range requests {
			if request.Type == "exec" {
				_ = request.Reply(true, nil)
				_, _ = io.WriteString(channel, "Welcome! Last login: never.\nhello|0 Linux\nhello.\n")
				channel.Close()
			}
		}
	}
}

func collectOver(t *testing.T, destination, config string) *evidence.Bundle {
	t.Helper()
	target, err := SSH(destination, SSHOptions{ConfigFile: config, ConnectTimeout: time.Minute})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	bundle, err := Source([]Target{target}, time.Minute, nil)(t.Context())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return bundle
}

func TestSSHFollowsTheUsersConfiguration(t *testing.T) {
	config, _ := sshServer(t, true)
	NewWithT(t).Expect(collectOver(t, "node", config).Hosts).To(ConsistOf(And(
		HaveField("Name", "node"), HaveField("Access.Entered", true), HaveField("Access.User", "admin"), HaveField("Access.HostName", "127.0.0.1"))))
}

func TestAnUnknownHostKeyGivesNoEvidence(t *testing.T) {
	config, _ := sshServer(t, false)
	bundle := collectOver(t, "node", config)
	NewWithT(t).Expect(bundle.Empty()).To(BeTrue())
	NewWithT(t).Expect(bundle.Skipped).To(ConsistOf(HaveField("Reason", ContainSubstring("Host key verification failed"))))
}

func TestARefusedUserIsNotAClosedPort(t *testing.T) {
	config, _ := sshServer(t, true)
	NewWithT(t).Expect(collectOver(t, "guest@node", config).Hosts).To(ConsistOf(And(
		HaveField("Name", "node"), HaveField("Access.Failure", evidence.AccessDenied))))
}

func TestAClosedPortIsProbedFromTheOperatorsMachine(t *testing.T) {
	config, listener := sshServer(t, true)
	listener.Close()
	host := collectOver(t, "node", config).Hosts[0]
	NewWithT(t).Expect(host.Access.Failure).To(Equal(evidence.AccessNoConnection))
	NewWithT(t).Expect(evidence.OperatorDials.Get(host)).To(ConsistOf(HaveField("Result", BeElementOf(evidence.DialReset, evidence.DialRefused))))
}

func TestDestinations(t *testing.T) {
	g := NewWithT(t)
	for destination, want := range map[string][3]string{
		"cp1": {"", "cp1", ""}, "root@cp1:2222": {"root", "cp1", "2222"}, "a@corp@cp1": {"a@corp", "cp1", ""},
		"fd00::1": {"", "fd00::1", ""}, "[fd00::1]": {"", "fd00::1", ""}, "[fd00::1]:22": {"", "fd00::1", "22"},
	} {
		user, name, port, err := splitDestination(destination)
		g.Expect([3]string{user, name, port}, err).To(Equal(want))
	}
	for _, destination := range []string{"", "root@", "-v", "cp1:0", "cp1:ssh", "cp1:70000", "cp 1", "$(x)@cp1"} {
		g.Expect(SSH(destination, SSHOptions{})).Error().To(HaveOccurred(), destination)
	}
}
