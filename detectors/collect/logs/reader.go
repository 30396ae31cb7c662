// Package logs finds the messages that detectors care about in logs as people have them.
package logs

import (
	"bufio"
	"context"
	"fmt"
	"html"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/falterlab/falter/detectors/collect"
	"github.com/falterlab/falter/detectors/evidence"
)

// Reader looks for a fixed set of patterns. It is safe for concurrent use.
type Reader struct{ patterns []evidence.Pattern }

// NewReader prepares the search for patterns.
func NewReader(patterns []evidence.Pattern) (*Reader, error) {
	return &Reader{patterns}, nil
}

// Read sums up one text stream.
func (r *Reader) Read(ctx context.Context, source string, in io.Reader) (evidence.Log, error) {
	log := evidence.Log{Source: source}
	plain := strings.NewReplacer(`\n`, " ", `\t`, " ", `\r`, " ", `\u003e`, ">", `\u003c`, "<", `\`, "", "“", `"`, "”", `"`, "’", "'", "‘", "'")
	seen := map[string]int{}
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() && ctx.Err() == nil {
		log.Lines++
		text := strings.Join(strings.Fields(plain.Replace(html.UnescapeString(lines.Text()))), " ")
		lower := strings.ToLower(text)
		for _, p := range r.patterns {
			if !slices.ContainsFunc(p.Phrases, func(s string) bool { return strings.Contains(lower, strings.ToLower(s)) }) {
				continue
			}
			re, err := regexp.Compile(p.Regexp)
			if err != nil {
				return log, err
			}
			groups := re.FindStringSubmatch(text)
			if ruledOut, _ := regexp.MatchString(p.Unless, text); groups == nil || p.Unless != "" && ruledOut {
				continue
			}
			fields, took := map[string]string{}, time.Duration(0)
			for i, name := range re.SubexpNames() {
				if name == "took" {
					took, _ = time.ParseDuration(groups[i])
				} else if name != "" && groups[i] != "" {
					fields[name] = groups[i]
				}
			}
			line := evidence.Line{Number: log.Lines, Text: text}
			key := fmt.Sprint(p.ID, fields)
			if _, ok := seen[key]; !ok {
				seen[key] = len(log.Sightings)
				log.Sightings = append(log.Sightings, evidence.Sighting{Pattern: p.ID, Fields: fields, First: line, Took: evidence.Durations{Min: took}})
			}
			s := &log.Sightings[seen[key]]
			s.Count++
			s.Last = line
			s.Took = evidence.Durations{Min: min(s.Took.Min, took), Max: max(s.Took.Max, took), Total: s.Took.Total + took}
		}
	}
	return log, lines.Err()
}

// Source reads files; "-" stands for stdin.
func Source(patterns []evidence.Pattern, paths []string, stdin io.Reader) collect.Source {
	return func(ctx context.Context) (*evidence.Bundle, error) {
		reader, err := NewReader(patterns)
		if err != nil {
			return nil, err
		}
		bundle := &evidence.Bundle{}
		for _, path := range paths {
			in, name := stdin, "stdin"
			if path != "-" {
				file, err := os.Open(path)
				if err != nil {
					return nil, err
				}
				defer file.Close()
				in, name = file, path
			}
			log, err := reader.Read(ctx, name, in)
			if err != nil {
				return nil, err
			}
			bundle.Logs = append(bundle.Logs, log)
		}
		return bundle, nil
	}
}
