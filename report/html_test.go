package report

import (
	"context"
	"encoding/json"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// seenPage is what testdata/inspect.html finds in a report.
type seenPage struct {
	Title, Text            string
	Elements, Copied, Rows []string
	Drawn                  int
	Overflows              bool
}

func openInChromium(t *testing.T, reports map[string]string) map[string]seenPage {
	t.Helper()
	var browser string
	for _, name := range []string{"chromium", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil && browser == "" {
			browser = path
		}
	}
	if browser == "" {
		t.Skip("needs chromium or google-chrome on PATH (Debian: apt-get install chromium)")
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch name := r.URL.Path[1:]; {
		case reports[name] != "":
			_, _ = io.WriteString(w, reports[name])
		case name == "":
			http.ServeFile(w, r, "testdata/inspect.html")
		case name != "favicon.ico":
			t.Errorf("a report asked for %s", r.URL)
		}
	}))
	defer server.Close()

	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--no-proxy-server", "--user-data-dir=" + t.TempDir(), "--dump-dom", server.URL,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	var complaints strings.Builder
	cmd := exec.CommandContext(ctx, browser, args...)
	cmd.Stderr = &complaints
	dom, err := cmd.Output()
	printed := regexp.MustCompile(`<pre id="seen">(.+)</pre>`).FindSubmatch(dom)
	if err != nil || printed == nil {
		t.Fatalf("%s: %v\n%s\n%s", browser, err, &complaints, dom)
	}
	var seen map[string]seenPage
	if err := json.Unmarshal([]byte(html.UnescapeString(string(printed[1]))), &seen); err != nil {
		t.Fatal(err)
	}
	return seen
}

func TestHTMLInChromium(t *testing.T) {
	sample, attacks := sampleDiagnosis(), hostileReports(t, HTML)
	seen := openInChromium(t, map[string]string{
		"diagnosis": renderDiagnosis(t, HTML, sample), "run": renderRun(t, HTML, storedRun(t)),
		"hostile-diagnosis": attacks["diagnosis"], "hostile-run": attacks["run"],
	})
	same := func(what string, want, got any) {
		t.Helper()
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", what, diff)
		}
	}

	fix, next := sample.Findings[0].Fix, sample.Symptoms[0].Next
	same("copied commands", []string{fix[0].Command, fix[1].Command, next[0].Command, next[1].Command}, seen["diagnosis"].Copied)
	same("port grid", []string{
		"To|From|22|6443|10250",
		"10.0.0.3|cp1|||reset",
		"cp1 (10.0.0.2)|cp1||open\nkube-apiserver listens|",
		"cp1 (10.0.0.2)|worker1|open|silent\nkube-apiserver listens|",
	}, seen["diagnosis"].Rows)
	same("six writes and one band of log lines", 7, seen["diagnosis"].Drawn)
	same("confusion table", []string{
		"|(none)|etcd-slow-disk|port-blocked|etcd-cpu-starved", "(none)|1|||", "etcd-slow-disk||1||1", "port-blocked|||1|",
	}, seen["run"].Rows)
	same("steps that took time", 23, seen["run"].Drawn)

	for _, kind := range []string{"diagnosis", "run"} {
		attacked := seen["hostile-"+kind]
		same("elements of the hostile "+kind, seen[kind].Elements, attacked.Elements)
		if !strings.HasPrefix(attacked.Title, "falter: ") || !strings.Contains(attacked.Text, `<script>document.title="run"</script>`) {
			t.Errorf("hostile text did not stay text in the %s: its title is %q", kind, attacked.Title)
		}
		if seen[kind].Overflows || attacked.Overflows {
			t.Errorf("the %s is wider than its window", kind)
		}
	}
}
