package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	"github.com/falterlab/falter/harness/backend"
	"github.com/falterlab/falter/harness/nodeimage"
	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netns"
	"golang.org/x/sys/unix"
)

// Where a container that encloses a node has the node's files, and falter.
const (
	EnclosedRoot  = "/node"
	EnclosedAgent = "/falter"
)

// enclosure is the lab of one node that a container holds.
var enclosure = backend.Ref{ID: "enclosed", Dir: "/run/falter/lab"}

// HostID is the user or group outside a node of one inside it.
func HostID(inNode int) int { return firstHostID + inNode }

// EnclosedExec returns the arguments that run a command in the node that a container encloses.
func EnclosedExec(node string, cmd backend.Command) []string {
	return append([]string{"runc"}, runcArgs(enclosure, execArgs(node, cmd)...)...)
}

// Enclose starts a node inside the container that it runs in, and bridges it to the container's
// network. Such a node has the user namespace and the limits of any other sandbox node, however
// privileged its container is.
func Enclose(ctx context.Context, name string, address netip.Addr) error {
	if _, err := os.Stat(EnclosedRoot + nodeimage.Init); err != nil {
		return fmt.Errorf("this is not a container of falter's: %w", err)
	}
	if err := errors.Join(openCgroups(), makeRootDir()); err != nil {
		return err
	}
	network, err := bridgeContainer()
	if err != nil {
		return fmt.Errorf("bridge the container's network: %w", err)
	}
	s := &site{launcher: &launcher{layers: []string{EnclosedRoot}, agent: EnclosedAgent}, lab: enclosure, network: network}
	return s.launch(ctx, name, address)
}

// openCgroups lets the container make cgroups below its own. On cgroup v2 that takes an empty root.
func openCgroups() error {
	hierarchies, _ := filepath.Glob(cgroupRoot + "/*/tasks")
	for _, tasks := range hierarchies {
		if err := mount("", filepath.Dir(tasks), "", unix.MS_REMOUNT|unix.MS_BIND, ""); err != nil {
			return err
		}
	}
	if hierarchies != nil {
		return nil
	}
	if err := errors.Join(mount("", cgroupRoot, "", unix.MS_REMOUNT|unix.MS_BIND, ""), os.Mkdir(cgroupRoot+"/init", 0o755)); err != nil {
		return err
	}
	members, err := os.ReadFile(cgroupRoot + "/cgroup.procs")
	for pid := range strings.FieldsSeq(string(members)) {
		_ = os.WriteFile(cgroupRoot+"/init/cgroup.procs", []byte(pid), 0) // it may have ended
	}
	return err
}

// bridgeContainer makes the container's eth0 a port of a bridge, with no address of its own.
func bridgeContainer() (*network, error) {
	uplink, err := netlink.LinkByName("eth0")
	if err != nil {
		return nil, err
	}
	addresses, err := netlink.AddrList(uplink, netlink.FAMILY_ALL)
	for _, address := range addresses {
		err = errors.Join(err, netlink.AddrDel(uplink, &address))
	}
	n := &network{bridge: &netlink.Bridge{LinkAttrs: netlink.LinkAttrs{Name: "lab", Flags: net.FlagUp}}}
	if err := errors.Join(err, netlink.LinkAdd(n.bridge), netlink.LinkSetMaster(uplink, n.bridge)); err != nil {
		return nil, err
	}
	n.namespace, err = netns.Get()
	return n, err
}
