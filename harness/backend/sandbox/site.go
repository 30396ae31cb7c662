package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/falterlab/falter/harness/backend"
)

type site struct {
	*launcher
	lab     backend.Ref
	network *network

	addresses backend.Addresses
}

func (l *launcher) NewSite(_ context.Context, lab backend.Ref) (backend.Site, error) {
	if err := makeRootDir(); err != nil {
		return nil, err
	}
	network, err := newNetwork()
	if err != nil {
		return nil, err
	}
	return &site{launcher: l, lab: lab, network: network}, nil
}

func (s *site) Close() error { return s.network.namespace.Close() }

func (s *site) Launch(ctx context.Context, names ...string) ([]netip.Addr, error) {
	addresses, err := s.addresses.Take(len(names))
	if err != nil {
		return nil, err
	}
	// Once begun, a launch is finished, so that Destroy does not race with it.
	ctx = context.WithoutCancel(ctx)
	var group errgroup.Group
	for i, name := range names {
		group.Go(func() error {
			if err := s.launch(ctx, name, addresses[i]); err != nil {
				return fmt.Errorf("launch %s: %w", name, err)
			}
			return nil
		})
	}
	return addresses, group.Wait()
}

func (s *site) launch(ctx context.Context, name string, address netip.Addr) error {
	bundle, cgroup := filepath.Join(bundlesDir(s.lab), name), cgroupName(s.lab, name)
	if err := os.MkdirAll(bundle, 0o700); err != nil {
		return err
	}
	config, err := json.Marshal(nodeSpec(name, cgroup))
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(bundle, "config.json"), config, 0o600); err != nil {
		return err
	}
	pid, err := s.start(ctx, name, bundle)
	if err != nil {
		return err
	}
	if err := delegateCgroups(cgroup); err != nil {
		return err
	}
	if err := s.network.connect(pid, address); err != nil {
		return fmt.Errorf("connect it to the bridge: %w", err)
	}
	return nil
}

// start runs the node's first process, and returns its id on the host.
func (s *site) start(ctx context.Context, name, bundle string) (int, error) {
	consolePath, pidPath := filepath.Join(bundle, "console.log"), filepath.Join(bundle, "pid")
	console, err := os.OpenFile(consolePath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return 0, err
	}
	defer console.Close()
	err = onOwnThread(func() error {
		for _, step := range []func() error{s.mountRoot, makeDevices, s.network.pin} {
			if err := step(); err != nil {
				return err
			}
		}
		run := runc(ctx, s.lab, "run", "--detach", "--no-new-keyring", "--bundle", bundle, "--pid-file", pidPath, name)
		run.Stdout, run.Stderr = console, console
		run.SysProcAttr.Pdeathsig = syscall.SIGKILL // or it could start a node after the sweep
		if err := run.Run(); err != nil {
			output, _ := os.ReadFile(consolePath)
			return fmt.Errorf("runc: %w: %s", err, output)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	pid, err := os.ReadFile(pidPath)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(string(pid))
}
