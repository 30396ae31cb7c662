// Package containers is what the docker and kind backends share: the node image in Docker, a lab's
// network, and the sandbox node that each of their containers encloses.
package containers

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/netip"
	"os/exec"
	"strings"
	"syscall"

	"github.com/falterlab/falter/harness/backend"
	"github.com/falterlab/falter/harness/backend/sandbox"
	"github.com/falterlab/falter/harness/nodeimage"
	"golang.org/x/sync/errgroup"
)

// Label marks what belongs to falter. Its value is the lab's id.
const Label = "dev.falter.lab"

// Docker runs the docker command, and returns what it printed.
func Docker(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "docker", args...)
	cmd.Stdin, cmd.Stderr, cmd.SysProcAttr = stdin, &stderr, &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("docker %s: %s", args[0], cmp.Or(strings.Join(strings.Fields(stderr.String()), " "), err.Error()))
	}
	return strings.TrimSpace(string(out)), nil
}

// Name is that of a node's container.
func Name(lab backend.Ref, node string) string { return Network(lab) + "-" + node }

// Network is the name of a lab's Docker network.
func Network(lab backend.Ref) string { return "falter-" + lab.ID }

// Runtime implements the part of backend.Backend that does not depend on who starts the containers.
type Runtime struct{}

// Exec implements backend.Backend.
func (Runtime) Exec(ctx context.Context, lab backend.Ref, node string, cmd backend.Command) error {
	args := []string{"exec", fmt.Sprint("--interactive=", cmd.Stdin != nil), fmt.Sprint("--tty=", cmd.Terminal), Name(lab, node)}
	return cmd.RunAs(exec.CommandContext(ctx, "docker", append(args, sandbox.EnclosedExec(node, cmd)...)...))
}

// Destroy implements backend.Backend. A lab's network is made first and removed last.
func (Runtime) Destroy(ctx context.Context, lab backend.Ref) error {
	network, err := Docker(ctx, nil, "network", "ls", "--quiet", "--filter", "label="+Label+"="+lab.ID)
	if err != nil || network == "" {
		return err
	}
	ids, err := Docker(ctx, nil, "ps", "--all", "--quiet", "--filter", "name=^"+Network(lab)+"-")
	if err == nil && ids != "" {
		_, err = Docker(ctx, nil, append([]string{"rm", "--force", "--volumes"}, strings.Fields(ids)...)...)
	}
	if err == nil {
		_, err = Docker(ctx, nil, "network", "rm", network)
	}
	return err
}

// Starter starts one idle container for each node, named by Name, from an image.
type Starter func(ctx context.Context, lab backend.Ref, image, agent string, nodes []string) error

// Launcher implements backend.Launcher.
type Launcher struct {
	image      backend.Image
	ref, agent string
	start      Starter
}

// Prepare checks that Docker answers, and gives it the node image.
func Prepare(ctx context.Context, options backend.Options, start Starter, staticPods bool) (*Launcher, error) {
	if _, err := Docker(ctx, nil, "version", "--format", "{{.Server.Version}}"); err != nil {
		return nil, fmt.Errorf("this backend needs a running Docker; the default, --backend sandbox, needs none (%w)", err)
	}
	if strings.ContainsAny(options.Image, ":/") {
		return nil, &backend.UnsupportedError{Reason: "the image " + options.Image + " is not one that `falter image build` made: it lacks the sshd through which labs are provisioned"}
	}
	image, err := nodeimage.Find(ctx, options.Image, options.Progress)
	if err != nil {
		return nil, err
	}
	ref, err := load(ctx, image, options.Progress)
	return &Launcher{image: backend.Image{ID: image.ID(), Kubernetes: image.Kubernetes, StaticPods: staticPods}, ref: ref, agent: options.Agent, start: start}, err
}

// Image implements backend.Launcher.
func (l *Launcher) Image() backend.Image { return l.image }

// NewSite implements backend.Launcher. The network is only a switch: the host has no address on it, so nothing is routed.
func (l *Launcher) NewSite(ctx context.Context, lab backend.Ref) (backend.Site, error) {
	_, err := Docker(context.WithoutCancel(ctx), nil, "network", "create", "--label", Label+"="+lab.ID,
		"--opt", "com.docker.network.bridge.inhibit_ipv4=true", "--opt", "com.docker.network.bridge.enable_ip_masquerade=false", Network(lab))
	return &site{Launcher: l, lab: lab}, err
}

type site struct {
	*Launcher
	lab       backend.Ref
	addresses backend.Addresses
}

func (*site) Close() error { return nil }

func (s *site) Launch(ctx context.Context, names ...string) ([]netip.Addr, error) {
	addresses, err := s.addresses.Take(len(names))
	if err != nil || len(names) == 0 {
		return nil, err
	}
	// Once begun, a launch is finished, so that Destroy does not race with it.
	ctx = context.WithoutCancel(ctx)
	if err := s.start(ctx, s.lab, s.ref, s.agent, names); err != nil {
		return nil, err
	}
	var group errgroup.Group
	for i, name := range names {
		group.Go(func() error {
			_, err := Docker(ctx, nil, "exec", Name(s.lab, name), sandbox.EnclosedAgent, "node", "enclose", name, addresses[i].String())
			return err
		})
	}
	return addresses, group.Wait()
}
