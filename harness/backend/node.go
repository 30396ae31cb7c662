package backend

import (
	"archive/tar"
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/netip"
	"strings"
	"sync/atomic"
)

// Node is one machine of a lab.
type Node struct {
	Name    string
	Address netip.Addr
	Backend Backend
	Lab     Ref
}

// ExitError is a command's status other than 0.
type ExitError struct{ Status int }

func (e *ExitError) Error() string { return fmt.Sprintf("exit status %d", e.Status) }

// Exec runs a command as root.
func (n Node) Exec(ctx context.Context, cmd Command) error {
	return n.Backend.Exec(ctx, n.Lab, n.Name, cmd)
}

// Run runs a script with `sh -ec` as root, with args as $1 and on, and returns all that it printed.
// It returns when the shell ends, whatever the script left running in the background.
func (n Node) Run(ctx context.Context, script string, args ...string) (string, error) {
	return n.RunWithInput(ctx, nil, script, args...)
}

// collectOutput gives the script a file to write to: a child in the background would keep a pipe open.
const collectOutput = `out=$(mktemp -p /dev/shm) && exec 3>"$out" 4<"$out" && rm "$out" || exec sh -ec "$@"
sh -ec "$@" >&3 2>&3 3>&- 4<&-
status=$?
head -c 16777216 <&4
exit $status`

// RunWithInput is Run with a standard input.
func (n Node) RunWithInput(ctx context.Context, stdin io.Reader, script string, args ...string) (string, error) {
	var output bytes.Buffer
	argv := append([]string{"sh", "-c", collectOutput, "sh", script, "sh"}, args...)
	err := n.Exec(ctx, Command{Args: argv, Stdin: stdin, Stdout: &output, Stderr: &output})
	if ctx.Err() != nil && err != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return output.String(), fmt.Errorf("on %s: %w%s", n.Name, err, lastLines(output.String()))
	}
	return output.String(), nil
}

func lastLines(output string) string {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	if lines[0] == "" {
		return ""
	}
	return ": " + strings.Join(lines[max(0, len(lines)-8):], "\n")
}

// File is a file to put in a node.
type File struct {
	Path string
	Mode fs.FileMode
	Data []byte
}

// WriteFiles puts files in the node, and makes their folders.
func (n Node) WriteFiles(ctx context.Context, files ...File) error {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, file := range files {
		header := &tar.Header{Name: strings.TrimPrefix(file.Path, "/"), Mode: int64(file.Mode), Size: int64(len(file.Data))}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(file.Data); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	_, err := n.RunWithInput(ctx, &packed, "tar --extract --touch --overwrite --directory /")
	return err
}

// Addresses hands out those of a lab's nodes. Every lab has the same range, in a network of its own.
type Addresses struct{ taken atomic.Int32 }

// Take returns the next n. Those below the first are left to scenarios.
func (a *Addresses) Take(n int) ([]netip.Addr, error) {
	const first, last = 10, 249
	end := first + int(a.taken.Add(int32(n)))
	if end > last+1 {
		return nil, fmt.Errorf("the lab's network has no room for %d more nodes", n)
	}
	addresses := make([]netip.Addr, n)
	for i := range addresses {
		addresses[i] = netip.AddrFrom4([4]byte{10, 77, 0, byte(end - n + i)})
	}
	return addresses, nil
}
