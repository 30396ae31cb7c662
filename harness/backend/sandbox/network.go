package sandbox

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"runtime"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netns"
	"golang.org/x/sys/unix"
)

// gateway is the bridge's address. Every lab has the same range, in a namespace of its own.
var gateway = netip.MustParsePrefix("10.77.0.1/24")

// network is a bridge in a network namespace that has no other link.
type network struct {
	namespace netns.NsHandle
	bridge    netlink.Link
}

func newNetwork() (*network, error) {
	n := &network{namespace: netns.None()}
	err := onOwnThread(func() (err error) {
		if n.namespace, err = netns.New(); err != nil {
			return err
		}
		// As a router with no routes, the gateway refuses traffic to the outside at once.
		for name, value := range map[string]string{"ip_forward": "1", "icmp_ratemask": "0"} {
			if err := os.WriteFile("/proc/sys/net/ipv4/"+name, []byte(value), 0); err != nil {
				return err
			}
		}
		n.bridge = &netlink.Bridge{LinkAttrs: netlink.LinkAttrs{Name: "lab", Flags: net.FlagUp, HardwareAddr: hardwareAddress(gateway.Addr())}}
		if err := netlink.LinkAdd(n.bridge); err != nil {
			return err
		}
		return netlink.AddrAdd(n.bridge, interfaceAddress(gateway.Addr()))
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("make the lab's bridge: %w", err), n.namespace.Close())
	}
	return n, nil
}

// pin keeps the bridge alive for as long as the node whose root is being mounted. The node's own
// /run covers the mount.
func (n *network) pin() error {
	return bindReadOnly(fmt.Sprintf("/proc/self/fd/%d", int(n.namespace)), "/run/bridge")
}

// connect gives the network namespace of a process an eth0 on the bridge.
func (n *network) connect(pid int, address netip.Addr) error {
	node, err := netns.GetFromPid(pid)
	if err != nil {
		return err
	}
	defer node.Close()
	return onOwnThread(func() error {
		if err := netns.Set(n.namespace); err != nil {
			return err
		}
		port := netlink.NewLinkAttrs()
		port.Name, port.Flags, port.MasterIndex = fmt.Sprintf("port%d", address.As4()[3]), net.FlagUp, n.bridge.Attrs().Index
		cable := netlink.NewVeth(port)
		cable.PeerName, cable.PeerNamespace, cable.PeerHardwareAddr = "eth0", netlink.NsFd(node), hardwareAddress(address)
		if err := netlink.LinkAdd(cable); err != nil {
			return err
		}
		if err := netns.Set(node); err != nil {
			return err
		}
		eth0, err := netlink.LinkByName("eth0")
		if err != nil {
			return err
		}
		return errors.Join(
			netlink.AddrAdd(eth0, interfaceAddress(address)),
			netlink.LinkSetUp(eth0),
			netlink.RouteAdd(&netlink.Route{LinkIndex: eth0.Attrs().Index, Gw: gateway.Addr().AsSlice(), Protocol: unix.RTPROT_STATIC}),
		)
	})
}

func interfaceAddress(address netip.Addr) *netlink.Addr {
	return &netlink.Addr{IPNet: &net.IPNet{IP: address.AsSlice(), Mask: net.CIDRMask(gateway.Bits(), 32)}}
}

func hardwareAddress(address netip.Addr) net.HardwareAddr {
	return append(net.HardwareAddr{0x02, 0x00}, address.AsSlice()...)
}

// onOwnThread runs work on a thread that ends with it, so that work may change its namespaces.
func onOwnThread(work func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == os.Getpid() {
			// The main thread never ends, and /proc/self shows its namespaces: hold it, and use another.
			defer runtime.UnlockOSThread()
			done <- onOwnThread(work)
			return
		}
		done <- work()
	}()
	return <-done
}
