package harness

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/falterlab/falter/harness/backend"
	"github.com/falterlab/falter/harness/faults"
	"github.com/falterlab/falter/harness/provision"
	"github.com/falterlab/falter/scenarios"
)

// kernel is what a host offers its labs, and falter never changes.
type kernel struct {
	// inotify is the limit on instances, which all nodes share; 0 when it is not known.
	inotify int
	// drivers lists those that are loaded, or will be when opened.
	drivers []string
}

func hostKernel() (k kernel) {
	limit, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_instances")
	k.inotify, _ = strconv.Atoi(strings.TrimSpace(string(limit)))
	loaded, _ := os.ReadFile("/proc/misc")
	k.drivers = strings.Fields(string(loaded))
	for driver, device := range map[string]string{"fuse": "/dev/fuse", "tun": "/dev/net/tun"} {
		if _, err := os.Stat(device); err == nil {
			k.drivers = append(k.drivers, driver)
		}
	}
	return k
}

// The inotify instances that a node holds, and that a control plane adds.
const nodeInotify, controlPlaneInotify = 10, 16

// lacks returns why a scenario's lab cannot be built on this kernel, or nil.
func (k kernel) lacks(s *scenarios.Scenario) error {
	needed := nodeInotify // the operator's
	for _, node := range s.Cluster.Nodes() {
		if needed += nodeInotify; slices.Contains(node.Roles, provision.ControlPlane) {
			needed += controlPlaneInotify
		}
	}
	if s.Cloud != nil {
		for _, group := range s.Cloud.Groups {
			needed += group.Size * nodeInotify
		}
	}
	if k.inotify > 0 && k.inotify < needed {
		return &backend.UnsupportedError{Reason: fmt.Sprintf(
			"its nodes need about %d inotify instances, and this host allows %d: sysctl -w fs.inotify.max_user_instances=1024", needed, k.inotify)}
	}
	for _, fault := range s.Faults {
		if f, ok := fault.Fault.(faults.NeedsDriver); ok && !slices.Contains(k.drivers, f.Driver()) {
			return &backend.UnsupportedError{Reason: fmt.Sprintf("the fault %s needs a driver that this host lacks: modprobe %s", fault.Kind, f.Driver())}
		}
	}
	return nil
}
