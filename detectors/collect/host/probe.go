package host

import (
	"context"
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

// probe gathers one fact. It has one of script, followUp and fromOperator.
type probe struct {
	// name is unique, and made of letters and dashes.
	name string
	// needsRoot has the probe reported as skipped where falter is not root.
	needsRoot bool
	// script runs on every host in the first round. It is POSIX shell, and can use prelude.sh and the planned $endpoint.
	script string
	// followUp makes the script of the second round from the facts of the first, or "" for none.
	followUp func(*cluster.Node, *cluster.Cluster) string
	// parse stores what the script printed. An error has the probe reported as skipped.
	parse func(*gathered, output) error
	// fromOperator runs in falter's own process during the second round, also for hosts that were
	// not entered. It returns what stores its result, or nil.
	fromOperator func(context.Context, *cluster.Node, *cluster.Cluster) func(*gathered)
}

// gathered is what has been gathered about one host.
type gathered struct {
	evidence.Host
	logs    []evidence.Log
	skipped []evidence.Skip
	// kube is what the host's own kubeconfig shows of its cluster.
	kube       []evidence.Kube
	roundBegan time.Time
	// readLog turns the text of a log into its sightings.
	readLog LogReader
}

var probes []probe

// register adds a probe from its own file.
func register(p probe) bool {
	probes = append(probes, p)
	return true
}

// output is what a script printed.
type output string

// lines yields the lines that are not blank, trimmed.
func (o output) lines() iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(string(o)) {
			if line = strings.TrimSpace(line); line != "" && !yield(line) {
				return
			}
		}
	}
}

// sections yields the parts that the prelude's section and show have made, by name.
func (o output) sections() iter.Seq2[string, output] {
	return func(yield func(string, output) bool) {
		for part := range strings.SplitSeq("\n"+string(o), "\n==> ") {
			heading, body, _ := strings.Cut(part, "\n")
			if name, ok := strings.CutSuffix(heading, " <=="); ok && name != "/dev/null" && !yield(name, output(body)) {
				return
			}
		}
	}
}

// section returns the first part of that name, or nothing.
func (o output) section(name string) output {
	for found, body := range o.sections() {
		if found == name {
			return body
		}
	}
	return ""
}

// has reports whether there is a part of that name, even an empty one.
func (o output) has(name string) bool { return strings.Contains("\n"+string(o), "\n==> "+name+" <==") }

func (o output) trimmed() string { return strings.TrimSpace(string(o)) }

// pairs reads lines of a key, the separator and a value.
func (o output) pairs(separator string) map[string]string {
	pairs := map[string]string{}
	for line := range o.lines() {
		if key, value, ok := strings.Cut(line, separator); ok {
			pairs[key] = strings.Trim(value, ` "'`)
		}
	}
	return pairs
}

// wordAfter returns the word that follows key, or "".
func wordAfter(words []string, key string) string {
	for i := 1; i < len(words); i++ {
		if words[i-1] == key {
			return words[i]
		}
	}
	return ""
}

// parseInt returns 0 for what is not a number.
func parseInt(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

// parseInt64 returns 0 for what is not a number.
func parseInt64(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

// parsePort returns 0 for what is not a port.
func parsePort(text string) uint16 {
	n, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return 0
	}
	return uint16(n)
}
