//go:build bench && linux

package logs_test

import (
	"bufio"
	"bytes"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/falterlab/falter/detectors"
)

var journalMB = flag.Int("journal-mb", 1000, "size of the benchmark's journal")

// BenchmarkLogRate runs falter and ripgrep in turn on one journal, and prints a line for each figure.
func BenchmarkLogRate(b *testing.B) {
	dir := b.TempDir()
	falter, path := buildFalter(b), filepath.Join(dir, "journal.log")
	file, err := os.Create(path)
	check(b, err)
	check(b, writeJournal(file, journalLines(b), *journalMB))
	check(b, file.Close())
	ripgrep := []string{"rg", "--no-config", "-j1", "-cF"}
	for _, phrase := range hundredPhrases(b) {
		ripgrep = append(ripgrep, "-e", phrase)
	}
	var ours, theirs []cost
	for range 5 {
		theirs = append(theirs, run(b, nil, append(ripgrep, path)...))
		ours = append(ours, run(b, nil, falter, "diagnose", path))
	}
	our, their := median(ours), median(theirs)
	fmt.Printf("\nlog-rate %.2f\nlog-rate-per-core %.2f\n", their.wall.Seconds()/our.wall.Seconds(), their.cpu.Seconds()/our.cpu.Seconds())
	fmt.Printf("log-mb-per-second %.0f\nlog-peak-mib %d\n", float64(*journalMB)/our.wall.Seconds(), our.peakMiB)
}

// BenchmarkLogExtremes prints the cost of the largest, the densest, the most scattered and the smallest input.
func BenchmarkLogExtremes(b *testing.B) {
	falter, ordinary := buildFalter(b), journalLines(b)
	piped := func(lines []string, megabytes int) cost {
		r, w := io.Pipe()
		go func() { w.CloseWithError(writeJournal(w, lines, megabytes)) }()
		return run(b, r, falter, "diagnose", "-")
	}
	fmt.Printf("\nlog-tenfold-peak-mib %d\n", piped(ordinary, 10**journalMB).peakMiB)
	dense := piped([]string{
		`etcd[1033]: $D W | etcdserver: read-only range request "key:\"/registry/pods/$P\" " with result "size:$N" took too long (131.$Nms) to execute`,
		`etcd[1033]: $D W | rafthttp: health check for peer $S could not connect: dial tcp $A:2380: i/o timeout`,
	}, *journalMB/5)
	fmt.Printf("log-all-matching-mb-per-second %.0f\nlog-all-matching-peak-mib %d\n", float64(*journalMB/5)/dense.wall.Seconds(), dense.peakMiB)

	dir, random := b.TempDir(), rand.New(rand.NewPCG(1, 2))
	for i := range 10_000 {
		check(b, os.WriteFile(filepath.Join(dir, strconv.Itoa(i)+".log"), appendLines(nil, ordinary, 50, random), 0o600))
	}
	var scattered, pasted []cost
	for range 5 {
		scattered = append(scattered, run(b, nil, falter, "diagnose", dir))
		pasted = append(pasted, run(b, nil, falter, "diagnose", filepath.Join(dir, "0.log")))
	}
	fmt.Printf("log-10000-files-seconds %.2f\nlog-10000-files-peak-mib %d\n", median(scattered).wall.Seconds(), median(scattered).peakMiB)
	fmt.Printf("log-paste-ms %d\n", median(pasted).wall.Milliseconds())
}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func buildFalter(b *testing.B) string {
	path := filepath.Join(b.TempDir(), "falter")
	if out, err := exec.Command("go", "build", "-o", path, "github.com/falterlab/falter/cmd/falter").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	return path
}

// hundredPhrases picks evenly from those that falter looks for.
func hundredPhrases(b *testing.B) []string {
	var all, picked []string
	for _, p := range detectors.Patterns() {
		all = append(all, p.Phrases...)
	}
	if len(all) < 100 {
		b.Fatalf("the detectors have only %d phrases", len(all))
	}
	for i := range 100 {
		picked = append(picked, all[i*len(all)/100])
	}
	return picked
}

type cost struct {
	wall, cpu time.Duration
	peakMiB   int64
}

func run(b *testing.B, stdin io.Reader, args ...string) cost {
	var stderr bytes.Buffer
	cmd := exec.Command(args[0], args[1:]...)
	// With its output on /dev/null a search may stop at the first match.
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, io.Discard, &stderr
	start := time.Now()
	// Both programs use status 1 for a result.
	if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() != 1 {
		b.Fatalf("%s: %v: %s", args[0], err, &stderr)
	}
	state := cmd.ProcessState
	return cost{time.Since(start), state.UserTime() + state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss >> 10}
}

// median gives the run of median time, with the highest peak of all.
func median(costs []cost) cost {
	slices.SortFunc(costs, func(a, b cost) int { return int(a.wall - b.wall) })
	middle := costs[len(costs)/2]
	for _, c := range costs {
		middle.peakMiB = max(middle.peakMiB, c.peakMiB)
	}
	return middle
}

// journalLines returns each template as often as its weight says.
func journalLines(b *testing.B) []string {
	text, err := os.ReadFile("testdata/journal.templates")
	check(b, err)
	var lines []string
	for _, m := range regexp.MustCompile(`(?m)^(\d+) (.*)$`).FindAllStringSubmatch(string(text), -1) {
		weight, _ := strconv.Atoi(m[1])
		lines = append(lines, slices.Repeat([]string{m[2]}, weight)...)
	}
	return lines
}

func writeJournal(w io.Writer, templates []string, megabytes int) error {
	out, random := bufio.NewWriterSize(w, 1<<20), rand.New(rand.NewPCG(1, 2))
	var block []byte
	for written := 0; written < megabytes*1e6; written += len(block) {
		block = appendLines(block[:0], templates, 100, random)
		if _, err := out.Write(block); err != nil {
			return err
		}
	}
	return out.Flush()
}

func appendLines(out []byte, templates []string, count int, random *rand.Rand) []byte {
	for range count {
		now := time.Date(2024, 3, 5, 0, 0, 0, 0, time.UTC).Add(time.Duration(random.Int64N(int64(24 * time.Hour))))
		out = now.AppendFormat(out, "Jan 02 15:04:05 node-7 ")
		rest := templates[random.IntN(len(templates))]
		for {
			text, after, found := strings.Cut(rest, "$")
			if out = append(out, text...); !found {
				break
			}
			out, rest = appendValue(out, after[0], now, random), after[1:]
		}
		out = append(out, '\n')
	}
	return out
}

func appendValue(out []byte, kind byte, now time.Time, random *rand.Rand) []byte {
	hex := func(shape string) []byte {
		var bits uint64
		for i, c := range []byte(shape) {
			if bits >>= 4; i%16 == 0 {
				bits = random.Uint64()
			}
			if c == 'x' {
				c = "0123456789abcdef"[bits%16]
			}
			out = append(out, c)
		}
		return out
	}
	switch kind {
	case 'K':
		return now.AppendFormat(out, "0102 15:04:05.000000")
	case 'D':
		return now.AppendFormat(out, "2006-01-02 15:04:05.000000")
	case 'T':
		return now.AppendFormat(out, time.RFC3339Nano)
	case 'A':
		return fmt.Appendf(out, "10.%d.%d.%d", random.IntN(256), random.IntN(256), random.IntN(256))
	case 'H':
		return hex("xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx")
	case 'U':
		return hex("xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx")
	case 'P':
		return hex("catalog-xxxxxxxxx-xxxxx")
	case 'S':
		return hex("xxxxxx")
	}
	return strconv.AppendInt(out, random.Int64N(60000), 10)
}
