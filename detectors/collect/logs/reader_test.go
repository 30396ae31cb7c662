package logs_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/falterlab/falter/detectors/collect/logs"
	"github.com/falterlab/falter/detectors/evidence"
)

// A long log is cut into chunks, which must not part a record nor lose count of the lines.
func TestLongLogs(t *testing.T) {
	const copies = 1500
	for name, form := range map[string]func(string) string{
		"clean":   forms["clean"],
		"Docker":  forms["Docker, partial"],
		"CRI":     func(s string) string { return cri("P", s[:len(s)-27]) + "\n" + cri("F", s[len(s)-27:]) },
		"column":  func(s string) string { return atColumn.wrap(s, 70) },
		"words":   func(s string) string { return atWords.wrap(s, 70) },
		"Ansible": forms["Ansible"],
	} {
		t.Run(name, func(t *testing.T) {
			var once string
			for _, line := range cleanLines {
				once += form(line) + "\n"
			}
			short, long := read(t, once), read(t, strings.Repeat(once, copies))
			want := summarise(short)
			for i := range want {
				want[i].Count *= copies
				want[i].Took.Total *= copies
				want[i].Last += (copies - 1) * short.Lines
			}
			if diff := cmp.Diff(want, summarise(long)); diff != "" || long.Lines != copies*short.Lines {
				t.Errorf("%d lines; -want +got:\n%s", long.Lines, diff)
			}
		})
	}
}

func TestEverDifferentFields(t *testing.T) {
	var text strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&text, "avc: denied comm=\"p%d\"\n", i)
	}
	sightings, count := read(t, text.String()).Sightings, 0
	for i, s := range sightings {
		if count += s.Count; s.Mixed != (i == 64) {
			t.Errorf("sighting %d: Mixed is %v", i, s.Mixed)
		}
	}
	last := sightings[len(sightings)-1]
	if len(sightings) != 65 || count != 5000 || last.Last.Number != 5000 || last.Fields["program"] != "p4999" {
		t.Errorf("%d sightings of %d records, ending with %+v", len(sightings), count, last)
	}
}

func TestRecordsInOneLineAreOrdered(t *testing.T) {
	s := read(t, `{"stdout": "avc: denied comm=\"a\"\nNOSPACE"}`).Sightings
	if len(s) != 2 || !s[0].Last.Before(s[1].Last) || s[1].Last.Before(s[0].Last) {
		t.Errorf("got %+v", s)
	}
}

func TestHugeLine(t *testing.T) {
	filler := strings.Repeat("é filler ", 300_000)
	log := read(t, "2021-06-07 08:09:10 start "+filler+"took too long (1s) to execute "+filler+"\nNOSPACE")
	if len(log.Sightings) != 2 {
		t.Fatalf("got %d sightings", len(log.Sightings))
	}
	line := log.Sightings[0].First
	if len(line.Text) > 1100 || !utf8.ValidString(line.Text) || !strings.Contains(line.Text, "took too long (1s)") || line.Time.Year() != 2021 {
		t.Errorf("got %+v", line)
	}
}

// endless repeats one byte.
type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestReadErrors(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for want, c := range map[string]struct {
		ctx context.Context
		in  io.Reader
	}{
		"in: line 3 is longer than the limit of 8 MiB": {t.Context(), io.MultiReader(strings.NewReader("a\nb\n"), endless('x'))},
		"in: binary data":                {t.Context(), endless(0)},
		"in: a binary journal":           {t.Context(), strings.NewReader("LPKSHHRH\x00\x00")},
		"in: disk on fire":               {t.Context(), io.MultiReader(strings.NewReader("a\n"), iotest.ErrReader(errors.New("disk on fire")))},
		"in: context canceled":           {cancelled, endless('\n')},
		"in: pattern bad: error parsing": {t.Context(), strings.NewReader("faulty")},
	} {
		reader, err := logs.NewReader([]evidence.Pattern{{ID: "bad", Phrases: []string{"faulty"}, Regexp: "("}})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := reader.Read(c.ctx, "in", c.in); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestUnusablePatterns(t *testing.T) {
	for _, phrases := range [][]string{nil, {"a-b"}} {
		if _, err := logs.NewReader([]evidence.Pattern{{ID: "p", Phrases: phrases}}); err == nil {
			t.Errorf("the phrases %q were accepted", phrases)
		}
	}
}

func TestConcurrentReads(t *testing.T) {
	reader, err := logs.NewReader(patterns)
	if err != nil {
		t.Fatal(err)
	}
	var readers sync.WaitGroup
	for i := 1; i <= 8; i++ {
		readers.Go(func() {
			log, err := reader.Read(t.Context(), "in", strings.NewReader(strings.Repeat(cleanLines[0]+"\n", 500*i)))
			if err != nil || len(log.Sightings) != 1 || log.Sightings[0].Count != 500*i {
				t.Errorf("reader %d: %v, %+v", i, err, summarise(log))
			}
		})
	}
	readers.Wait()
}

func FuzzRead(f *testing.F) {
	for _, form := range forms {
		f.Add(form(cleanLines[2]) + "\n" + form(cleanLines[7]))
		f.Add(atColumn.wrap(form(cleanLines[0]), 40))
	}
	f.Add("message: >-\n  x509\\\n  \\ a\n│ x509 │\n    \"stdout_lines\": [\n\"x509\"")
	reader, err := logs.NewReader(patterns)
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		log, err := reader.Read(t.Context(), "in", strings.NewReader(text))
		if err != nil && !strings.Contains(err.Error(), "binary") {
			t.Fatal(err)
		}
		for _, s := range log.Sightings {
			if s.First.Number < 1 || s.Last.Before(s.First) || s.Last.Number > log.Lines {
				t.Errorf("lines out of order or range: %+v", s)
			}
			if !utf8.ValidString(s.Last.Text) || strings.ContainsFunc(s.Last.Text, unicode.IsControl) || strings.Contains(s.Last.Text, `\`) {
				t.Errorf("not clean: %q", s.Last.Text)
			}
		}
	})
}
