// Package registry keeps the list of this user's labs, one folder each.
//
// The process that uses a lab holds a lock on its folder, and the kernel lets go of that however
// the process ends. A lab that is neither locked nor kept has been abandoned.
package registry

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"golang.org/x/sys/unix"

	"github.com/falterlab/falter/internal/spelling"
)

// DirVariable moves the registry, for labs that others are not to see.
const DirVariable = "FALTER_STATE_DIR"

const (
	recordFile = "lab.json"
	keptFile   = "kept"
)

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$`)

// ErrInUse is returned for a lab that a live process holds.
var ErrInUse = errors.New("is in use by another falter process")

// Entry is one lab's folder.
type Entry struct {
	Name, Dir string
	lock      *os.File
}

func root() (string, error) {
	if dir := os.Getenv(DirVariable); dir != "" {
		return filepath.Abs(dir)
	}
	if os.Geteuid() == 0 {
		return "/run/falter/labs", nil
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "falter", "labs"), err
}

// Create adds a lab, and holds it.
func Create(name string) (*Entry, error) {
	if !validName.MatchString(name) {
		return nil, fmt.Errorf("lab name %q: use letters, digits, dots and dashes", name)
	}
	dir, err := root()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	// Without this, a sweep could take the new folder before it is locked.
	all, err := lockDir(dir, unix.LOCK_EX)
	if err != nil {
		return nil, err
	}
	defer all.Close()
	entry := &Entry{Name: name, Dir: filepath.Join(dir, name)}
	if err := os.Mkdir(entry.Dir, 0o700); errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("a lab is already named %s: choose another --name, or run `falter down %[1]s`", name)
	} else if err != nil {
		return nil, err
	}
	entry.lock, err = lockDir(entry.Dir, unix.LOCK_EX)
	return entry, err
}

// List returns every lab, and holds none.
func List() ([]*Entry, error) {
	dir, err := root()
	if err != nil {
		return nil, err
	}
	folders, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var entries []*Entry
	for _, folder := range folders {
		entry := &Entry{Name: folder.Name(), Dir: filepath.Join(dir, folder.Name())}
		if folder.IsDir() && entry.isLab() {
			entries = append(entries, entry)
		}
	}
	return entries, err
}

// isLab keeps a registry that was pointed at a folder of the user's from removing what is in it.
func (e *Entry) isLab() bool {
	files, err := os.ReadDir(e.Dir)
	return err == nil && len(files) == 0 || e.has(recordFile) || e.has(recordFile+".new")
}

func (e *Entry) has(file string) bool {
	_, err := os.Stat(filepath.Join(e.Dir, file))
	return err == nil
}

// Find returns a lab by name, and does not hold it.
func Find(name string) (*Entry, error) {
	entries, err := List()
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if entry.Name == name {
			return entry, nil
		}
		names = append(names, entry.Name)
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("unknown lab %q: this user has none; `falter up healthy` builds one", name)
	}
	return nil, spelling.Unknown("lab", name, names)
}

// Hold locks a lab, unless this entry has it already. For one that is gone it returns fs.ErrNotExist.
func (e *Entry) Hold() error {
	if e.lock != nil {
		return nil
	}
	all, err := lockDir(filepath.Dir(e.Dir), unix.LOCK_EX)
	if err != nil {
		return err
	}
	defer all.Close()
	if e.lock, err = lockDir(e.Dir, unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		return fmt.Errorf("lab %s %w", e.Name, ErrInUse)
	}
	return err
}

// Release lets go of a lab.
func (e *Entry) Release() {
	if e.lock != nil {
		e.lock.Close()
		e.lock = nil
	}
}

// Keep marks a lab as meant to outlive its process.
func (e *Entry) Keep() error { return os.WriteFile(filepath.Join(e.Dir, keptFile), nil, 0o600) }

// Kept reports whether Keep was called.
func (e *Entry) Kept() bool { return e.has(keptFile) }

// Save replaces the lab's record, all at once.
func (e *Entry) Save(record any) error {
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	path := filepath.Join(e.Dir, recordFile)
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// Load reads the lab's record. A lab that has none has no machines either.
func (e *Entry) Load(record any) error {
	data, err := os.ReadFile(filepath.Join(e.Dir, recordFile))
	if err != nil {
		return err
	}
	return json.Unmarshal(data, record)
}

// Remove deletes a lab that it holds. The record goes last, so that a sweep finds what is left.
func (e *Entry) Remove() error {
	defer e.Release()
	files, _ := os.ReadDir(e.Dir) // the last RemoveAll reports a folder that cannot be read
	for _, file := range files {
		if file.Name() != recordFile {
			if err := os.RemoveAll(filepath.Join(e.Dir, file.Name())); err != nil {
				return err
			}
		}
	}
	return os.RemoveAll(e.Dir)
}

func lockDir(dir string, how int) (*os.File, error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), how); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
