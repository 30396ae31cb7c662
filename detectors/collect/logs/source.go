package logs

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/falterlab/falter/detectors/collect"
	"github.com/falterlab/falter/detectors/collect/logs/internal/unpack"
	"github.com/falterlab/falter/detectors/evidence"
)

const (
	// roomySightings is how many sightings are kept before further logs keep one for each pattern.
	roomySightings = 10_000
	// maxSkips bounds the files that are reported one by one as skipped.
	maxSkips = 20
)

var errEmpty = errors.New("empty, so there is nothing to read")

// Source reads files, folders and archives. The path "-" stands for stdin.
//
// A path that cannot be read is an error, and so is input with no text at all. What cannot be
// read inside a folder or archive is skipped.
func Source(patterns []evidence.Pattern, paths []string, stdin io.Reader) collect.Source {
	return func(ctx context.Context) (*evidence.Bundle, error) {
		reader, err := NewReader(patterns)
		if err != nil {
			return nil, err
		}
		c := &collection{reader: reader}
		done := make(chan error, 1)
		// A read from a terminal or a pipe cannot be interrupted, so it is left behind.
		go func() { done <- c.readAll(ctx, paths, stdin) }()
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case err := <-done:
			if err != nil {
				return nil, err
			}
			return &c.bundle, nil
		}
	}
}

// collection is the work of one call of a Source.
type collection struct {
	reader *Reader
	bundle evidence.Bundle
	// places are those of the bundle's logs.
	places    []string
	sightings int
	// passedOver counts the files that are not text, and unlisted the skipped ones past maxSkips.
	passedOver, unlisted int
	// textless says why each path that gave no text gave none.
	textless []error
}

func (c *collection) readAll(ctx context.Context, paths []string, stdin io.Reader) error {
	walker := unpack.NewWalker(func(file unpack.File, text io.Reader) error { return c.read(ctx, file, text) }, c.skip)
	for _, path := range paths {
		logs, skips, passedOver, name := len(c.bundle.Logs), len(c.bundle.Skipped), c.passedOver, path
		var err error
		if path == "-" {
			name = "stdin"
			err = walker.Stream(ctx, name, stdin)
		} else {
			err = walker.Path(ctx, path)
		}
		switch {
		case isTextless(err):
			c.textless = append(c.textless, err)
			c.skip(name, errors.Unwrap(err))
		case err != nil:
			return err
		case len(c.bundle.Logs) == logs:
			why := errors.New("holds no text log")
			if len(c.bundle.Skipped) > skips {
				why = fmt.Errorf("%w (%s: %s)", why, c.bundle.Skipped[skips].Source, c.bundle.Skipped[skips].Reason)
			}
			c.textless = append(c.textless, fmt.Errorf("%s: %w", name, why))
			c.skip(name, why)
		case c.passedOver > passedOver:
			c.skip(name, fmt.Errorf("binary files passed over: %d", c.passedOver-passedOver))
		}
	}
	if len(c.bundle.Logs) == 0 {
		return errors.Join(c.textless...)
	}
	if c.unlisted > 0 {
		c.bundle.Skipped = append(c.bundle.Skipped, evidence.Skip{Source: "logs", Reason: fmt.Sprintf("further files skipped: %d", c.unlisted)})
	}
	for i, node := range nodesOf(c.places) {
		c.bundle.Logs[i].Node = node
	}
	return nil
}

func isTextless(err error) bool {
	return errors.Is(err, errEmpty) || errors.Is(err, errBinary) || errors.Is(err, errJournalFile)
}

func (c *collection) read(ctx context.Context, file unpack.File, text io.Reader) error {
	log, err := c.reader.read(ctx, text)
	if err == nil && log.Lines == 0 {
		err = errEmpty
	}
	if file.Member && isTextless(err) {
		if !errors.Is(err, errEmpty) {
			c.passedOver++
		}
		return nil
	}
	if err != nil {
		return err
	}
	if c.sightings > roomySightings {
		log.Sightings = condense(log.Sightings)
	}
	log.Source, c.sightings = file.Name, c.sightings+len(log.Sightings)
	c.bundle.Logs, c.places = append(c.bundle.Logs, log), append(c.places, file.Place)
	return nil
}

func (c *collection) skip(name string, why error) {
	if len(c.bundle.Skipped) == maxSkips {
		c.unlisted++
		return
	}
	c.bundle.Skipped = append(c.bundle.Skipped, evidence.Skip{Source: name, Reason: why.Error()})
}
