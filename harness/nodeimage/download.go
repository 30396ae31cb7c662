package nodeimage

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/mholt/archives"
	"golang.org/x/sync/errgroup"
)

const (
	kubernetesReleases = "https://dl.k8s.io/release"
	etcdReleases       = "https://github.com/etcd-io/etcd/releases/download"
)

func (c Cache) downloadKubernetes(ctx context.Context, base, version, dir string) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, name := range kubernetesPrograms {
		url := fmt.Sprintf("%s/%s/bin/linux/%s/%s", strings.TrimSuffix(base, "/"), version, runtime.GOARCH, name)
		c.say("  downloading %s", url)
		group.Go(func() error { return downloadVerified(ctx, url, url+".sha256", filepath.Join(dir, name)) })
	}
	return group.Wait()
}

func (c Cache) downloadEtcd(ctx context.Context, base, version, dir string) error {
	release := strings.TrimSuffix(base, "/") + "/" + version
	url := fmt.Sprintf("%s/etcd-%s-linux-%s.tar.gz", release, version, runtime.GOARCH)
	c.say("  downloading %s", url)
	saved := filepath.Join(dir, path.Base(url))
	if err := downloadVerified(ctx, url, release+"/SHA256SUMS", saved); err != nil {
		return err
	}
	archive, err := os.Open(saved)
	if err != nil {
		return err
	}
	defer archive.Close()
	format := archives.CompressedArchive{Compression: archives.Gz{}, Extraction: archives.Tar{}}
	return format.Extract(ctx, archive, func(_ context.Context, member archives.FileInfo) error {
		if !member.Mode().IsRegular() || !slices.Contains(etcdPrograms, member.Name()) {
			return nil
		}
		program, err := member.Open()
		if err != nil {
			return err
		}
		defer program.Close()
		return writeFile(filepath.Join(dir, member.Name()), func(w io.Writer) error {
			_, err := io.Copy(w, program)
			return err
		})
	})
}

// downloadVerified saves url, and fails unless its SHA-256 is the one published at sumsURL.
func downloadVerified(ctx context.Context, url, sumsURL, dest string) error {
	var sums bytes.Buffer
	if err := get(ctx, sumsURL, &sums); err != nil {
		return err
	}
	want := publishedSum(sums.String(), path.Base(url))
	if want == "" {
		return fmt.Errorf("%s has no checksum for %s", sumsURL, path.Base(url))
	}
	hash := sha256.New()
	if err := writeFile(dest, func(w io.Writer) error { return get(ctx, url, io.MultiWriter(w, hash)) }); err != nil {
		return err
	}
	if got := hex.EncodeToString(hash.Sum(nil)); !strings.EqualFold(got, want) {
		return fmt.Errorf("%s has checksum %s, but %s was published", url, got, want)
	}
	return nil
}

// publishedSum reads a lone checksum, or the one for name in sha256sum's output.
func publishedSum(sums, name string) string {
	for line := range strings.Lines(sums) {
		fields := strings.Fields(line)
		if len(fields) == 1 || len(fields) == 2 && path.Base(strings.TrimPrefix(fields[1], "*")) == name {
			return fields[0]
		}
	}
	return ""
}

func get(ctx context.Context, url string, w io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return fmt.Errorf("%w (without the internet, give folders to --kubernetes and --etcd)", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("download %s: %s", url, response.Status)
	}
	if _, err := io.Copy(w, response.Body); err != nil {
		return fmt.Errorf("download %s: %w", url, err)
	}
	return nil
}
