package report

import (
	"bytes"
	"net/netip"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/falterlab/falter/detectors"
	"github.com/falterlab/falter/detectors/evidence"
)

// sampleDiagnosis uses a symptom and candidates of its own, so that the golden files do not follow the real pages.
func sampleDiagnosis() Diagnosis {
	return Diagnosis{Report: detectors.Report{
		Schema: detectors.ReportSchema,
		Findings: []detectors.Finding{{
			Cause: detectors.StaleState, Node: "cp1",
			Summary:     "cp1 holds the etcd data of an earlier cluster.",
			Explanation: "etcd starts from whatever is in its data folder. With another cluster's data it has another cluster id, so its peers ignore it and `kubeadm join` waits for ever.",
			Evidence: []detectors.Quote{
				{Source: "etcd.log", Line: 41, Text: "request cluster ID mismatch (got 7a1c want 93fe)"},
				{Source: "cp1: /var/lib/etcd", Text: "member/wal, last written 40 days ago"},
				{Source: "cp1: /var/lib/etcd", Text: "member/snap"},
			},
			Fix: []detectors.Step{
				{Where: "cp1", Via: detectors.ViaSSH, Effect: detectors.Destroys, Why: "Stop what restarts etcd, then remove the old data.",
					Command: "systemctl stop kubelet && crictl ps -aq --name etcd | xargs -r crictl rm -f && rm -rf /var/lib/etcd/member && systemctl start kubelet"},
				{Where: "cp1", Via: detectors.ViaConsole, Effect: detectors.Manual, Why: "Name the new cluster.", Command: "cat >/etc/default/etcd <<EOF\nETCD_NAME=NAME\nEOF"},
				{Where: "your workstation", Via: detectors.ViaOperator, Effect: detectors.Manual, Why: "Run the installer again."},
			},
		}},
		Symptoms: []detectors.OpenSymptom{{
			Symptom: "sample-symptom", Summary: "Only 19 of 24 nodes have registered.",
			Candidates: []detectors.Cause{"likelier-cause", "other-cause"},
			Evidence:   []detectors.Quote{{Source: "gke.log", Line: 2, Text: "only 19 nodes out of 24 have registered"}},
			Next: []detectors.Step{
				{Where: "your workstation", Via: detectors.ViaCloud, Why: "A usage at its limit settles it.", Command: "gcloud compute regions describe us-east1"},
				{Where: "a missing node", Via: detectors.ViaSSH, Why: "A timeout settles it.", Command: "curl -k https://10.0.0.2/livez"},
			},
		}},
		Skipped:  []evidence.Skip{{Source: "worker1", Reason: "the host key is not known"}},
		Examined: detectors.Examined{Logs: 2, Lines: 12345, Hosts: []string{"cp1"}},
	}, Evidence: sampleEvidence()}
}

func sampleEvidence() *evidence.Bundle {
	const ms = time.Millisecond
	at := netip.MustParseAddrPort
	cp := evidence.Host{Name: "cp1", Access: evidence.Access{Address: netip.MustParseAddr("10.0.0.2")}}
	evidence.HostListeners.Set(&cp, evidence.Listeners{{Protocol: "tcp", Address: at("0.0.0.0:6443"), Process: "kube-apiserver"}})
	evidence.HostDials.Set(&cp, evidence.Dials{{To: at("10.0.0.2:6443"), Result: evidence.DialOpen}, {To: at("10.0.0.3:10250"), Result: evidence.DialReset}})
	evidence.HostEtcdSync.Set(&cp, evidence.SyncProbe{Folder: "/var/lib/etcd", Synced: []time.Duration{4 * ms, 90 * ms, 130 * ms, 7 * ms, 110 * ms}, Pending: 400 * ms})
	worker := evidence.Host{Name: "worker1"}
	evidence.HostDials.Set(&worker, evidence.Dials{{To: at("10.0.0.2:6443"), Result: evidence.DialSilent}, {To: at("10.0.0.2:22"), Result: evidence.DialOpen}})
	start := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	slow := evidence.Sighting{
		Pattern: "etcd-slow/request", Count: 4, First: evidence.Line{Time: start}, Last: evidence.Line{Time: start.Add(time.Minute)},
		Took: evidence.Durations{Min: 120 * ms, Max: 480 * ms, Total: time.Second},
	}
	return &evidence.Bundle{CollectedAt: start, Hosts: []evidence.Host{cp, worker}, Logs: []evidence.Log{{Source: "etcd.log", Sightings: []evidence.Sighting{slow}}}}
}

// storedRun is a run as release 1 wrote it. The file must never change: later releases promise to read it.
func storedRun(t *testing.T) Run {
	t.Helper()
	run, err := Merge("testdata/run-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func renderDiagnosis(t *testing.T, format Format, d Diagnosis) string {
	t.Helper()
	var out bytes.Buffer
	if err := WriteDiagnosis(&out, format, d); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func renderRun(t *testing.T, format Format, run Run) string {
	t.Helper()
	var out bytes.Buffer
	if err := WriteRun(&out, format, run); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// TestGolden compares with testdata/golden; UPDATE_GOLDEN=1 rewrites it.
func TestGolden(t *testing.T) {
	run := storedRun(t)
	run.Baseline = Compare(Run{Results: []Result{{Scenario: "etcd-slow-disk", Backend: "sandbox", Status: Passed}}}, run)
	clean := Diagnosis{Report: detectors.Report{Examined: detectors.Examined{Logs: 1, Lines: 50}, Skipped: sampleDiagnosis().Skipped}}
	for name, got := range map[string]string{
		"diagnosis.txt": renderDiagnosis(t, Text, sampleDiagnosis()),
		"diagnosis.md":  renderDiagnosis(t, Markdown, sampleDiagnosis()),
		"clean.txt":     renderDiagnosis(t, Text, clean),
		"run.txt":       renderRun(t, Text, run),
		"run.md":        renderRun(t, Markdown, run),
		"run.xml":       renderRun(t, JUnit, run),
	} {
		path := filepath.Join("testdata", "golden", name)
		if os.Getenv("UPDATE_GOLDEN") != "" {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(string(want), got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
