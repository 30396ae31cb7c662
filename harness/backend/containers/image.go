package containers

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"time"

	"github.com/gofrs/flock"

	"github.com/falterlab/falter/harness/backend/sandbox"
	"github.com/falterlab/falter/harness/nodeimage"
)

// idle is a container's first process. kind takes a container for started once it has printed this.
const idle = `ENTRYPOINT ["sh", "-c", "echo Reached target Multi-User System, or would with systemd; exec catatonit -P"]`

// load gives Docker the image, unless it has it, and returns its name there.
func load(ctx context.Context, image nodeimage.Image, progress io.Writer) (string, error) {
	ref := "falter-node:" + image.ID()
	lock := flock.New(image.Layers[0].Path + ".docker.lock") // or two processes would each load a copy
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return "", err
	}
	if _, err := Docker(ctx, nil, "image", "inspect", "--format", "{{.Id}}", ref); err == nil {
		return ref, nil
	}
	fmt.Fprintln(progress, "loading the node image into Docker, once")
	r, w := io.Pipe()
	defer r.Close()
	go func() { w.CloseWithError(writeImage(w, image)) }()
	_, err := Docker(ctx, r, "import", "--change", idle, "--change", "ENV PATH=/usr/sbin:/usr/bin", "-", ref)
	return ref, err
}

// writeImage puts the node's files below their own root, owned by its users. The container itself gets by with links to them.
func writeImage(w io.Writer, image nodeimage.Image) error {
	// Docker takes each path once: a folder from the lowest layer that has it, and a file from the highest.
	archive, from := tar.NewWriter(w), map[string]string{}
	err := eachEntry(image, func(layer string, header *tar.Header, _ io.Reader) error {
		if header.Typeflag != tar.TypeDir || from[header.Name] == "" {
			from[header.Name] = layer
		}
		return nil
	})
	if err != nil {
		return err
	}
	err = eachEntry(image, func(layer string, header *tar.Header, content io.Reader) error {
		if from[header.Name] != layer || header.Typeflag == tar.TypeChar || header.Typeflag == tar.TypeBlock {
			return nil
		}
		return copyEnclosed(archive, header, content)
	})
	if err != nil {
		return err
	}
	for _, name := range []string{"usr", "bin", "sbin", "lib", "lib64"} {
		if err := archive.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: sandbox.EnclosedRoot[1:] + "/" + name}); err != nil {
			return err
		}
	}
	if err := archive.WriteHeader(&tar.Header{Name: "kind/version", Mode: 0o644, Size: int64(len(image.Kubernetes))}); err != nil {
		return err
	}
	_, err = io.WriteString(archive, image.Kubernetes)
	return errors.Join(err, archive.Close())
}

// eachEntry visits the image's entries, lowest layer first, under clean names.
func eachEntry(image nodeimage.Image, visit func(layer string, header *tar.Header, content io.Reader) error) error {
	for _, layer := range image.Layers {
		file, err := os.Open(layer.Path)
		if err != nil {
			return err
		}
		for entries := tar.NewReader(file); err == nil; {
			var header *tar.Header
			if header, err = entries.Next(); err == nil {
				header.Name = path.Clean(header.Name)
				err = visit(layer.Key, header, entries)
			}
		}
		if file.Close(); !errors.Is(err, io.EOF) {
			return err
		}
	}
	return nil
}

func copyEnclosed(to *tar.Writer, header *tar.Header, content io.Reader) error {
	header.Name, header.Format, header.PAXRecords = path.Join(sandbox.EnclosedRoot[1:], header.Name), tar.FormatGNU, nil
	header.Uid, header.Gid, header.Uname, header.Gname = sandbox.HostID(header.Uid), sandbox.HostID(header.Gid), "", ""
	header.Xattrs = nil //nolint:staticcheck // the reader fills it, and a file capability would be the host's
	if header.Typeflag == tar.TypeLink {
		header.Linkname = path.Join(sandbox.EnclosedRoot[1:], header.Linkname)
	}
	if err := to.WriteHeader(header); err != nil {
		return err
	}
	_, err := io.Copy(to, content)
	return err
}
