package evidence

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
)

// FileVersion is the version of the bundle files that this release writes. It reads every
// version up to this one. New fields keep the version; a change of meaning raises it.
const FileVersion = 1

// FileMarker is the first key of a bundle's JSON, by which a bundle is told from a log.
const FileMarker = "falterBundle"

// FileHeadSize is how much of a file's start IsFile wants to see.
const FileHeadSize = 4096

const (
	archiveName  = "falter-bundle.tar"
	documentName = "falter-bundle.json"
	// maxDocumentSize is far above the evidence of a large cluster, and stops a decompression bomb.
	maxDocumentSize = 256 << 20
)

var errTooLarge = fmt.Errorf("a bundle holds at most %d MiB of evidence", maxDocumentSize>>20)

// document is the one file in a bundle's archive.
type document[E any] struct {
	Version   int    `json:"falterBundle"`
	WrittenBy string `json:"writtenBy"`
	Evidence  E      `json:"evidence"`
}

// WriteFile writes b as a bundle file: a tar.gz of one JSON document, indented so that the
// sender can read what it holds. It does not redact; collect.Gather has.
func (b *Bundle) WriteFile(w io.Writer, writtenBy string) error {
	content, err := json.MarshalIndent(document[*Bundle]{FileVersion, writtenBy, b}, "", " ")
	if err != nil {
		return err
	}
	if len(content) > maxDocumentSize {
		return errTooLarge
	}
	compressed := gzip.NewWriter(w)
	compressed.Name = archiveName
	archive := tar.NewWriter(compressed)
	if err := archive.WriteHeader(&tar.Header{Name: documentName, Mode: 0o600, Size: int64(len(content)), ModTime: b.CollectedAt}); err != nil {
		return err
	}
	if _, err := archive.Write(content); err != nil {
		return err
	}
	return errors.Join(archive.Close(), compressed.Close())
}

// IsFile reports whether head is the start of a bundle file, whole or damaged.
// A bundle that was decompressed or unpacked on its way counts too.
func IsFile(head []byte) bool {
	if compressed, err := gzip.NewReader(bytes.NewReader(head)); err == nil && compressed.Name == archiveName {
		return true
	}
	content, _, err := unwrap(bytes.NewReader(head))
	if err != nil {
		return false
	}
	decoder := json.NewDecoder(io.LimitReader(content, FileHeadSize))
	first, _ := decoder.Token()
	second, _ := decoder.Token()
	return first == json.Delim('{') && second == FileMarker
}

// ReadFile reads a bundle file.
func ReadFile(r io.Reader) (*Bundle, error) {
	content, err := readDocument(r)
	if errors.Is(err, errTooLarge) {
		return nil, err
	}
	var doc document[json.RawMessage]
	if err == nil {
		err = json.Unmarshal(content, &doc)
	}
	if err != nil {
		return nil, damaged(err)
	}
	if doc.Version > FileVersion {
		return nil, fmt.Errorf("the bundle has version %d (written by %s), and this falter reads up to version %d: upgrade falter",
			doc.Version, doc.WrittenBy, FileVersion)
	}
	var bundle Bundle
	if err := json.Unmarshal(doc.Evidence, &bundle); err != nil {
		return nil, damaged(err)
	}
	if doc.Version < 1 || bundle.CollectedAt.IsZero() {
		return nil, damaged(errors.New("it has no version or no time of collection"))
	}
	return &bundle, nil
}

func damaged(err error) error {
	return fmt.Errorf("the bundle is damaged or cut short (%w): have it sent again, as a binary file", err)
}

func readDocument(r io.Reader) ([]byte, error) {
	content, stream, err := unwrap(r)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(content, maxDocumentSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxDocumentSize {
		return nil, errTooLarge
	}
	// gzip checks its sum only at the end of the stream.
	_, err = io.Copy(io.Discard, io.LimitReader(stream, maxDocumentSize))
	return data, err
}

// unwrap takes off gzip and tar, where they are, and gives the document and the stream around it.
func unwrap(r io.Reader) (content, stream io.Reader, err error) {
	in := bufio.NewReader(r)
	if magic, _ := in.Peek(2); string(magic) == "\x1f\x8b" {
		plain, err := gzip.NewReader(in)
		if err != nil {
			return nil, nil, err
		}
		in = bufio.NewReader(plain)
	}
	const tarMagicAt = 257
	if block, _ := in.Peek(tarMagicAt + len("ustar")); !bytes.HasSuffix(block, []byte("ustar")) {
		return in, in, nil
	}
	archive := tar.NewReader(in)
	header, err := archive.Next()
	switch {
	case err != nil:
		return nil, nil, err
	case path.Base(header.Name) != documentName:
		return nil, nil, errors.New("the archive does not start with " + documentName)
	case header.Size > maxDocumentSize:
		return nil, nil, errTooLarge
	}
	return archive, in, nil
}
