// Package slowlink delays the packets of a TUN interface. It runs inside a node.
package slowlink

import (
	"bytes"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Serve gives each packet that is routed to the interface back to the kernel after the delay.
func Serve(name string, delay time.Duration) error {
	fd, err := unix.Open("/dev/net/tun", unix.O_RDWR, 0)
	if err != nil {
		return fmt.Errorf("open /dev/net/tun: %w", err)
	}
	request, err := unix.NewIfreq(name)
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_TUN | unix.IFF_NO_PI)
	if err := unix.IoctlIfreq(fd, unix.TUNSETIFF, request); err != nil {
		return fmt.Errorf("attach to %s: %w", name, err)
	}
	type packet struct {
		data []byte
		due  time.Time
	}
	tunnel, queue := os.NewFile(uintptr(fd), name), make(chan packet, 1<<14)
	go func() {
		for p := range queue {
			time.Sleep(time.Until(p.due))
			_, _ = tunnel.Write(p.data) // a network may lose a packet
		}
	}()
	for buffer := make([]byte, 1<<16); ; {
		n, err := tunnel.Read(buffer)
		if err != nil {
			return err
		}
		queue <- packet{bytes.Clone(buffer[:n]), time.Now().Add(delay)}
	}
}
