//go:build !linux

package host

import (
	"net"

	"github.com/falterlab/falter/detectors/evidence"
)

// watchRefusal cannot tell a TCP reset from an ICMP rejection on this system.
func watchRefusal(*net.Dialer) func() evidence.DialResult {
	return func() evidence.DialResult { return evidence.DialRefused }
}
