// Package clouds holds what the collectors of all clouds have in common.
package clouds

import (
	"fmt"
	"net/netip"
	"net/url"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ParseEndpoint checks the value of a flag that replaces a cloud's own addresses.
func ParseEndpoint(flag, value string, getsCredentials bool) (*url.URL, error) {
	u, err := url.Parse(value)
	switch {
	case err != nil || u.Host == "" || u.User != nil || u.Scheme != "http" && u.Scheme != "https":
		return nil, fmt.Errorf("%s must be an http or https URL without a user, such as https://cloud.example.com", flag)
	case getsCredentials && u.Scheme == "http" && !isLoopback(u.Hostname()):
		return nil, fmt.Errorf("refusing to send credentials to %s unencrypted: use https, or a loopback address", u.Host)
	}
	return u, nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// ReadSaved reads a command's output, in whichever encoding the user's shell saved it.
func ReadSaved(path string) ([]byte, error) {
	raw, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	return text, err
}
