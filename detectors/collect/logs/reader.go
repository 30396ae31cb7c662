// Package logs finds the messages that detectors care about in logs as people have them.
//
// A stream is cut into chunks, which are scanned in parallel and summed up in order. Only a
// passage whose letters and digits hold a phrase is split into records, cleaned and shown to
// regular expressions.
package logs

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/falterlab/falter/detectors/collect/logs/internal/ascii"
	"github.com/falterlab/falter/detectors/collect/logs/internal/clean"
	"github.com/falterlab/falter/detectors/collect/logs/internal/phrases"
	"github.com/falterlab/falter/detectors/collect/logs/internal/records"
	"github.com/falterlab/falter/detectors/evidence"
)

// maxScanners bounds the chunks that one Reader scans at a time, and with that its memory.
const maxScanners = 4

// Reader looks for a fixed set of patterns. It is safe for concurrent use.
type Reader struct {
	// phrases are clean, in lower case and distinct. owners lists the patterns of each.
	phrases []string
	owners  [][]*pattern
	index   *phrases.Index
	wording *records.Wording
	// scanners holds those that are idle.
	scanners chan *scanner
}

// NewReader prepares the search for patterns. A regular expression is compiled when a record
// first needs it, so it is Read that reports a faulty one.
func NewReader(patterns []evidence.Pattern) (*Reader, error) {
	r := &Reader{scanners: make(chan *scanner, min(runtime.GOMAXPROCS(0), maxScanners))}
	var cleaner clean.Cleaner
	var sources []string
	position := map[string]int{}
	for i, p := range patterns {
		if len(p.Phrases) == 0 {
			return nil, fmt.Errorf("pattern %s has no phrase", p.ID)
		}
		owner := &pattern{position: i, id: p.ID, compile: sync.OnceValues(func() (*matcher, error) { return newMatcher(p) })}
		sources = append(sources, p.Regexp, p.Unless)
		for _, written := range p.Phrases {
			phrase := string(ascii.AppendLower(nil, cleanPhrase(&cleaner, written)))
			if _, known := position[phrase]; !known {
				position[phrase] = len(r.phrases)
				r.phrases, r.owners = append(r.phrases, phrase), append(r.owners, nil)
			}
			if owners := &r.owners[position[phrase]]; !slices.Contains(*owners, owner) {
				*owners = append(*owners, owner)
			}
		}
	}
	var err error
	if r.index, err = phrases.New(r.phrases); err != nil {
		return nil, err
	}
	r.wording = records.NewWording(r.phrases, r.index, sources)
	for range cap(r.scanners) {
		r.scanners <- newScanner(r)
	}
	return r, nil
}

// cleanPhrase keeps the spaces at a phrase's ends, which mark where a word starts or ends.
func cleanPhrase(cleaner *clean.Cleaner, phrase string) []byte {
	cleaned := cleaner.Clean([]byte("|" + phrase + "|"))
	return cleaned[1 : len(cleaned)-1]
}

// Read sums up one stream of text. A stream that holds only white space has no Lines.
func (r *Reader) Read(ctx context.Context, source string, in io.Reader) (evidence.Log, error) {
	log, err := r.read(ctx, in)
	if err != nil {
		return evidence.Log{}, fmt.Errorf("%s: %w", source, err)
	}
	log.Source = source
	return log, nil
}

// scan is a chunk on its way through a scanner.
type scan struct {
	*chunk
	done chan struct{}
	err  error
}

func (r *Reader) read(ctx context.Context, in io.Reader) (evidence.Log, error) {
	chunks, err := newChunker(in)
	if err != nil {
		return evidence.Log{}, err
	}
	var sum tally
	var pending []*scan
	// settle sums up the oldest scans until only keep are left.
	settle := func(keep int) error {
		for ; len(pending) > keep; pending = pending[1:] {
			oldest := pending[0]
			if <-oldest.done; oldest.err != nil {
				return oldest.err
			}
			sum.add(oldest.hits)
			oldest.release()
			pending[0] = nil
		}
		return nil
	}
	for !chunks.ended {
		if err := ctx.Err(); err != nil {
			return evidence.Log{}, err
		}
		next, err := chunks.next()
		if err != nil {
			return evidence.Log{}, err
		}
		job := &scan{chunk: next, done: make(chan struct{})}
		pending = append(pending, job)
		keep := 2 * cap(r.scanners)
		if chunks.ended || next.oversized() {
			// A small file starts no goroutine, and huge lines are in memory one at a time.
			r.run(job)
			keep = 0
		} else {
			go r.run(job)
		}
		if err := settle(keep); err != nil {
			return evidence.Log{}, err
		}
	}
	return evidence.Log{Lines: chunks.lines(), Sightings: sum.sightings()}, nil
}

func (r *Reader) run(job *scan) {
	s := <-r.scanners
	job.err = s.scan(job.chunk)
	if job.oversized() {
		s = newScanner(r) // lets go of buffers that have grown
	}
	r.scanners <- s
	close(job.done)
}
