package unpack

import (
	"errors"
	"fmt"
	"io"
)

const (
	// maxDepth bounds archives and compressions inside each other. A .tar.gz is two.
	maxDepth = 8
	// maxFiles bounds the entries of all folders and archives.
	maxFiles = 200_000
	// maxUnpacked bounds the bytes that decompression gives.
	maxUnpacked = 64 << 30
	// Logs shrink to a tenth or a hundredth. What grows more than maxRatio times is a bomb,
	// once it is past ratioFloor.
	maxRatio   = 1000
	ratioFloor = 256 << 20
	// maxHeldZip bounds the zip archives that are held in memory, because their index is at the
	// end and they come from a pipe or from inside another archive.
	maxHeldZip = 32 << 20
	// maxWindow bounds the memory that a zstd or xz stream may ask for.
	maxWindow = 64 << 20
)

var (
	errRefused = errors.New("refused")
	errDepth   = fmt.Errorf("%w: archives are nested more than %d deep", errRefused, maxDepth)
	errFiles   = fmt.Errorf("%w: more than %d files", errRefused, maxFiles)
	errSize    = fmt.Errorf("%w: unpacks to more than %d GiB", errRefused, maxUnpacked>>30)
	errRatio   = fmt.Errorf("%w: unpacks to more than %d times its size", errRefused, maxRatio)
	errHeldZip = fmt.Errorf("a zip archive of more than %d MiB must be given as a file of its own", maxHeldZip>>20)
)

// meter keeps count against the limits.
type meter struct {
	files int
	// packed and unpacked count the bytes of the current input, and total those unpacked from all.
	packed, unpacked, total int64
	// held is the size of the zip archives now in memory.
	held int64
}

func (m *meter) countFile() error {
	if m.files++; m.files > maxFiles {
		return errFiles
	}
	return nil
}

// allows reports whether size more bytes may be unpacked.
func (m *meter) allows(size int64) error {
	switch {
	case m.total+size > maxUnpacked:
		return errSize
	case m.unpacked+size > max(ratioFloor, maxRatio*m.packed):
		return errRatio
	}
	return nil
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func (m *meter) countPacked(in io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		n, err := in.Read(p)
		m.packed += int64(n)
		return n, err
	})
}

func (m *meter) countUnpacked(in io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		if err := m.allows(0); err != nil {
			return 0, err
		}
		n, err := in.Read(p)
		m.unpacked, m.total = m.unpacked+int64(n), m.total+int64(n)
		return n, err
	})
}
