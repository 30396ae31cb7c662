package host_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/falterlab/falter/detectors"
	"github.com/falterlab/falter/detectors/collect/host"
	"github.com/falterlab/falter/detectors/evidence"
)

// TestMain lets the test binary stand in for a program.
func TestMain(m *testing.M) {
	if ports, standIn := os.LookupEnv("LISTEN_ON"); standIn {
		serve(strings.Fields(ports))
	}
	os.Exit(m.Run())
}

func serve(ports []string) {
	for _, port := range ports {
		server := httptest.NewUnstartedServer(http.NotFoundHandler())
		listener, err := net.Listen("tcp", ":"+port)
		if err != nil {
			panic(err)
		}
		server.Listener = listener
		server.StartTLS()
	}
	fmt.Println("listening")
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(0)
}

// machine is a set of namespaces with a real kernel's packet filter, and a host.Transport into them.
type machine struct {
	t    *testing.T
	name string
	pid  int
}

func newMachine(t *testing.T, name string) *machine {
	t.Helper()
	for _, tool := range []string{"nsenter", "ip", "ss", "nft", "iptables-legacy", "iptables-nft"} {
		if _, err := exec.LookPath(tool); err != nil || os.Geteuid() != 0 {
			t.Skip("needs root and " + tool)
		}
	}
	cmd := exec.Command("sh", "-ec", `mount --make-rprivate /; mount -t proc proc /proc
for folder in /run /etc/kubernetes /etc/rancher /var/lib/rancher /var/lib/kubelet /var/lib/etcd /var/log; do
	if [ -d $folder ]; then mount -t tmpfs tmpfs $folder; fi
done
hostname "$0"; ip link set lo up; echo up; read -r _`, name)
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWPID | syscall.CLONE_NEWNS | syscall.CLONE_NEWUTS}
	startUntilCleanup(t, cmd)
	return &machine{t, name, cmd.Process.Pid}
}

// startUntilCleanup waits for the command's first line. The command must end with its input.
func startUntilCleanup(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	g := NewWithT(t)
	input, err := cmd.StdinPipe()
	g.Expect(err).NotTo(HaveOccurred())
	output, err := cmd.StdoutPipe()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(cmd.Start()).To(Succeed())
	t.Cleanup(func() {
		input.Close()
		_ = cmd.Wait()
	})
	_, err = bufio.NewReader(output).ReadString('\n')
	g.Expect(err).NotTo(HaveOccurred())
}

func (m *machine) command(args ...string) *exec.Cmd {
	return exec.Command("nsenter", append([]string{"-t", fmt.Sprint(m.pid), "-n", "-p", "-m", "-u"}, args...)...)
}

func (m *machine) sh(script string) string {
	m.t.Helper()
	out, err := m.command("sh", "-ec", script).CombinedOutput()
	NewWithT(m.t).Expect(err).NotTo(HaveOccurred(), "%s\n%s", script, out)
	return string(out)
}

// start runs a stand-in with the program's name and flags, which serves HTTPS on the ports.
func (m *machine) start(program, ports string, flags ...string) {
	m.t.Helper()
	self, err := os.Executable()
	NewWithT(m.t).Expect(err).NotTo(HaveOccurred())
	path := filepath.Join(m.t.TempDir(), program)
	NewWithT(m.t).Expect(os.Symlink(self, path)).To(Succeed())
	cmd := m.command(append([]string{path}, flags...)...)
	cmd.Env = append(os.Environ(), "LISTEN_ON="+ports)
	startUntilCleanup(m.t, cmd)
}

func (m *machine) Run(_ context.Context, script io.Reader, output io.Writer) error {
	cmd := m.command("sh", "-s", "")
	cmd.Stdin, cmd.Stdout = script, output
	cmd.WaitDelay = time.Millisecond
	return cmd.Run()
}

func (m *machine) Describe(context.Context, error) evidence.Access {
	return evidence.Access{Transport: evidence.TransportSSH, Port: 22}
}

// twoNodes joins a control plane at 10.9.0.2 and a worker at 10.9.0.3 by their eth0.
func twoNodes(t *testing.T) (cp, worker *machine) {
	t.Helper()
	cp, worker = newMachine(t, "cp1"), newMachine(t, "worker1")
	out, err := exec.Command("nsenter", "-t", fmt.Sprint(cp.pid), "-n",
		"ip", "link", "add", "eth0", "type", "veth", "peer", "name", "eth0", "netns", fmt.Sprint(worker.pid)).CombinedOutput()
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), "%s", out)
	cp.sh("ip addr add 10.9.0.2/24 dev eth0; ip link set eth0 up")
	worker.sh("ip addr add 10.9.0.3/24 dev eth0; ip link set eth0 up")
	cp.start("kube-apiserver", "6443 2379 8080", "--advertise-address=10.9.0.2", "--etcd-servers=https://127.0.0.1:2379")
	worker.start("kubelet", "10250")
	return cp, worker
}

// gather returns the evidence as a saved bundle would hold it.
func gather(t *testing.T, machines ...*machine) *evidence.Bundle {
	t.Helper()
	var targets []host.Target
	for _, m := range machines {
		targets = append(targets, host.Target{Name: m.name, Transport: m})
	}
	g := NewWithT(t)
	live, err := host.Source(targets, time.Minute, countLines)(t.Context())
	g.Expect(err).NotTo(HaveOccurred())
	saved, err := json.Marshal(live)
	g.Expect(err).NotTo(HaveOccurred())
	var bundle evidence.Bundle
	g.Expect(json.Unmarshal(saved, &bundle)).To(Succeed())
	return &bundle
}

func diagnose(t *testing.T, machines ...*machine) detectors.Report {
	t.Helper()
	return detectors.Diagnose(gather(t, machines...))
}

func countLines(_ context.Context, source string, text io.Reader) (evidence.Log, error) {
	all, err := io.ReadAll(text)
	return evidence.Log{Source: source, Lines: strings.Count(string(all), "\n")}, err
}
