// Package collect gathers evidence from several sources at once.
package collect

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/internal/redact"
)

// Source gathers one kind of evidence. What it cannot reach goes into the bundle's Skipped;
// an error means bad input, and ends the whole collection.
type Source func(context.Context) (*evidence.Bundle, error)

// ErrNoEvidence is returned when no source gave anything to judge.
var ErrNoEvidence = errors.New("no evidence could be collected")

// Gather runs the sources in parallel and joins their evidence in the order given.
// Secrets are taken out here, so that no detector, report or bundle file ever holds one.
func Gather(ctx context.Context, sources ...Source) (*evidence.Bundle, error) {
	parts := make([]*evidence.Bundle, len(sources))
	group, ctx := errgroup.WithContext(ctx)
	for i, source := range sources {
		group.Go(func() (err error) {
			parts[i], err = source(ctx)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	bundle := &evidence.Bundle{CollectedAt: time.Now().UTC()}
	for _, part := range parts {
		bundle.Add(part)
	}
	bundle = redact.All(bundle)
	if bundle.Empty() {
		var reasons strings.Builder
		for _, skip := range bundle.Skipped {
			fmt.Fprintf(&reasons, "\n  %s: %s", skip.Source, skip.Reason)
		}
		return nil, fmt.Errorf("%w%s", ErrNoEvidence, reasons.String())
	}
	return bundle, nil
}
