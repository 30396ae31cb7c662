package unpack

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"

	"github.com/falterlab/falter/detectors/collect/logs/internal/ascii"
)

// tarMagic is where a tar header says "ustar".
const tarMagic = 257

func isZip(start []byte) bool { return ascii.HasPrefix(start, "PK\x03\x04", "PK\x05\x06") }

// input reads a file on disk or a stream of the caller's.
func (w *Walker) input(ctx context.Context, f File, in io.Reader) error {
	w.meter.packed, w.meter.unpacked = 0, 0
	if file, ok := in.(*os.File); ok {
		start := make([]byte, 4)
		// A pipe cannot be read at an offset, and is treated as any stream.
		if _, err := file.ReadAt(start, 0); err == nil && isZip(start) {
			info, err := file.Stat()
			if err != nil {
				return err
			}
			w.meter.packed = info.Size()
			return w.zip(ctx, f, file, info.Size())
		}
	}
	return w.stream(ctx, f, w.meter.countPacked(in))
}

// stream tells formats by their content, since names may be missing or wrong.
func (w *Walker) stream(ctx context.Context, f File, raw io.Reader) error {
	if f.depth > maxDepth {
		return errDepth
	}
	in := bufio.NewReader(raw)
	start, err := in.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	var unpacked io.Reader
	switch {
	case isZip(start):
		return w.heldZip(ctx, f, in)
	case len(start) == 512 && ascii.HasPrefix(start[tarMagic:], "ustar\x00", "ustar  \x00"):
		return w.tar(ctx, f, in)
	case ascii.HasPrefix(start, "\x1f\x8b"):
		unpacked, err = gzip.NewReader(in)
	case ascii.HasPrefix(start, "\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"):
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow)); err == nil {
			defer decoder.Close()
		}
		unpacked = decoder
	case ascii.HasPrefix(start, "\xfd7zXZ\x00"):
		unpacked, err = xz.NewReader(in, maxWindow)
	case ascii.HasPrefix(start, "BZh") && ascii.HasPrefix(start[min(4, len(start)):], "1AY&SY"):
		unpacked, err = bzip2.NewReader(in), nil
	default:
		return w.visit(f, in)
	}
	if err != nil {
		return err
	}
	f.depth++
	return w.stream(ctx, f, w.meter.countUnpacked(unpacked))
}

func (w *Walker) tar(ctx context.Context, f File, in io.Reader) error {
	f.depth++
	archive := tar.NewReader(in)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// The checksum of a compressed archive comes after its last member.
			_, err = io.Copy(io.Discard, in)
			return err
		}
		if err != nil {
			return err
		}
		if header.Size > maxUnpacked {
			return errSize
		}
		err = w.member(ctx, f.member(header.Name), func(f File) error { return w.stream(ctx, f, archive) })
		if err != nil {
			return err
		}
	}
}

func (w *Walker) heldZip(ctx context.Context, f File, in io.Reader) error {
	room := maxHeldZip - w.meter.held
	data, err := io.ReadAll(io.LimitReader(in, room+1))
	size := int64(len(data))
	if err != nil {
		return err
	}
	if size > room {
		return errHeldZip
	}
	w.meter.held += size
	defer func() { w.meter.held -= size }()
	return w.zip(ctx, f, bytes.NewReader(data), size)
}

func (w *Walker) zip(ctx context.Context, f File, in io.ReaderAt, size int64) error {
	f.depth++
	archive, err := zip.NewReader(in, size)
	if err != nil {
		return fmt.Errorf("damaged or cut off: %w", err)
	}
	var declared int64
	for _, file := range archive.File {
		declared += int64(min(file.UncompressedSize64, maxUnpacked+1))
	}
	if err := w.meter.allows(declared); err != nil {
		return err
	}
	for _, file := range archive.File {
		err := w.member(ctx, f.member(file.Name), func(f File) error {
			if file.Flags&1 != 0 {
				return errors.New("protected by a password")
			}
			if !file.Mode().IsRegular() {
				return nil
			}
			member, err := file.Open()
			if err != nil {
				return err
			}
			defer member.Close()
			return w.stream(ctx, f, w.meter.countUnpacked(member))
		})
		if err != nil {
			return err
		}
	}
	return nil
}
