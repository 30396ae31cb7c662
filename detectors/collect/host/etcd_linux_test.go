package host_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
	. "github.com/onsi/gomega"

	"github.com/falterlab/falter/detectors"
	"github.com/falterlab/falter/detectors/evidence"
)

// slowNode is a file or folder that runs beforeSync ahead of each sync.
type slowNode struct {
	*fs.LoopbackNode
	beforeSync func()
}

func (n *slowNode) WrapChild(_ context.Context, child fs.InodeEmbedder) fs.InodeEmbedder {
	return &slowNode{child.(*fs.LoopbackNode), n.beforeSync}
}

func (n *slowNode) Fsync(context.Context, fs.FileHandle, uint32) syscall.Errno {
	n.beforeSync()
	return 0
}

// etcdDisk returns a data folder, and the folder that holds its log's files.
func etcdDisk(t *testing.T, beforeSync func()) (data, storedLog string) {
	t.Helper()
	backing, data := t.TempDir(), t.TempDir()
	storedLog = filepath.Join(backing, "member", "wal")
	NewWithT(t).Expect(os.MkdirAll(storedLog, 0o700)).To(Succeed())
	root := &slowNode{&fs.LoopbackNode{RootData: &fs.LoopbackRoot{Path: backing}}, beforeSync}
	server, err := fs.Mount(data, root, &fs.Options{MountOptions: fuse.MountOptions{DirectMountStrict: true}})
	if err != nil {
		t.Skip("needs root and FUSE: ", err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(data, syscall.MNT_DETACH); server.Wait() })
	return data, storedLog
}

// These tests run one at a time: a machine keeps a copy of every mount that was there when it started.
func TestSlowDiskIsMeasuredWhereEtcdWrites(t *testing.T) {
	for name, layout := range map[string]func(m *machine, data string){
		"flags": func(m *machine, data string) { m.start("etcd", "", "--name", "a", "--data-dir", data) },
		"own log folder": func(m *machine, data string) {
			m.start("etcd", "", "--data-dir=/run", "--wal-dir="+data+"/member/wal")
		},
		"configuration file": func(m *machine, data string) {
			m.sh(`printf '# data-dir: /run\nname: a\ndata-dir: "%s"\n' ` + data + " >/run/etcd.yaml")
			m.start("etcd", "", "--config-file=/run/etcd.yaml")
		},
		"environment": func(m *machine, data string) {
			m.t.Setenv("ETCD_DATA_DIR", data)
			m.start("etcd", "")
		},
		"stopped static pod": func(m *machine, data string) {
			m.sh(`mount -t tmpfs tmpfs /run; mkdir /run/up /run/work; mount -t overlay -o lowerdir=/etc,upperdir=/run/up,workdir=/run/work overlay /etc
mkdir -p /etc/kubernetes/manifests; printf '    - etcd\n    - --data-dir=%s\n' ` + data + " >/etc/kubernetes/manifests/etcd.yaml")
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			data, storedLog := etcdDisk(t, func() { time.Sleep(100 * time.Millisecond) })
			cp := newMachine(t, "cp1")
			layout(cp, data)

			bundle := gather(t, cp)
			g.Expect(evidence.HostEtcdSync.Get(bundle.Hosts[0]).Folder).To(Equal(data + "/member/wal"))
			g.Expect(evidence.HostEtcdSync.Get(bundle.Hosts[0]).Synced).To(HaveEach(BeNumerically(">=", 100*time.Millisecond)))
			g.Expect(detectors.Diagnose(bundle).Findings).To(ConsistOf(HaveField("Cause", detectors.EtcdSlowDisk)))
			g.Expect(os.ReadDir(storedLog)).To(BeEmpty())
		})
	}
}

func TestASyncThatNeverReturnsIsEvidenceAndLeavesNoFile(t *testing.T) {
	g := NewWithT(t)
	release := make(chan struct{})
	data, storedLog := etcdDisk(t, func() { <-release })
	cp := newMachine(t, "cp1")
	cp.start("etcd", "", "--data-dir="+data)
	t.Cleanup(func() { close(release) })

	g.Expect(diagnose(t, cp).Findings).To(ConsistOf(HaveField("Summary", ContainSubstring("takes more than"))))
	g.Expect(os.ReadDir(storedLog)).To(BeEmpty())
}

func TestOneSlowSyncIsNotASlowDisk(t *testing.T) {
	var syncs atomic.Int32
	data, _ := etcdDisk(t, func() {
		if syncs.Add(1) == 1 {
			time.Sleep(700 * time.Millisecond)
		}
	})
	cp := newMachine(t, "cp1")
	cp.start("etcd", "", "--data-dir="+data)

	NewWithT(t).Expect(diagnose(t, cp).Findings).To(BeEmpty())
	NewWithT(t).Expect(syncs.Load()).To(BeNumerically(">", 1))
}

func TestSecretsStayOutOfTheEvidence(t *testing.T) {
	g := NewWithT(t)
	cp := newMachine(t, "cp1")
	t.Setenv("ETCD_ROOT_PASSWORD", "hunter2")
	cp.start("etcd", "", "--data-dir=/run", "--initial-cluster-token=hunter2")
	cp.start("k3s", "", "agent", "--token", "hunter2", "-t", "hunter2", "--datastore-endpoint=postgres://u:hunter2@db/k", "--node-ip=10.9.0.2")

	bundle := gather(t, cp)
	g.Expect(evidence.HostPrograms.Get(bundle.Hosts[0])).To(ContainElement(And(
		HaveField("Name", "k3s-agent"), HaveField("Flags", HaveKeyWithValue("node-ip", "10.9.0.2")))))
	g.Expect(json.Marshal(bundle)).NotTo(ContainSubstring("hunter2"))
}
