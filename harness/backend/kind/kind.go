// Package kind runs a lab's machines in the containers of a cluster that the kind library makes.
package kind

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/falterlab/falter/harness/backend"
	"github.com/falterlab/falter/harness/backend/containers"
	"github.com/falterlab/falter/harness/backend/sandbox"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	"sigs.k8s.io/kind/pkg/cluster"
)

// Backend is the kind backend.
type Backend struct{ containers.Runtime }

// Prepare implements backend.Backend.
func (Backend) Prepare(ctx context.Context, options backend.Options) (backend.Launcher, error) {
	return containers.Prepare(ctx, options, start, true)
}

// start has a process of its own call Create, since kind takes its network from the environment.
func start(ctx context.Context, lab backend.Ref, image, agent string, nodes []string) error {
	name := containers.Name(lab, strings.ToLower(rand.Text()[:4]))
	create := exec.CommandContext(ctx, agent, "node", "kind", name, image, strconv.Itoa(len(nodes)), filepath.Join(lab.Dir, "kubeconfig"))
	create.Env = append(os.Environ(), "KIND_EXPERIMENTAL_DOCKER_NETWORK="+containers.Network(lab))
	create.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if output, err := create.CombinedOutput(); err != nil {
		return fmt.Errorf("kind: %w: %s", err, bytes.TrimSpace(output))
	}
	for i, node := range nodes {
		role := map[int]string{0: "control-plane", 1: "worker"}[i]
		if _, err := containers.Docker(ctx, nil, "rename", name+"-"+cmp.Or(role, fmt.Sprint("worker", i)), containers.Name(lab, node)); err != nil {
			return err
		}
	}
	return nil
}

// Create makes a cluster's containers, and stops before kubeadm, so that faults can go in.
// To kind all but one are workers: a second control plane would make it pull a load balancer.
func Create(name, image string, size int, kubeconfig string) error {
	agent, err := os.Executable()
	if err != nil {
		return err
	}
	config := &v1alpha4.Cluster{Nodes: slices.Repeat([]v1alpha4.Node{{
		Role: v1alpha4.WorkerRole, Image: image, ExtraMounts: []v1alpha4.Mount{{HostPath: agent, ContainerPath: sandbox.EnclosedAgent, Readonly: true}},
	}}, size)}
	config.Nodes[0].Role = v1alpha4.ControlPlaneRole
	return cluster.NewProvider(cluster.ProviderWithDocker()).Create(name, cluster.CreateWithV1Alpha4Config(config),
		cluster.CreateWithStopBeforeSettingUpKubernetes(true), cluster.CreateWithRetain(true), cluster.CreateWithKubeconfigPath(kubeconfig))
}
