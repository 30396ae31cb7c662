package harness

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/falterlab/falter/harness/internal/wait"
	"github.com/falterlab/falter/internal/redact"
	"github.com/falterlab/falter/report"
)

func (l *life) wantsEvidence(ctx context.Context, err error) bool {
	status, _ := outcome(ctx, err)
	return ctx.Err() == nil && status != report.Skipped && (status != report.Passed || l.options.KeepEvidence)
}

func (l *life) keepDiagnosis(prefix string, d diagnosis) {
	if d.bundle != nil {
		l.evidence[prefix+"bundle.tar.gz"] = d.bundle
	}
	var answer bytes.Buffer
	if d.Schema != 0 && report.WriteJSON(&answer, d.Report) == nil {
		l.evidence[prefix+"diagnosis.json"] = answer.Bytes()
	}
}

// keepLogs takes what can be had: a lab that failed may lack any of it.
func (l *life) keepLogs(ctx context.Context) {
	ctx, cancel := wait.Within(ctx, 20*time.Second)
	defer cancel()
	if log, err := l.lab.ProvisionLog(ctx); err == nil {
		l.evidence["provision.log"] = []byte(redact.All(log))
	}
	for _, node := range l.lab.Nodes() {
		if log, err := logsOf(ctx, node); err == nil {
			l.evidence["node-"+node.Name+".log"] = []byte(redact.All(log))
		}
	}
}

// saveEvidence writes the files into a new folder, for its owner only, and returns that.
func (l *life) saveEvidence() (string, error) {
	if l.options.EvidenceDir != "" {
		if err := os.MkdirAll(l.options.EvidenceDir, 0o755); err != nil {
			return "", err
		}
	}
	dir, err := os.MkdirTemp(l.options.EvidenceDir, "falter-"+l.scenario.Name+"-")
	if err != nil {
		return "", err
	}
	for name, data := range l.evidence {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			return dir, err
		}
	}
	return dir, nil
}
