package nodeimage

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
)

func writeTar(dest string, fill func(*tar.Writer) error) error {
	return writeFile(dest, func(w io.Writer) error { return fillTar(w, fill) })
}

func fillTar(w io.Writer, fill func(*tar.Writer) error) error {
	archive := tar.NewWriter(w)
	if err := fill(archive); err != nil {
		return err
	}
	return archive.Close()
}

func addDirs(w *tar.Writer, names ...string) error {
	for _, name := range names {
		if err := w.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name + "/", Mode: 0o755}); err != nil {
			return err
		}
	}
	return nil
}

func addFile(w *tar.Writer, name string, mode int64, data []byte) error {
	if err := w.WriteHeader(&tar.Header{Name: name, Mode: mode, Size: int64(len(data))}); err != nil {
		return err
	}
	_, err := w.Write(data)
	return err
}

func addSymlink(w *tar.Writer, name, target string) error {
	return w.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target, Mode: 0o777})
}

// readFile returns the contents of one of the layer's files.
func (l Layer) readFile(name string) ([]byte, error) {
	file, err := os.Open(l.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for archive := tar.NewReader(file); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("%s lacks %s", l.Path, name)
		} else if err != nil {
			return nil, fmt.Errorf("read %s: %w", l.Path, err)
		}
		if path.Clean(header.Name) == name {
			return io.ReadAll(archive)
		}
	}
}
