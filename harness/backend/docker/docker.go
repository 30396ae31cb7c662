// Package docker runs a lab's machines in containers that testcontainers-go starts.
package docker

import (
	"cmp"
	"context"
	"os"

	"github.com/falterlab/falter/harness/backend"
	"github.com/falterlab/falter/harness/backend/containers"
	"github.com/falterlab/falter/harness/backend/sandbox"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/testcontainers/testcontainers-go"
	"golang.org/x/sync/errgroup"
)

// Backend is the docker backend.
type Backend struct{ containers.Runtime }

// Prepare implements backend.Backend.
func (Backend) Prepare(ctx context.Context, options backend.Options) (backend.Launcher, error) {
	// The reaper needs a registry, and would remove a lab that is meant to stand. falter sweeps by itself.
	const noReaper = "TESTCONTAINERS_RYUK_DISABLED"
	if err := os.Setenv(noReaper, cmp.Or(os.Getenv(noReaper), "true")); err != nil {
		return nil, err
	}
	return containers.Prepare(ctx, options, start, false)
}

func start(ctx context.Context, lab backend.Ref, image, agent string, nodes []string) error {
	var group errgroup.Group
	for _, node := range nodes {
		group.Go(func() error {
			_, err := testcontainers.Run(ctx, image,
				testcontainers.WithName(containers.Name(lab, node)),
				testcontainers.WithLabels(map[string]string{containers.Label: lab.ID}),
				testcontainers.WithHostConfigModifier(func(host *container.HostConfig) { allowEnclosure(host, lab, agent) }))
			return err
		})
	}
	return group.Wait()
}

// allowEnclosure gives a container what runc needs to start a node in it. The node gets none of this.
func allowEnclosure(host *container.HostConfig, lab backend.Ref, agent string) {
	host.NetworkMode, host.CgroupnsMode, host.UsernsMode = container.NetworkMode(containers.Network(lab)), container.CgroupnsModePrivate, "host"
	host.CapAdd = []string{"SYS_ADMIN", "NET_ADMIN", "SYS_PTRACE"}
	host.SecurityOpt = []string{"seccomp=unconfined", "apparmor=unconfined", "label=disable"}
	host.MaskedPaths, host.ReadonlyPaths = []string{}, []string{}     // or the node could not mount a /proc of its own
	host.DeviceCgroupRules = []string{"c 10:229 rwm", "c 10:200 rwm"} // FUSE and TUN
	host.Tmpfs = map[string]string{"/run": "exec,dev,mode=755"}
	host.Mounts = []mount.Mount{{Type: mount.TypeBind, Source: agent, Target: sandbox.EnclosedAgent, ReadOnly: true}}
}
