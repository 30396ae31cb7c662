package report

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
)

// maxShards is above what any CI system runs, and bounds the list of missing ones.
const maxShards = 10_000

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// savedRun is a run and the file that it came from.
type savedRun struct {
	Run
	path string
}

// Merge joins the runs saved at paths: each a run's JSON, a folder that SaveRun wrote, or a folder
// above such folders. A shard that is given twice is an error; one that is absent is listed in the result.
func Merge(paths ...string) (Run, error) {
	var runs []savedRun
	for _, path := range paths {
		files, err := findRunFiles(path)
		if err != nil {
			return Run{}, err
		}
		for _, file := range files {
			run, err := loadRun(file)
			if err != nil {
				return Run{}, fmt.Errorf("%s: %w", file, err)
			}
			runs = append(runs, savedRun{run, file})
		}
	}
	slices.SortStableFunc(runs, func(a, b savedRun) int { return a.Shard.Index - b.Shard.Index })
	merged := Run{Schema: RunSchema}
	for i, run := range runs {
		for _, other := range runs[:i] {
			if err := clash(other, run); err != nil {
				return Run{}, err
			}
		}
		merged.Results = append(merged.Results, run.Results...)
		merged.MissingShards = append(merged.MissingShards, run.MissingShards...)
	}
	merged.MissingShards = append(merged.MissingShards, missingShards(runs)...)
	return merged, nil
}

func findRunFiles(root string) ([]string, error) {
	info, err := os.Stat(root)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return []string{root}, nil
	}
	var files []string
	err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		file := filepath.Join(root, path, runFile)
		if _, err := os.Stat(file); err != nil {
			return nil
		}
		files = append(files, file)
		return fs.SkipDir
	})
	if err == nil && files == nil {
		err = fmt.Errorf("%s holds no %s: give the folder of `falter run --report-dir`", root, runFile)
	}
	return files, err
}

func loadRun(path string) (Run, error) {
	file, err := os.Open(path)
	if err != nil {
		return Run{}, err
	}
	defer file.Close()
	var run Run
	err = json.NewDecoder(file).Decode(&run)
	switch shard := run.Shard; {
	case run.Schema > RunSchema:
		return run, fmt.Errorf("it has schema %d, and this falter reads up to %d: upgrade falter", run.Schema, RunSchema)
	case err != nil:
		return run, fmt.Errorf("not the JSON of `falter run`, or cut short: %w", err)
	case run.Schema < 1 || run.Results == nil:
		return run, fmt.Errorf("not the JSON of `falter run`: it lacks %q or %q", "schema", "results")
	case shard != Shard{} && (shard.Index < 1 || shard.Index > shard.Count || shard.Count > maxShards):
		return run, fmt.Errorf("there is no shard %s", shard)
	}
	return run, nil
}

// backend tells the suites of a CI matrix apart, each of which has shards of its own.
// It is empty for a shard that got no scenario, which fits any suite.
func (r Run) backend() string {
	if len(r.Results) == 0 {
		return ""
	}
	return r.Results[0].Backend
}

// clash says why two runs cannot be merged.
func clash(a, b savedRun) error {
	sameSuite := a.Shard != Shard{} && b.Shard != Shard{} && a.backend() == b.backend() && a.backend() != ""
	switch {
	case sameSuite && a.Shard == b.Shard:
		return fmt.Errorf("shard %s is given twice: %s and %s", a.Shard, a.path, b.path)
	case sameSuite && a.Shard.Count != b.Shard.Count:
		return fmt.Errorf("shards %s (%s) and %s (%s) are of different runs", a.Shard, a.path, b.Shard, b.path)
	case len(a.Results) > 0 && reflect.DeepEqual(a.Results, b.Results):
		return fmt.Errorf("one run is given twice: %s and %s", a.path, b.path)
	}
	return nil
}

func missingShards(runs []savedRun) []string {
	present, counts := map[string]map[Shard]bool{}, map[string]int{}
	for _, run := range runs {
		if backend := run.backend(); run.Shard != (Shard{}) {
			if present[backend] == nil {
				present[backend] = map[Shard]bool{}
			}
			present[backend][run.Shard], counts[backend] = true, run.Shard.Count
		}
	}
	if len(counts) > 1 {
		delete(counts, "")
	}
	var missing []string
	for _, backend := range slices.Sorted(maps.Keys(counts)) {
		for i := range counts[backend] {
			switch shard := (Shard{i + 1, counts[backend]}); {
			case present[backend][shard] || present[""][shard]:
			case len(counts) > 1:
				missing = append(missing, onNode(shard.String(), backend))
			default:
				missing = append(missing, shard.String())
			}
		}
	}
	return missing
}
