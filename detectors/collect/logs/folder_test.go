//go:build unix

package logs_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/falterlab/falter/detectors/evidence"
)

func TestOddFolder(t *testing.T) {
	files{"d/a.log": "NOSPACE", "d/core": binary, "d/cut.gz": gzipped(strings.Join(cleanLines, "\n"))[:99], "elsewhere": "x509"}.enter(t)
	must(t, syscall.Mkfifo("d/fifo", 0o600))
	for link, target := range map[string]string{"again.log": "a.log", "loop": "loop", "up": "..", "z.log": "../elsewhere", "zero": "/dev/zero"} {
		must(t, os.Symlink(target, "d/"+link))
	}
	bundle, err := gather(t, "", "d/")
	must(t, err)
	if len(bundle.Logs) != 2 || bundle.Logs[0].Source != "d/a.log" || bundle.Logs[1].Source != "d/z.log" {
		t.Errorf("got %+v", bundle.Logs)
	}
	want := []evidence.Skip{
		{Source: "d/cut.gz", Reason: "cut off before its end; copy it again"},
		{Source: "d/fifo", Reason: "not a regular file"},
		{Source: "d/loop", Reason: "too many levels of symbolic links"},
		{Source: "d/up", Reason: "a link to a folder is not followed"},
		{Source: "d/zero", Reason: "not a regular file"},
		{Source: "d/", Reason: "binary files passed over: 1"},
	}
	if diff := cmp.Diff(want, bundle.Skipped); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
