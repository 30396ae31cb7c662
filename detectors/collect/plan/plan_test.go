package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/falterlab/falter/detectors/evidence"
)

func saved(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestInventoriesOfEachKindGiveTheSameMachines(t *testing.T) {
	const want = "[{ops@10.0.0.1  [controlplane etcd]} {ops@w01  [worker]} {ops@w02  [worker]}]"
	for name, text := range map[string]string{
		"RKE":  "cluster_name: shop\nnodes:\n  # servers\n  - {address: 10.0.0.1, user: ops, port: 22, role: [controlplane, etcd]}\n  - {address: w01, user: ops, role: [worker]}\n  - {address: w02, user: ops, port: \"22\", roles: [worker]}\n",
		"INI":  "; shop\n[all]\ncp ansible_host=10.0.0.1 # the first\nbastion\n[all:vars]\nansible_user = 'ops'\n[kube_control_plane]\ncp\n[etcd:children]\nkube_control_plane\n[kube_node]\nw[01:02]\n",
		"YAML": "all:\n  vars: {ansible_user: ops}\n  children:\n    servers:\n      hosts:\n        cp: {ansible_host: 10.0.0.1}\n    agents:\n      hosts:\n        w01:\n        w02:\n",
	} {
		for _, text := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
			if machines, err := LoadInventory(saved(t, text)); fmt.Sprint(machines) != want {
				t.Errorf("%s: got %v, %v", name, machines, err)
			}
		}
	}
}

func TestBadInventoriesSayWhy(t *testing.T) {
	for text, want := range map[string]string{
		"[web]\nw1\n": "gives no machine a role",
		"nodes:\n  - {address: a, role: [controlpane]}\n": `"controlplane"`,
		"[workers]\nw1 ansible_host=\"{{ ip }}\"\n":       "template",
		"[workers]\nw[a:c]\n":                             "range of numbers",
	} {
		if _, err := LoadInventory(saved(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestAProfileFileAddsToItsBase(t *testing.T) {
	for _, name := range Profiles() {
		base, err := LoadProfile(name)
		if err != nil {
			t.Fatal(err)
		}
		own, err := LoadProfile(saved(t, "base: "+name+"\nsyncMillis: 5\nminimum: {worker: {cpus: 8}}\nports: [{port: 9500, to: [worker]}]\n"))
		worker := own.Minimum[evidence.WorkerRole]
		if err != nil || len(own.Ports) != len(base.Ports)+1 || own.SyncMillis != 5 || worker.CPUs != 8 || worker.MemoryMiB != base.Minimum[evidence.WorkerRole].MemoryMiB {
			t.Errorf("%s: got %+v, %v", name, own, err)
		}
	}
	if _, err := LoadProfile(saved(t, "base: k3s\nprots: []\n")); err == nil || !strings.Contains(err.Error(), "prots") {
		t.Errorf("an unknown key gave %v", err)
	}
}

func FuzzAnsibleINI(f *testing.F) {
	f.Add("[etcd:children]\netcd\n[workers]\nw[1:2] a='b c'\n")
	f.Fuzz(func(t *testing.T, text string) {
		machines, _ := fromGroups(parseINI(text))
		if slices.ContainsFunc(machines, func(m Machine) bool { return len(m.Roles) == 0 }) {
			t.Errorf("a machine has no role: %v", machines)
		}
	})
}
