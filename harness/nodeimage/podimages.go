package nodeimage

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"path"
	"runtime"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// The images that every node's containerd holds from boot, since a lab has no way out.
const (
	Repository   = "images.internal"
	PauseImage   = Repository + "/pause:1"
	BusyboxImage = Repository + "/busybox:1"
)

// EtcdTag is the tag of etcd's image. Those of the control plane's others are Kubernetes' version.
const EtcdTag = "3"

// podImage is a container image made of one static program of the system layer. One with no
// program is nearly empty, and works in a pod that mounts the node's /usr.
type podImage struct {
	refs    []string
	program string
	// aliases are further names of the program.
	aliases    []string
	entrypoint []string
	cmd        []string
}

func podImages(kubernetes string) []podImage {
	return []podImage{
		{refs: []string{
			Repository + "/kube-apiserver:" + kubernetes, Repository + "/kube-controller-manager:" + kubernetes,
			Repository + "/kube-scheduler:" + kubernetes, Repository + "/etcd:" + EtcdTag,
		}},
		{refs: []string{PauseImage}, program: "usr/bin/catatonit", entrypoint: []string{"catatonit", "-P"}},
		{refs: []string{BusyboxImage}, program: "usr/bin/busybox", cmd: []string{"sh"},
			aliases: []string{"sh", "cat", "echo", "hostname", "httpd", "ip", "ls", "nc", "nslookup", "ping", "sleep", "true", "wget"}},
	}
}

// imageArchive returns the images in the form that `ctr images import` reads.
func imageArchive(system Layer, images []podImage) ([]byte, error) {
	byRef := map[name.Reference]v1.Image{}
	for _, image := range images {
		built, err := image.build(system)
		if err != nil {
			return nil, err
		}
		for _, ref := range image.refs {
			tag, err := name.NewTag(ref)
			if err != nil {
				return nil, err
			}
			byRef[tag] = built
		}
	}
	var archive bytes.Buffer
	err := tarball.MultiRefWrite(byRef, &archive)
	return archive.Bytes(), err
}

func (p podImage) addFiles(w *tar.Writer, system Layer) error {
	if p.program == "" {
		return errors.Join(addDirs(w, "tmp", "usr"), addSymlink(w, "bin", "usr/bin"), addSymlink(w, "lib", "usr/lib"), addSymlink(w, "lib64", "usr/lib64"))
	}
	program, err := system.readFile(p.program)
	if err != nil {
		return err
	}
	if err := addDirs(w, "bin", "tmp"); err != nil {
		return err
	}
	for _, alias := range p.aliases {
		if err := addSymlink(w, "bin/"+alias, path.Base(p.program)); err != nil {
			return err
		}
	}
	return addFile(w, "bin/"+path.Base(p.program), 0o755, program)
}

func (p podImage) build(system Layer) (v1.Image, error) {
	var files bytes.Buffer
	if err := fillTar(&files, func(w *tar.Writer) error { return p.addFiles(w, system) }); err != nil {
		return nil, err
	}
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(files.Bytes())), nil
	})
	if err != nil {
		return nil, err
	}
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Env: []string{"PATH=/bin"}, Entrypoint: p.entrypoint, Cmd: p.cmd},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}
