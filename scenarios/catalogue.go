package scenarios

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/falterlab/falter/internal/spelling"
)

//go:generate go run ./internal/gendocs/write

//go:embed *.yaml replays
var catalogue embed.FS

// Names lists the catalogue's scenarios. Each one's file is named after it.
func Names() []string {
	names, _ := fs.Glob(catalogue, "*.yaml") // the pattern is well formed
	for i, file := range names {
		names[i] = strings.TrimSuffix(file, ".yaml")
	}
	slices.Sort(names)
	return names
}

// Named returns a scenario of the catalogue.
func Named(name string) (*Scenario, error) {
	file, err := catalogue.Open(name + ".yaml")
	if err != nil {
		return nil, fmt.Errorf("%w (`falter list` shows the catalogue)", spelling.Unknown("scenario", name, Names()))
	}
	defer file.Close()
	return Read(file, name+".yaml", catalogue)
}

// Select returns the scenarios that words stand for, each once. A word is a name in the catalogue,
// a file, a folder of files, or a glob of names or files. No word means the whole catalogue.
func Select(words ...string) ([]*Scenario, error) {
	if len(words) == 0 {
		words = []string{"*"}
	}
	var selected []*Scenario
	for _, word := range words {
		found, err := expand(word)
		if err != nil {
			return nil, err
		}
		for _, s := range found {
			i := slices.IndexFunc(selected, func(other *Scenario) bool { return other.Name == s.Name })
			if i < 0 {
				selected = append(selected, s)
			} else if filepath.Clean(selected[i].Path) != filepath.Clean(s.Path) {
				const builtIn = "the catalogue"
				return nil, fmt.Errorf("two scenarios are named %s: in %s and in %s", s.Name, cmp.Or(selected[i].Path, builtIn), cmp.Or(s.Path, builtIn))
			}
		}
	}
	return selected, nil
}

func expand(word string) ([]*Scenario, error) {
	names := slices.DeleteFunc(Names(), func(name string) bool {
		matches, _ := path.Match(word, name) // a word that is no glob may still be a file
		return !matches
	})
	if len(names) > 0 {
		return loadAll(names, Named)
	}
	info, err := os.Stat(word)
	switch {
	case err == nil && info.IsDir():
		return loadFolder(word)
	case err == nil:
		return loadAll([]string{word}, Load)
	case strings.ContainsAny(word, "*?["):
		if files, _ := filepath.Glob(word); len(files) > 0 {
			return loadAll(files, Load)
		}
		return nil, fmt.Errorf("no scenario and no file matches %q", word)
	case strings.ContainsAny(word, "./"):
		return nil, fmt.Errorf("%s: %w", word, errors.Unwrap(err))
	}
	return loadAll([]string{word}, Named)
}

func loadFolder(dir string) ([]*Scenario, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, entry := range entries {
		name := entry.Name()
		if extension := strings.ToLower(filepath.Ext(name)); (extension == ".yaml" || extension == ".yml") && name[0] != '.' {
			files = append(files, filepath.Join(dir, name))
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s holds no .yaml file", dir)
	}
	return loadAll(files, Load)
}

// loadAll reports every bad file, not only the first.
func loadAll(names []string, load func(string) (*Scenario, error)) ([]*Scenario, error) {
	loaded, problems := make([]*Scenario, len(names)), make([]error, len(names))
	for i, name := range names {
		loaded[i], problems[i] = load(name)
	}
	return loaded, errors.Join(problems...)
}
