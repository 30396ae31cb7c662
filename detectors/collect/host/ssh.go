package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/falterlab/falter/detectors/evidence"
)

// SSHOptions add to the user's OpenSSH configuration.
type SSHOptions struct {
	IdentityFile string
	ConfigFile   string
	// ConnectTimeout is rounded up to whole seconds.
	ConnectTimeout time.Duration
}

// SSH returns the machine [USER@]HOST[:PORT], reached with the user's own OpenSSH client.
func SSH(destination string, options SSHOptions) (Target, error) {
	user, name, port, err := splitDestination(destination)
	if err != nil {
		return Target{}, fmt.Errorf("%q is not [USER@]HOST[:PORT]: %w", destination, err)
	}
	args := []string{"-T", "-a", "-x"}
	for _, option := range []string{
		"BatchMode=yes", "ClearAllForwardings=yes", "ControlMaster=no", "PermitLocalCommand=no",
		"RemoteCommand=none", "UpdateHostKeys=no", "ConnectionAttempts=1", "LogLevel=INFO",
		fmt.Sprintf("ConnectTimeout=%d", (options.ConnectTimeout+time.Second-1)/time.Second),
	} {
		args = append(args, "-o", option)
	}
	for _, flag := range [][]string{{"-l", user}, {"-p", port}, {"-i", options.IdentityFile}, {"-F", options.ConfigFile}} {
		if flag[1] != "" {
			args = append(args, flag...)
		}
	}
	return Target{Name: destination[strings.LastIndex(destination, "@")+1:], Transport: openSSH{args, name}}, nil
}

func splitDestination(destination string) (user, name, port string, err error) {
	name = destination
	if at := strings.LastIndex(name, "@"); at >= 0 {
		user, name = name[:at], name[at+1:]
	}
	if addr, notAddr := netip.ParseAddr(strings.Trim(name, "[]")); notAddr == nil {
		name = addr.String()
	} else if strings.Contains(name, ":") {
		if name, port, err = net.SplitHostPort(name); err != nil {
			return "", "", "", err
		}
		if parsePort(port) == 0 {
			return "", "", "", errors.New("the port must be from 1 to 65535")
		}
	}
	// ssh hands the name and the user to the shell that runs a ProxyCommand.
	unsafe := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-:%@+/", r)
	}
	if name == "" || name[0] == '-' || strings.HasPrefix(user, "-") || strings.ContainsFunc(user+name, unsafe) {
		return "", "", "", errors.New("the name is empty, or holds a character that no host or user name has")
	}
	return user, name, port, nil
}

type openSSH struct {
	args []string
	name string
}

func (s openSSH) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "ssh", s.args...)
	cmd.Args = append(cmd.Args, args...)
	// BatchMode does not reach a jump host's ssh. With no terminal and no askpass, it cannot prompt either.
	cmd.Env = append(os.Environ(), "SSH_ASKPASS_REQUIRE=never")
	detach(cmd)
	return cmd
}

func (s openSSH) Run(ctx context.Context, script io.Reader, output io.Writer) error {
	return runShell(s.command(ctx, "--", s.name, "sh -c '"+rootShell+"'"), script, output)
}

func (s openSSH) Describe(ctx context.Context, failure error) evidence.Access {
	access := evidence.Access{Transport: evidence.TransportSSH}
	config, _ := s.command(ctx, "-G", "--", s.name).Output() // a bad configuration fails Run too
	var identities []string
	for line := range strings.Lines(string(config)) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), " "); key {
		case "user":
			access.User = value
		case "hostname":
			access.HostName = value
		case "port":
			access.Port = parsePort(value)
		case "identityfile":
			identities = append(identities, value)
		case "proxyjump", "proxycommand":
			access.Proxied = true
		}
	}
	access.Address, _ = netip.ParseAddr(access.HostName)
	if !access.Address.IsValid() && !access.Proxied && access.HostName != "" {
		if addrs, err := net.DefaultResolver.LookupNetIP(ctx, "ip", access.HostName); err == nil {
			access.Address = addrs[0].Unmap()
		}
	}
	if failure != nil {
		access.Failure = sshFailure(failure, access)
	}
	if access.Failure == evidence.AccessDenied {
		access.PublicKey = firstPublicKey(identities)
	}
	return access
}

// firstPublicKey reads the .pub file of the first identity that has one, without its comment.
func firstPublicKey(identities []string) string {
	home, _ := os.UserHomeDir() // without one, no such file is found
	for _, identity := range identities {
		if rest, ok := strings.CutPrefix(identity, "~"); ok {
			identity = home + rest
		}
		text, _ := os.ReadFile(identity + ".pub")
		if words := strings.Fields(string(text)); len(words) >= 2 {
			return words[0] + " " + words[1]
		}
	}
	return ""
}

// sshFailure reads the stage that was reached from OpenSSH's complaint.
func sshFailure(failure error, access evidence.Access) evidence.AccessFailure {
	says := func(phrase string) bool { return strings.Contains(failure.Error(), phrase) }
	switch {
	case access.HostName == "", says("Host key verification failed"), says("Could not resolve hostname"), says("Unable to negotiate"):
		return evidence.AccessNotTried
	case says("connect to host " + access.HostName + " port " + strconv.Itoa(int(access.Port))), says("open failed: connect failed"):
		return evidence.AccessNoConnection
	case says("@" + access.HostName + ": Permission denied"), !access.Proxied && (says("Permission denied (") || says("Too many authentication failures")):
		return evidence.AccessDenied
	case access.Proxied: // the jump host may be what failed
		return evidence.AccessNotTried
	}
	return evidence.AccessNoShell
}
