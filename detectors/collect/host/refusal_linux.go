package host

import (
	"fmt"
	"net"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/falterlab/falter/detectors/evidence"
)

// watchRefusal returns a function to call once after the dial, which tells a TCP reset from an
// ICMP rejection. Since Linux 5.8 the ICMP message is left in the socket's error queue.
func watchRefusal(dialer *net.Dialer) func() evidence.DialResult {
	socket := -1
	if kernelAtLeast(5, 8) {
		dialer.Control = func(network, _ string, conn syscall.RawConn) error {
			level, option := unix.IPPROTO_IP, unix.IP_RECVERR
			if network == "tcp6" {
				level, option = unix.IPPROTO_IPV6, unix.IPV6_RECVERR
			}
			return conn.Control(func(fd uintptr) {
				if unix.SetsockoptInt(int(fd), level, option, 1) == nil {
					socket, _ = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) // the dialer closes its own; -1 on failure
				}
			})
		}
	}
	return func() evidence.DialResult {
		if socket < 0 {
			return evidence.DialRefused
		}
		defer unix.Close(socket)
		if _, _, _, _, err := unix.Recvmsg(socket, make([]byte, 64), make([]byte, 256), unix.MSG_ERRQUEUE|unix.MSG_DONTWAIT); err != nil {
			return evidence.DialReset
		}
		return evidence.DialRejected
	}
}

func kernelAtLeast(major, minor int) bool {
	var system unix.Utsname
	var have [2]int
	if unix.Uname(&system) != nil {
		return false
	}
	_, err := fmt.Sscanf(unix.ByteSliceToString(system.Release[:]), "%d.%d", &have[0], &have[1])
	return err == nil && (have[0] > major || have[0] == major && have[1] >= minor)
}
