package host

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
)

//go:embed prelude.sh
var prelude string

const (
	hello        = "hello"  // the prelude's own reply: "UID SYSTEM"
	maxLine      = 4 << 10  // the prelude frames no longer line
	maxReply     = 8 << 20  // of one probe
	maxHostBytes = 24 << 20 // of everything that a host sends, framed or not
)

var (
	errDeadline  = errors.New("no answer in time")
	errTalkative = fmt.Errorf("the host sent more than %d MiB", maxHostBytes>>20)
)

// session is one shell on a host, which runs every round. It sorts the shell's lines by probe:
// "name|text" is a line, "name+text" a piece of one, "name!text" a reason to skip and "name." the end.
type session struct {
	script *io.PipeWriter
	stop   context.CancelCauseFunc
	ended  chan struct{}
	err    error // why the shell ended; set before ended is closed

	mu       sync.Mutex
	line     []byte
	received int
	replies  map[string]*reply
}

type reply struct {
	text []byte
	err  error
	done chan struct{}
}

// open starts a shell, and returns the session with the prelude's reply.
func open(ctx context.Context, transport Transport) (*session, *reply) {
	ctx, stop := context.WithCancelCause(ctx)
	input, script := io.Pipe()
	s := &session{script: script, stop: stop, ended: make(chan struct{}), replies: map[string]*reply{}}
	greeting := s.send(hello, prelude)
	go func() {
		err := transport.Run(ctx, input, s)
		s.err = cmp.Or(context.Cause(ctx), err, errors.New("the shell ended early"))
		input.Close()
		close(s.ended)
	}()
	return s, greeting
}

// start runs a probe's script in the background.
func (s *session) start(name, script string) *reply {
	return s.send(name, fmt.Sprintf("probe=%s\n(\n%s\n) </dev/null | frame &\n", name, script))
}

func (s *session) send(name, text string) *reply {
	r := &reply{done: make(chan struct{})}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replies[name] = r
	// A pipe keeps each write whole. It fails only once the shell has ended, which wait reports.
	go io.WriteString(s.script, text) //nolint:errcheck // see above
	return r
}

// wait returns a reply once it is complete.
func (s *session) wait(ctx context.Context, r *reply) (output, error) {
	var cut error
	select {
	case <-r.done:
	case <-s.ended:
		cut = s.err
	case <-ctx.Done():
		cut = errDeadline
	}
	select {
	case <-r.done:
		return output(r.text), r.err
	default:
		return "", cut
	}
}

func (s *session) close() {
	s.script.Close()
	s.stop(nil)
	<-s.ended
}

// Write takes the shell's output.
func (s *session) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.received += len(p); s.received > maxHostBytes {
		s.stop(errTalkative)
		return 0, errTalkative
	}
	for piece := range bytes.Lines(p) {
		s.line = append(s.line, piece[:min(len(piece), maxLine-len(s.line))]...)
		if piece[len(piece)-1] == '\n' {
			s.take(strings.TrimSuffix(string(s.line), "\n"))
			s.line = s.line[:0]
		}
	}
	return len(p), nil
}

// take files one line. Those of no running probe, such as a login script's, are dropped.
func (s *session) take(line string) {
	at := strings.IndexAny(line, "|+!.")
	if at < 0 || s.replies[line[:at]] == nil {
		return
	}
	name, mark, text := line[:at], line[at], line[at+1:]
	r := s.replies[name]
	switch {
	case len(r.text) > maxReply:
		r.text, r.err = nil, fmt.Errorf("more than %d MiB of output", maxReply>>20)
	case mark == '|':
		r.text = append(append(r.text, text...), '\n')
		return
	case mark == '+':
		r.text = append(r.text, text...)
		return
	case mark == '!':
		r.err = errors.New(text)
	}
	delete(s.replies, name)
	close(r.done)
}
