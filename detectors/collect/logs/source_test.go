package logs_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"

	"github.com/falterlab/falter/detectors/collect/logs"
	"github.com/falterlab/falter/detectors/evidence"
)

// files maps names to contents.
type files map[string]string

const binary = "\x7fELF\x02\x01\x01\x00\x00\x03\x00>\x00\x01\x00NOSPACE"

// Writing to memory cannot fail, so these ignore errors.

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func zstdOf(text string) string {
	w, _ := zstd.NewWriter(nil)
	return string(w.EncodeAll([]byte(text), nil))
}

func (f files) tar() string {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		_ = w.WriteHeader(&tar.Header{Name: name, Size: int64(len(f[name]))})
		_, _ = io.WriteString(w, f[name])
	}
	_ = w.Close()
	return out.String()
}

func (f files) zip() string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		member, _ := w.Create(name)
		_, _ = io.WriteString(member, f[name])
	}
	_ = w.Close()
	return out.String()
}

// enter writes the files to a new working directory.
func (f files) enter(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, content := range f {
		must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		must(t, os.WriteFile(name, []byte(content), 0o600))
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func gather(t *testing.T, stdin string, paths ...string) (*evidence.Bundle, error) {
	return logs.Source(patterns, paths, strings.NewReader(stdin))(t.Context())
}

func TestArchives(t *testing.T) {
	text := strings.Join(cleanLines, "\n")
	inside := files{"./d/a.log": text, "core": binary, "empty": ""}
	for name, c := range map[string]struct{ content, member string }{
		"plain":   {text, ""},
		"gzip":    {gzipped(text[:300]) + gzipped(text[300:]), ""},
		"zstd":    {zstdOf(text), ""},
		"tar":     {inside.tar(), "/d/a.log"},
		"tar.gz":  {gzipped(inside.tar()), "/d/a.log"},
		"zip":     {inside.zip(), "/d/a.log"},
		"nested":  {zstdOf(files{"b.zip": files{"c.tgz": gzipped(files{"a.log.gz": gzipped(text)}.tar())}.zip()}.tar()), "/b.zip/c.tgz/a.log.gz"},
		"outside": {files{"../../a.log": text}.tar(), "/a.log"},
	} {
		t.Run(name, func(t *testing.T) {
			files{"in": c.content}.enter(t)
			for path, source := range map[string]string{"in": "in", "-": "stdin"} {
				bundle, err := gather(t, c.content, path)
				must(t, err)
				if len(bundle.Logs) != 1 || bundle.Logs[0].Source != source+c.member {
					t.Fatalf("%s gives %+v", path, bundle.Logs)
				}
				if diff := cmp.Diff(cleanSummaries([]int{1, 2, 3, 4, 5, 6, 7, 8, 9}), summarise(bundle.Logs[0])); diff != "" {
					t.Errorf("%s: -want +got:\n%s", path, diff)
				}
			}
		})
	}
}

func TestBadInput(t *testing.T) {
	text := strings.Join(cleanLines, "\n")
	deep := text
	for range 9 {
		deep = gzipped(deep)
	}
	var declared bytes.Buffer
	w := zip.NewWriter(&declared)
	_, _ = w.CreateRaw(&zip.FileHeader{Name: "a", Method: zip.Deflate, UncompressedSize64: 5 << 30})
	must(t, w.Close())
	archive := gzipped(files{"a": text, "b": text}.tar())
	for name, c := range map[string]struct{ content, want string }{
		"empty":         {"", "in: empty"},
		"blank":         {" \r\n\n", "in: empty"},
		"binary":        {binary, "in: binary data"},
		"zeros":         {gzipped(strings.Repeat("\x00", 1<<20)), "in: binary data"},
		"cut gzip":      {gzipped(text)[:200], "in: cut off"},
		"cut zstd":      {zstdOf(text)[:200], "in: cut off"},
		"cut tar":       {files{"a": text}.tar()[:900], "in: cut off"},
		"cut tar.gz":    {archive[:len(archive)-3], "in: cut off"},
		"cut zip":       {files{"a": text}.zip()[:200], "in: damaged or cut off"},
		"only binary":   {files{"a": binary}.zip(), "in: holds no text log"},
		"only damaged":  {files{"a": gzipped(text)[:200]}.zip(), "in: holds no text log (in/a: cut off"},
		"deep":          {files{"a": deep}.tar(), "in: refused: archives are nested more than 8 deep"},
		"declared bomb": {declared.String(), "in: refused: unpacks to more than 1000 times"},
		"one long line": {zstdOf(strings.Repeat("a", 9<<20)), "in: line 1 is longer"},
		"bomb":          {strings.Repeat(zstdOf(strings.Repeat(strings.Repeat(" ", 999)+"\n", 32<<10)), 300), "in: refused: unpacks to more than 1000 times"},
	} {
		t.Run(name, func(t *testing.T) {
			files{"in": c.content}.enter(t)
			if _, err := gather(t, "", "in"); err == nil || !strings.HasPrefix(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestSeveralPaths(t *testing.T) {
	files{"a.log": "NOSPACE", "empty.log": ""}.enter(t)
	bundle, err := gather(t, "", "empty.log", "a.log")
	must(t, err)
	if len(bundle.Logs) != 1 || len(bundle.Skipped) != 1 || bundle.Skipped[0].Source != "empty.log" {
		t.Errorf("got %+v", bundle)
	}
	if _, err := gather(t, "", "a.log", "missing.log"); err == nil || !strings.HasPrefix(err.Error(), "missing.log: ") {
		t.Errorf("got %v for a missing file", err)
	}
}

func TestManyFilesKeepCounts(t *testing.T) {
	var text string
	for i := range 60 {
		text += fmt.Sprintf("avc: denied comm=\"p%d\"\n", i)
	}
	many := files{}
	for i := range 400 {
		many[fmt.Sprint(i)] = text
	}
	bundle, err := gather(t, many.tar(), "-")
	must(t, err)
	last := bundle.Logs[399].Sightings
	if len(last) != 1 || last[0].Count != 60 || !last[0].Mixed || last[0].Last.Number != 60 || last[0].Fields["program"] != "p59" {
		t.Errorf("got %+v", last)
	}
}

func TestNodes(t *testing.T) {
	want := map[string]string{
		"kind/kind-version.txt":                                                     "",
		"kind/dev-worker2/journal.log":                                              "dev-worker2",
		"kind/dev-worker2/kubelet.log":                                              "dev-worker2",
		"kind/dev-worker2/pods/shop_a_1/app/0.log":                                  "dev-worker2",
		"mine/journal.log":                                                          "",
		"mine/kubelet.log":                                                          "",
		"cp-1-2024-03-05_10_11_12/journald/k3s":                                     "cp-1",
		"cp-1-2024-03-05_10_11_12/k3s/kubectl/pods":                                 "",
		"cp-1-2024-03-05_10_11_12/rke2/podlogs/kube-system-coredns-5d78c":           "",
		"cp-1-2024-03-05_10_11_12/rke2/podlogs/kube-system-etcd-cp-2-previous":      "cp-2",
		"support-bundle/host-collectors/w3/journald/kubelet.txt":                    "w3",
		"support-bundle/host-collectors/journald/kubelet.txt":                       "",
		"support-bundle/cluster-resources/pods/logs/kube-system/etcd-cp3/etcd.log":  "cp3",
		"pods/kube-system_kube-apiserver-cp4.example.com_0a1b/kube-apiserver/0.log": "cp4.example.com",
	}
	tree := files{}
	for name := range want {
		tree[name] = "text"
	}
	tree.enter(t)
	for path, prefix := range map[string]string{".": "./", "-": "stdin/"} {
		bundle, err := gather(t, tree.zip(), path)
		must(t, err)
		got := map[string]string{}
		for _, log := range bundle.Logs {
			got[strings.TrimPrefix(log.Source, prefix)] = log.Node
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: -want +got:\n%s", path, diff)
		}
	}
}

func FuzzSource(f *testing.F) {
	f.Add(files{"a": gzipped("NOSPACE")}.tar())
	f.Add(files{"a": zstdOf("NOSPACE")}.zip())
	f.Fuzz(func(t *testing.T, content string) {
		if bundle, err := gather(t, content, "-"); err == nil && bundle.Empty() || err != nil && !strings.HasPrefix(err.Error(), "stdin: ") {
			t.Errorf("got %+v, %v", bundle, err)
		}
	})
}
