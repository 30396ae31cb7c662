package containers

import (
	"archive/tar"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"

	"github.com/falterlab/falter/harness/backend/sandbox"
	"github.com/falterlab/falter/harness/nodeimage"
)

// idle is a container's first process. kind takes a container for started once it has printed this.
const idle = `ENTRYPOINT ["sh", "-c", "echo Reached target Multi-User System, or would with systemd; exec catatonit -P"]`

// load gives Docker the image, unless it has it, and returns its name there.
func load(ctx context.Context, image nodeimage.Image, progress io.Writer) (string, error) {
	ref := "falter-node:" + image.ID()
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
	archive := tar.NewWriter(w)
	for _, layer := range image.Layers {
		if err := copyLayer(archive, layer.Path); err != nil {
			return err
		}
	}
	for _, name := range []string{"usr", "bin", "sbin", "lib", "lib64"} {
		if err := archive.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: sandbox.EnclosedRoot[1:] + "/" + name}); err != nil {
			return err
		}
	}
	if err := archive.WriteHeader(&tar.Header{Name: "kind/version", Mode: 0o644, Size: int64(len(image.Kubernetes))}); err != nil {
		return err
	}
	_, err := io.WriteString(archive, image.Kubernetes)
	return errors.Join(err, archive.Close())
}

func copyLayer(to *tar.Writer, file string) error {
	layer, err := os.Open(file)
	if err != nil {
		return err
	}
	defer layer.Close()
	for from := tar.NewReader(bufio.NewReaderSize(layer, 1<<20)); ; {
		header, err := from.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if header.Typeflag == tar.TypeChar || header.Typeflag == tar.TypeBlock {
			continue
		}
		header.Name, header.Format, header.PAXRecords = path.Join(sandbox.EnclosedRoot[1:], header.Name), tar.FormatGNU, nil
		header.Uid, header.Gid, header.Uname, header.Gname = sandbox.HostID(header.Uid), sandbox.HostID(header.Gid), "", ""
		header.Xattrs = nil //nolint:staticcheck // the reader fills it, and a file capability would be the host's
		if header.Typeflag == tar.TypeLink {
			header.Linkname = path.Join(sandbox.EnclosedRoot[1:], header.Linkname)
		}
		if err := to.WriteHeader(header); err != nil {
			return err
		}
		if _, err := io.Copy(to, from); err != nil {
			return err
		}
	}
}
