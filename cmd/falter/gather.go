package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/falterlab/falter/detectors/collect"
	"github.com/falterlab/falter/detectors/evidence"
)

// addGatherFlags adds the flags of every source, and returns a function that gathers what they
// and the command's arguments name. One of the arguments may be a bundle.
func addGatherFlags(cmd *cobra.Command) func(args []string) (*evidence.Bundle, error) {
	chosenSources := addSourceFlags(cmd)
	return func(args []string) (*evidence.Bundle, error) {
		saved, logs, err := takeBundle(cmd, args)
		if err != nil {
			return nil, err
		}
		sources, err := chosenSources(logs)
		if err != nil {
			return nil, err
		}
		if saved != nil {
			// The logs, if any, are one source; whatever else was chosen is live.
			if len(sources) > min(len(logs), 1) {
				return nil, errTwoMoments
			}
			sources = append(sources, func(context.Context) (*evidence.Bundle, error) { return saved, nil })
		}
		if len(sources) == 0 && cmd.Name() == "check" {
			return nil, errors.New("nothing to check: give --ssh HOST, --inventory FILE, --local or a cloud")
		}
		if len(sources) == 0 {
			return nil, fmt.Errorf("nothing to %s: give a log file, - for standard input, --local or --ssh HOST", cmd.Name())
		}
		bundle, err := collect.Gather(cmd.Context(), sources...)
		if err != nil {
			return nil, err
		}
		nodes, _ := cmd.Flags().GetInt("nodes") // diagnose has none
		bundle.PlannedNodes = max(bundle.PlannedNodes, nodes)
		if saved != nil {
			bundle.CollectedAt = saved.CollectedAt
		}
		return bundle, skipWrappedBundles(bundle)
	}
}

var errTwoMoments = errors.New("a bundle shows one moment, so only logs can be added to it: " +
	"diagnose another bundle, or live machines, on their own")

// takeBundle reads the argument that is a bundle, if one is, and returns the others.
func takeBundle(cmd *cobra.Command, args []string) (saved *evidence.Bundle, logs []string, err error) {
	for _, path := range args {
		var bundle *evidence.Bundle
		if path == "-" {
			bundle, err = bundleOnStdin(cmd)
		} else {
			bundle, err = bundleAt(path)
		}
		switch {
		case err != nil:
			return nil, nil, fmt.Errorf("%s: %w", path, err)
		case bundle == nil:
			logs = append(logs, path)
		case saved != nil:
			return nil, nil, errTwoMoments
		default:
			saved = bundle
		}
	}
	return saved, logs, nil
}

// bundleAt gives nil for anything but a bundle. A pipe is not looked into, which would use it up.
func bundleAt(path string) (*evidence.Bundle, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	return bundleIn(bufio.NewReaderSize(file, evidence.FileHeadSize))
}

// bundleOnStdin leaves anything but a bundle for the log reader. Ctrl-C ends the wait for a paste.
func bundleOnStdin(cmd *cobra.Command) (*evidence.Bundle, error) {
	in := bufio.NewReaderSize(cmd.InOrStdin(), evidence.FileHeadSize)
	type outcome struct {
		bundle *evidence.Bundle
		err    error
	}
	done := make(chan outcome, 1)
	go func() {
		bundle, err := bundleIn(in)
		done <- outcome{bundle, err}
	}()
	select {
	case <-cmd.Context().Done():
		return nil, cmd.Context().Err()
	case o := <-done:
		if in.Buffered() < evidence.FileHeadSize {
			// The input has ended. A terminal would wait for more if it were read again.
			cmd.SetIn(io.LimitReader(in, int64(in.Buffered())))
		} else {
			cmd.SetIn(in)
		}
		return o.bundle, o.err
	}
}

func bundleIn(in *bufio.Reader) (*evidence.Bundle, error) {
	head, err := in.Peek(evidence.FileHeadSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if !evidence.IsFile(head) {
		return nil, nil
	}
	return evidence.ReadFile(in)
}

// wrappedBundle finds a bundle that reached the log reader inside a folder, an archive or a pipe.
var wrappedBundle = evidence.Pattern{ID: "bundle", Phrases: []string{`"` + evidence.FileMarker + `":`}}

// skipWrappedBundles keeps such a bundle from being judged as a log: its lines would be out of context.
func skipWrappedBundles(bundle *evidence.Bundle) error {
	const reason = "this is a falter bundle, not a log: save it as a file, and give that file's own path"
	var last string
	bundle.Logs = slices.DeleteFunc(bundle.Logs, func(log evidence.Log) bool {
		wrapped := slices.ContainsFunc(log.Sightings, func(s evidence.Sighting) bool { return s.Pattern == wrappedBundle.ID })
		if wrapped {
			last = log.Source
			bundle.Skipped = append(bundle.Skipped, evidence.Skip{Source: log.Source, Reason: reason})
		}
		return wrapped
	})
	if bundle.Empty() {
		return fmt.Errorf("%s: %s", last, reason)
	}
	return nil
}
