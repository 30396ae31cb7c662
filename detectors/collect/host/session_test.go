//go:build unix

package host

import (
	"context"
	"io"
	"os/exec"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/falterlab/falter/detectors/evidence"
)

// shell is a transport that runs a command of the test's own.
type shell []string

func (s shell) Run(ctx context.Context, script io.Reader, output io.Writer) error {
	return runShell(exec.CommandContext(ctx, s[0], s[1:]...), script, output)
}

func (shell) Describe(_ context.Context, failure error) evidence.Access {
	if failure != nil {
		return evidence.Access{Failure: evidence.AccessNoShell}
	}
	return evidence.Access{}
}

func TestParallelProbesKeepTheirOutputApart(t *testing.T) {
	for _, command := range []shell{{"sh"}, {"bash"}, {"busybox", "sh"}} {
		t.Run(command[0], func(t *testing.T) {
			if _, err := exec.LookPath(command[0]); err != nil {
				t.Skip(err)
			}
			g := NewWithT(t)
			s, greeting := open(t.Context(), command)
			defer s.close()
			g.Expect(s.wait(t.Context(), greeting)).NotTo(BeEmpty())
			replies := map[string]*reply{}
			for _, name := range []string{"a", "b", "c"} {
				replies[name] = s.start(name, "head -c 200000 /dev/zero | tr '\\0' "+name+"; printf '\\na.\\nend'")
			}
			skipped := s.start("d", `skip "no such tool"`)
			for name, r := range replies {
				g.Expect(s.wait(t.Context(), r)).To(BeEquivalentTo(strings.Repeat(name, 200000) + "\na.\nend\n"))
			}
			g.Expect(s.wait(t.Context(), skipped)).Error().To(MatchError("no such tool"))
		})
	}
}

func TestEveryScriptParses(t *testing.T) {
	scripts := map[string]string{"sync": syncScript, "load": etcdLoadScript, "dial": dialScript, "logs": logFilesScript}
	for _, p := range probes {
		scripts[p.name] = p.script
	}
	for name, script := range scripts {
		out, err := exec.Command("sh", "-n", "-c", script).CombinedOutput()
		NewWithT(t).Expect(err).NotTo(HaveOccurred(), "%s: %s", name, out)
	}
}

func TestABadHostCostsOnlyItsOwnEvidence(t *testing.T) {
	const greet = `echo 'hello|0 Linux'; echo hello.; `
	for name, c := range map[string]struct {
		script  string
		timeout time.Duration
		reason  string
	}{
		"silent":           {"exec sleep 600", 100 * time.Millisecond, "no answer in time"},
		"hangs mid-reply":  {greet + "printf 'identity|==> '; exec sleep 600", time.Second, "no answer in time"},
		"never stops":      {"exec yes " + strings.Repeat("y", 999), time.Minute, "more than 24 MiB"},
		"never ends lines": {greet + "exec cat /dev/zero", time.Minute, "more than 24 MiB"},
		"hangs up":         {"echo 'This account is not available' >&2; exit 1", time.Minute, "not available"},
		"not Linux":        {"echo 'hello|0 Darwin'; echo hello.", time.Minute, "only Linux"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			bundle, err := Source([]Target{{Name: "bad", Transport: shell{"sh", "-c", c.script}}}, c.timeout, nil)(t.Context())
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(bundle.Hosts).NotTo(ContainElement(HaveField("Facts", Not(BeEmpty()))))
			g.Expect(bundle.Skipped).To(And(Not(BeEmpty()), HaveEach(HaveField("Reason", ContainSubstring(c.reason)))))
		})
	}
}

func TestWhatNeedsRootIsSkippedWithoutIt(t *testing.T) {
	user := shell{"sh", "-c", `echo 'hello|1000 Linux'; echo hello.`}
	bundle, err := Source([]Target{{Name: "cp1", Transport: user}}, time.Minute, nil)(t.Context())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(bundle.Skipped).To(ContainElement(evidence.Skip{Source: "cp1: firewall", Reason: "needs root, or sudo without a password"}))
}
