package nodeimage

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// releases serves Kubernetes and etcd as the official sites lay them out. It spoils the file named bad.
func releases(t *testing.T, bad string) (programs Programs, requests *atomic.Int32) {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	err := fillTar(zipped, func(w *tar.Writer) (err error) {
		for _, name := range etcdPrograms {
			err = errors.Join(err, addFile(w, "etcd-release/"+name, 0o755, []byte(name)))
		}
		return err
	})
	if err := errors.Join(err, zipped.Close()); err != nil {
		t.Fatal(err)
	}
	requests = &atomic.Int32{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch name := path.Base(r.URL.Path); {
		case name == bad:
			fmt.Fprint(w, "something else")
		case name == "SHA256SUMS":
			fmt.Fprintf(w, "%x  etcd-%s-linux-%s.tar.gz\n", sha256.Sum256(packed.Bytes()), DefaultEtcd, runtime.GOARCH)
		case strings.HasSuffix(name, ".sha256"):
			fmt.Fprintf(w, "%x", sha256.Sum256([]byte(strings.TrimSuffix(name, ".sha256"))))
		case strings.HasSuffix(name, ".tar.gz"):
			fmt.Fprint(w, packed.String())
		default:
			fmt.Fprint(w, name)
		}
	}))
	t.Cleanup(server.Close)
	return Programs{KubernetesMirror: server.URL, EtcdMirror: server.URL}, requests
}

func TestReleasesAreDownloadedOnceAndAgainWhenDamaged(t *testing.T) {
	cache := Cache{Dir: t.TempDir()}
	programs, requests := releases(t, "")
	build := func() Layer {
		layer, _, err := cache.programsLayer(t.Context(), programs)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range slices.Concat(kubernetesPrograms, etcdPrograms) {
			if data, err := layer.readFile("usr/bin/" + name); string(data) != name {
				t.Fatalf("%s is %q: %v", name, data, err)
			}
		}
		return layer
	}
	layer := build()
	first := requests.Load()
	if build(); requests.Load() != first {
		t.Error("a cached layer was downloaded again")
	}
	if err := os.Truncate(layer.Path, 1000); err != nil {
		t.Fatal(err)
	}
	build()
}

func TestAWrongChecksumLeavesNoLayer(t *testing.T) {
	cache := Cache{Dir: t.TempDir()}
	programs, _ := releases(t, "kubelet")
	if _, _, err := cache.programsLayer(t.Context(), programs); err == nil || !strings.Contains(err.Error(), "kubelet has checksum") {
		t.Errorf("got %v", err)
	}
	if left, _ := filepath.Glob(filepath.Join(cache.Dir, "layers", "*[^k]")); left != nil {
		t.Errorf("left %v", left)
	}
}

func TestAKilledBuildIsNotTakenForAResult(t *testing.T) {
	cache := Cache{Dir: t.TempDir()}
	layer := cache.layer("half")
	if err := os.MkdirAll(layer.Path+".partial/half.tar", 0o700); err != nil {
		t.Fatal(err)
	}
	if _, err := cache.ensureLayer(t.Context(), "half", func(draft string) error { return os.WriteFile(draft, []byte("whole"), 0o600) }); err != nil {
		t.Fatal(err)
	}
	if data, _ := os.ReadFile(layer.Path); string(data) != "whole" {
		t.Errorf("the layer holds %q", data)
	}
}
