package nodeimage

import (
	"archive/tar"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

// The versions that an image has by default.
const (
	DefaultKubernetes = "v1.34.3"
	DefaultEtcd       = "v3.6.17"
)

// Programs says where an image's Kubernetes and etcd come from. Each is a release's version,
// or a folder that holds the programs. Empty fields have defaults.
type Programs struct {
	Kubernetes string
	Etcd       string
	// KubernetesMirror and EtcdMirror replace the base URLs of the official releases.
	KubernetesMirror string
	EtcdMirror       string
}

var (
	kubernetesPrograms = []string{"kubeadm", "kubelet", "kubectl", "kube-apiserver", "kube-controller-manager", "kube-scheduler"}
	etcdPrograms       = []string{"etcd", "etcdctl", "etcdutl"}
	releaseVersion     = regexp.MustCompile(`^v?\d+\.\d+\.\d+(-(alpha|beta|rc)\.\d+)?$`)
)

// origin is where one group of programs comes from.
type origin struct {
	names []string
	// identity changes when the programs do.
	identity string
	// version is empty for a folder.
	version string
	// fetch returns a folder with the programs; it may use scratch.
	fetch func(scratch string) (string, error)
}

func newOrigin(what, from string, names []string, download func(version, dir string) error) (origin, error) {
	if releaseVersion.MatchString(from) {
		version := "v" + strings.TrimPrefix(from, "v")
		return origin{names: names, identity: version, version: version, fetch: func(scratch string) (string, error) {
			return scratch, download(version, scratch)
		}}, nil
	}
	if info, err := os.Stat(from); err != nil || !info.IsDir() {
		return origin{}, fmt.Errorf("%s %q is neither a version, such as v1.2.3, nor a folder", what, from)
	}
	hash := sha256.New()
	for _, name := range names {
		if err := copyFrom(hash, filepath.Join(from, name)); err != nil {
			return origin{}, fmt.Errorf("the %s folder must hold %s: %w", what, strings.Join(names, ", "), err)
		}
	}
	return origin{names: names, identity: string(hash.Sum(nil)), fetch: func(string) (string, error) { return filepath.Abs(from) }}, nil
}

// programsLayer returns the layer, and the version of Kubernetes in it.
func (c Cache) programsLayer(ctx context.Context, p Programs) (Layer, string, error) {
	kubernetes, err := newOrigin("Kubernetes", cmp.Or(p.Kubernetes, DefaultKubernetes), kubernetesPrograms, func(version, dir string) error {
		return c.downloadKubernetes(ctx, cmp.Or(p.KubernetesMirror, kubernetesReleases), version, dir)
	})
	if err != nil {
		return Layer{}, "", err
	}
	etcd, err := newOrigin("etcd", cmp.Or(p.Etcd, DefaultEtcd), etcdPrograms, func(version, dir string) error {
		return c.downloadEtcd(ctx, cmp.Or(p.EtcdMirror, etcdReleases), version, dir)
	})
	if err != nil {
		return Layer{}, "", err
	}
	version := kubernetes.version
	if version == "" {
		if version, err = kubeadmVersion(ctx, p.Kubernetes); err != nil {
			return Layer{}, "", err
		}
	}
	if err := checkSupported(version); err != nil {
		return Layer{}, "", err
	}
	key := "programs-" + hashOf(runtime.GOARCH, kubernetes.identity, etcd.identity)
	layer, err := c.ensureLayer(ctx, key, func(draft string) error {
		c.say("adding Kubernetes %s and etcd", version)
		return writeTar(draft, func(w *tar.Writer) error {
			if err := addDirs(w, "usr", "usr/bin"); err != nil {
				return err
			}
			if err := kubernetes.addTo(w, filepath.Dir(draft)); err != nil {
				return err
			}
			return etcd.addTo(w, filepath.Dir(draft))
		})
	})
	return layer, version, err
}

func (o origin) addTo(w *tar.Writer, scratch string) error {
	dir, err := o.fetch(scratch)
	if err != nil {
		return err
	}
	for _, name := range o.names {
		info, err := os.Stat(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		if err := w.WriteHeader(&tar.Header{Name: "usr/bin/" + name, Mode: 0o755, Size: info.Size()}); err != nil {
			return err
		}
		if err := copyFrom(w, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

func kubeadmVersion(ctx context.Context, dir string) (string, error) {
	kubeadm, err := filepath.Abs(filepath.Join(dir, "kubeadm"))
	if err != nil {
		return "", err
	}
	out, err := exec.CommandContext(ctx, kubeadm, "version", "-o", "short").Output()
	if err != nil {
		return "", fmt.Errorf("%s does not run on this machine: %w", kubeadm, err)
	}
	version := regexp.MustCompile(`v\d+\.\d+\.\d+`).Find(out)
	if version == nil {
		return "", fmt.Errorf("%s printed no version: %q", kubeadm, out)
	}
	return string(version), nil
}

// oldestMinor is the first release whose kubeadm reads the v1beta4 configuration that labs write.
const oldestMinor = 31

func checkSupported(version string) error {
	var major, minor int
	if _, err := fmt.Sscanf(version, "v%d.%d", &major, &minor); err != nil || major == 1 && minor < oldestMinor {
		return fmt.Errorf("labs need Kubernetes v1.%d or later, not %s", oldestMinor, version)
	}
	return nil
}

func copyFrom(w io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, file)
	return errors.Join(err, file.Close())
}
