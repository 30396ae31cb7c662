// Package nodeimage builds and caches the one image that every backend's nodes boot.
//
// An image is three tar layers, each cached under a hash of its inputs: a Debian system, the
// Kubernetes and etcd programs, and falter's own configuration.
package nodeimage

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

// DefaultName is the image that labs use unless told otherwise.
const DefaultName = "default"

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

// ErrNotBuilt is returned for an image that the cache does not hold.
var ErrNotBuilt = errors.New("is not built")

// Image is a node image in the cache.
type Image struct {
	Name string
	// Kubernetes is the version of the programs, such as v1.34.3.
	Kubernetes string
	// Layers are in the order in which they are laid down.
	Layers []Layer
}

// ID is the same for two images when their contents are.
func (i Image) ID() string {
	var keys []string
	for _, layer := range i.Layers {
		keys = append(keys, layer.Key)
	}
	return hashOf(keys...)
}

// record is what the cache keeps under an image's name. The other two layers follow from
// falter's own version, so an upgrade of falter renews them by itself.
type record struct {
	Kubernetes string `json:"kubernetes"`
	Programs   string `json:"programs"`
}

// Cache is the folder that holds images.
type Cache struct {
	Dir string
	// Progress gets a line for each slow step.
	Progress io.Writer
}

// UserCache returns the current user's cache; FALTER_CACHE_DIR moves it.
func UserCache(progress io.Writer) (Cache, error) {
	if dir := os.Getenv("FALTER_CACHE_DIR"); dir != "" {
		dir, err := filepath.Abs(dir)
		return Cache{Dir: dir, Progress: progress}, err
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return Cache{}, fmt.Errorf("no folder for the node image (set FALTER_CACHE_DIR): %w", err)
	}
	return Cache{Dir: filepath.Join(dir, "falter"), Progress: progress}, nil
}

// Find loads an image from the user's cache. An empty name is DefaultName.
func Find(ctx context.Context, name string, progress io.Writer) (Image, error) {
	cache, err := UserCache(progress)
	if err != nil {
		return Image{}, err
	}
	return cache.Load(ctx, cmp.Or(name, DefaultName))
}

// Build makes the layers that the cache lacks, and records the image under name.
func (c Cache) Build(ctx context.Context, name string, programs Programs) (Image, error) {
	if !validName.MatchString(name) {
		return Image{}, fmt.Errorf("image name %q: use letters, digits, dots and dashes", name)
	}
	layer, version, err := c.programsLayer(ctx, programs)
	if err != nil {
		return Image{}, err
	}
	image, err := c.complete(ctx, name, version, layer)
	if err != nil {
		return Image{}, err
	}
	return image, c.publishJSON(ctx, c.recordPath(name), record{Kubernetes: version, Programs: layer.Key})
}

// Load returns the image that Build recorded under name.
func (c Cache) Load(ctx context.Context, name string) (Image, error) {
	notBuilt := fmt.Errorf("node image %q %w: run `falter image build` (in a checkout, `make setup`)", name, ErrNotBuilt)
	if !validName.MatchString(name) {
		return Image{}, notBuilt
	}
	data, err := os.ReadFile(c.recordPath(name))
	if errors.Is(err, fs.ErrNotExist) {
		return Image{}, notBuilt
	} else if err != nil {
		return Image{}, err
	}
	var saved record
	if json.Unmarshal(data, &saved) != nil || !c.layer(saved.Programs).whole() {
		return Image{}, fmt.Errorf("the cache in %s is damaged, so %w", c.Dir, notBuilt)
	}
	return c.complete(ctx, name, saved.Kubernetes, c.layer(saved.Programs))
}

func (c Cache) complete(ctx context.Context, name, version string, programs Layer) (Image, error) {
	system, err := c.systemLayer(ctx)
	if err != nil {
		return Image{}, err
	}
	setup, err := c.setupLayer(ctx, system, version)
	if err != nil {
		return Image{}, err
	}
	return Image{Name: name, Kubernetes: version, Layers: []Layer{system, programs, setup}}, nil
}

func (c Cache) recordPath(name string) string { return filepath.Join(c.Dir, "images", name+".json") }

func (c Cache) say(format string, args ...any) {
	if c.Progress != nil {
		fmt.Fprintf(c.Progress, format+"\n", args...)
	}
}
