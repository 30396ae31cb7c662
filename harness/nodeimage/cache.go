package nodeimage

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"
)

// Layer is one uncompressed tar file in the cache.
type Layer struct {
	// Key names the layer by its inputs.
	Key  string
	Path string
}

func (c Cache) layer(key string) Layer {
	return Layer{Key: key, Path: filepath.Join(c.Dir, "layers", key+".tar")}
}

// whole reports whether the layer still has the size that it was built with.
func (l Layer) whole() bool {
	info, err := os.Stat(l.Path)
	if err != nil {
		return false
	}
	size, err := os.ReadFile(l.sizePath())
	return err == nil && string(size) == strconv.FormatInt(info.Size(), 10)
}

func (l Layer) sizePath() string { return l.Path + ".size" }

// ensureLayer has build write the layer to the path it is given, unless the cache holds it.
func (c Cache) ensureLayer(ctx context.Context, key string, build func(draft string) error) (Layer, error) {
	layer := c.layer(key)
	return layer, c.publish(ctx, layer.Path, func(draft string) error {
		if err := build(draft); err != nil {
			return err
		}
		info, err := os.Stat(draft)
		if err != nil {
			return err
		}
		return os.WriteFile(layer.sizePath(), []byte(strconv.FormatInt(info.Size(), 10)), 0o600)
	}, layer.whole)
}

// Unpacked returns a folder that holds the layer's files, made by unpack when first asked for.
func (l Layer) Unpacked(ctx context.Context, unpack func(dir string) error) (string, error) {
	dir := l.Path + ".d"
	return dir, Cache{}.publish(ctx, dir, unpack, func() bool {
		entries, err := os.ReadDir(dir)
		return err == nil && len(entries) > 0
	})
}

// publish has build make a draft, and then moves it to path in one step, so that an interrupted
// build leaves nothing that could be taken for a result. One process builds; the others wait.
// It does nothing when done, which may be nil, says so.
func (c Cache) publish(ctx context.Context, path string, build func(draft string) error, done func() bool) error {
	if done != nil && done() {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	lock := flock.New(path + ".lock")
	defer lock.Close()
	if locked, _ := lock.TryLock(); !locked {
		c.say("waiting for another falter to finish %s", filepath.Base(path))
		if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
			return fmt.Errorf("lock %s: %w", lock.Path(), err)
		}
	}
	if done != nil && done() {
		return nil
	}
	work := path + ".partial"
	if err := os.RemoveAll(work); err != nil {
		return err
	}
	if err := os.Mkdir(work, 0o700); err != nil {
		return err
	}
	defer os.RemoveAll(work)
	draft := filepath.Join(work, filepath.Base(path))
	if err := build(draft); err != nil {
		return errors.Join(err, ctx.Err())
	}
	return os.Rename(draft, path)
}

func writeFile(path string, fill func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 1<<20)
	return errors.Join(fill(buffered), buffered.Flush(), file.Sync(), file.Close())
}

func hashOf(inputs ...string) string {
	hash := sha256.New()
	for _, input := range inputs {
		fmt.Fprintf(hash, "%d:%s", len(input), input)
	}
	return hex.EncodeToString(hash.Sum(nil))[:16]
}

// StatePath is where SaveState keeps something that labs have made from an image.
func (c Cache) StatePath(name string) string { return filepath.Join(c.Dir, "states", name+".json") }

// SaveState replaces such a state, all at once and for its owner only.
func (c Cache) SaveState(ctx context.Context, name string, state any) error {
	return c.publishJSON(ctx, c.StatePath(name), state)
}

func (c Cache) publishJSON(ctx context.Context, path string, value any) error {
	return c.publish(ctx, path, func(draft string) error {
		return writeFile(draft, func(w io.Writer) error { return json.NewEncoder(w).Encode(value) })
	}, nil)
}
