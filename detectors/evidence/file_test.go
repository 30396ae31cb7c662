package evidence_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/falterlab/falter/detectors/evidence"
)

func savedBundle(t testing.TB) (*evidence.Bundle, []byte) {
	t.Helper()
	line := evidence.Line{Number: 3, Text: "took too long", Time: time.Date(0, 1, 2, 3, 4, 5, 0, time.UTC)}
	bundle := &evidence.Bundle{
		CollectedAt: time.Date(2026, 1, 2, 3, 4, 5, 6, time.UTC),
		Logs:        []evidence.Log{{Source: "etcd.log", Lines: 9, Sightings: []evidence.Sighting{{Pattern: "a/b", Count: 1, First: line, Last: line}}}},
		Skipped:     []evidence.Skip{{Source: "cp1", Reason: "no answer"}},
	}
	var file bytes.Buffer
	if err := bundle.WriteFile(&file, "falter test"); err != nil {
		t.Fatal(err)
	}
	return bundle, file.Bytes()
}

func TestBundleFileKeepsTheEvidence(t *testing.T) {
	want, file := savedBundle(t)
	plain, err := gzip.NewReader(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	decompressed, _ := io.ReadAll(plain)
	for form, content := range map[string][]byte{"as written": file, "decompressed by a browser": decompressed} {
		got, err := evidence.ReadFile(bytes.NewReader(content))
		if !evidence.IsFile(content) || err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: recognised %t, got %+v, %v", form, evidence.IsFile(content), got, err)
		}
	}
}

func TestDamageNeverGivesOtherEvidence(t *testing.T) {
	want, file := savedBundle(t)
	const gzipHeaderSize = 29
	for i := gzipHeaderSize; i < len(file); i++ {
		if _, err := evidence.ReadFile(bytes.NewReader(file[:i])); !evidence.IsFile(file[:i]) || err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Fatalf("cut to %d of %d bytes: recognised %t, %v", i, len(file), evidence.IsFile(file[:i]), err)
		}
		flipped := bytes.Clone(file)
		flipped[i] ^= 0x10
		if got, err := evidence.ReadFile(bytes.NewReader(flipped)); err == nil && !reflect.DeepEqual(got, want) {
			t.Fatalf("a flipped bit in byte %d went unnoticed: %+v", i, got)
		}
	}
}

func tarHeader(t *testing.T, name string, size int64) []byte {
	t.Helper()
	var archive bytes.Buffer
	if err := tar.NewWriter(&archive).WriteHeader(&tar.Header{Name: name, Size: size}); err != nil {
		t.Fatal(err)
	}
	return archive.Bytes()
}

func TestHugeBundleIsRefusedByItsHeader(t *testing.T) {
	_, err := evidence.ReadFile(bytes.NewReader(tarHeader(t, "falter-bundle.json", 1<<32)))
	if err == nil || !strings.Contains(err.Error(), "at most 256 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestLogsAreNotBundles(t *testing.T) {
	for _, head := range []string{"", "\x1f\x8b", "falterBundle", `{"level":"warn","falterBundle":1}`, string(tarHeader(t, "kubelet.log", 0))} {
		if evidence.IsFile([]byte(head)) {
			t.Errorf("%.40q was taken for a bundle", head)
		}
	}
}

func FuzzReadFile(f *testing.F) {
	_, file := savedBundle(f)
	f.Add(file)
	f.Add([]byte(`{"falterBundle":1,"evidence":{"collectedAt":"2026-01-02T03:04:05Z","hosts":[{"name":"a"}]}}`))
	f.Fuzz(func(t *testing.T, content []byte) {
		evidence.IsFile(content)
		if bundle, err := evidence.ReadFile(bytes.NewReader(content)); (bundle == nil) == (err == nil) {
			t.Errorf("got %v and %v", bundle, err)
		}
	})
}
