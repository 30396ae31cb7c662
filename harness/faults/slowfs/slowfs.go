// Package slowfs is a FUSE file system that shows another folder and delays each sync.
// It runs inside a node.
package slowfs

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
)

// Serve shows source at target until it is unmounted, and calls mounted once it does.
// The delay is read from delayFile at each sync, so it can change while files are open.
// While a file named "shared" lies beside it, syncs queue for one another.
func Serve(source, target, delayFile string, mounted func()) error {
	root, err := fs.NewLoopbackRoot(source)
	if err != nil {
		return err
	}
	files := slowSync{RawFileSystem: fs.NewNodeFS(root, &fs.Options{}), delayFile: delayFile, queue: &sync.Mutex{}}
	server, err := fuse.NewServer(files, target, &fuse.MountOptions{DirectMountStrict: true, AllowOther: true, FsName: "volume", Name: "volume"})
	if err != nil {
		return fmt.Errorf("mount FUSE on %s (does the host have the fuse module?): %w", target, err)
	}
	go server.Serve()
	if err := server.WaitMount(); err != nil {
		return err
	}
	mounted()
	server.Wait()
	return nil
}

type slowSync struct {
	fuse.RawFileSystem
	delayFile string
	queue     *sync.Mutex
}

func (s slowSync) Fsync(cancel <-chan struct{}, in *fuse.FsyncIn) fuse.Status {
	text, _ := os.ReadFile(s.delayFile)
	delay, _ := time.ParseDuration(strings.TrimSpace(string(text)))
	if _, err := os.Stat(filepath.Join(filepath.Dir(s.delayFile), "shared")); err == nil {
		s.queue.Lock()
		defer s.queue.Unlock()
	}
	time.Sleep(delay)
	return s.RawFileSystem.Fsync(cancel, in)
}
