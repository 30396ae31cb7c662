// Package unpack streams the files in folders and archives, without writing anything to disk.
package unpack

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// File is a stream that is neither compressed nor an archive.
type File struct {
	// Name is the path as the user gave it, continued into archives.
	Name string
	// Place is the absolute path in the same form, with forward slashes.
	Place string
	// Member is set for a file in a folder or an archive.
	Member bool

	// depth counts the archives and compressions around the file.
	depth int
}

func (f File) member(name string) File {
	name = path.Clean("/" + filepath.ToSlash(name))
	return File{Name: f.Name + name, Place: f.Place + name, Member: true, depth: f.depth}
}

// Walker visits files one at a time.
type Walker struct {
	visit func(File, io.Reader) error
	skip  func(name string, why error)
	meter meter
	// seen holds the real paths of the files read, so that a link does not count one twice.
	seen map[string]bool
}

// NewWalker returns a Walker that calls visit for each file, and skip for each member that it,
// or visit, failed to read.
func NewWalker(visit func(File, io.Reader) error, skip func(name string, why error)) *Walker {
	return &Walker{visit: visit, skip: skip, seen: map[string]bool{}}
}

// Stream visits the files in a stream.
func (w *Walker) Stream(ctx context.Context, name string, in io.Reader) error {
	return named(name, w.input(ctx, File{Name: name, Place: name}, in))
}

// Path visits the files in a file or folder.
func (w *Walker) Path(ctx context.Context, name string) error {
	info, err := os.Stat(name)
	if err != nil {
		return named(name, err)
	}
	absolute, err := filepath.Abs(name)
	if err != nil {
		return named(name, err)
	}
	root := File{Name: name, Place: filepath.ToSlash(absolute)}
	if info.IsDir() {
		root.Name = filepath.Clean(name)
		return named(name, w.folder(ctx, root, absolute))
	}
	return named(name, w.file(ctx, root, name))
}

func (w *Walker) folder(ctx context.Context, root File, dir string) error {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return err
	}
	return filepath.WalkDir(dir, func(onDisk string, entry fs.DirEntry, err error) error {
		if onDisk == dir {
			return err
		}
		return w.member(ctx, root.member(onDisk[len(dir):]), func(f File) error {
			if err != nil || entry.IsDir() {
				return err
			}
			return w.entry(ctx, f, onDisk, entry.Type())
		})
	})
}

var errNotRegular = errors.New("not a regular file")

// entry reads a file in a folder. It follows a link to a file, as /var/log/containers holds, but
// not one to a folder, which may lead in a circle.
func (w *Walker) entry(ctx context.Context, f File, onDisk string, mode fs.FileMode) error {
	if mode&fs.ModeSymlink != 0 {
		info, err := os.Stat(onDisk)
		if err != nil {
			return err
		}
		if onDisk, err = filepath.EvalSymlinks(onDisk); err != nil {
			return err
		}
		mode = info.Mode()
	}
	switch {
	case mode.IsDir():
		return errors.New("a link to a folder is not followed")
	case !mode.IsRegular():
		return errNotRegular
	case w.seen[onDisk]:
		return nil
	}
	w.seen[onDisk] = true
	return w.file(ctx, f, onDisk)
}

func (w *Walker) file(ctx context.Context, f File, onDisk string) error {
	in, err := os.Open(onDisk)
	if err != nil {
		return err
	}
	defer in.Close()
	return w.input(ctx, f, in)
}

// member reads one file of a folder or archive. Only a limit or a cancellation ends the walk.
func (w *Walker) member(ctx context.Context, f File, read func(File) error) error {
	if err := w.meter.countFile(); err != nil {
		return err
	}
	err := read(f)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, errRefused):
		return err
	case err != nil:
		w.skip(f.Name, explained(err))
	}
	return nil
}

func named(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, explained(err))
}

// explained words an error for a message that names the file already.
func explained(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("cut off before its end; copy it again")
	}
	return err
}
