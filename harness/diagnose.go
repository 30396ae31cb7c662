package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/falterlab/falter/detectors"
	"github.com/falterlab/falter/harness/backend"
	"github.com/falterlab/falter/harness/cloud"
	"github.com/falterlab/falter/harness/cloud/providers"
	"github.com/falterlab/falter/harness/internal/wait"
	"github.com/falterlab/falter/harness/provision"
	"github.com/falterlab/falter/scenarios"
)

// sources returns the arguments that give a diagnosis what the operator has, and nothing else.
func (l *Lab) sources(s *scenarios.Scenario) []string {
	args := []string{"--timeout", wait.Scaled(10 * time.Second).String()}
	has := func(access scenarios.Access) bool { return !slices.Contains(s.Withhold, access) }
	if has(scenarios.LogAccess) {
		args = append(args, provision.LogPath)
	}
	if s.Cloud != nil && has(scenarios.CloudAccess) {
		args = append(args, providers.Of(*s.Cloud).DiagnoseFlags(cloud.OperatorAccess)...)
	}
	if has(scenarios.KubeconfigAccess) {
		args = append(args, kubeconfigFlag)
	}
	// Nobody logs in to the machines of a managed cluster.
	if has(scenarios.SSHAccess) && (s.Cloud == nil || s.Cloud.Groups == nil) {
		for _, node := range l.plan.Nodes {
			args = append(args, "--ssh", node.Name)
		}
	}
	return args
}

// Collect runs `falter collect` on the operator's node, and returns the bundle's file.
func (l *Lab) Collect(ctx context.Context) ([]byte, error) {
	return l.falter(ctx, nil, append([]string{"collect", "--out", "-"}, l.presentSources(ctx)...)...)
}

const kubeconfigFlag = "--kubeconfig=" + provision.KubeconfigPath

// presentSources leaves out the files that the provisioner has not got far enough to write.
func (l *Lab) presentSources(ctx context.Context) []string {
	absent, _ := l.operator().Run(ctx, `for file; do [ -s "$file" ] || echo "$file"; done`, provision.KubeconfigPath, provision.LogPath) // the collection fails likewise
	return slices.DeleteFunc(slices.Clone(l.record.Sources), func(arg string) bool {
		return slices.Contains(strings.Fields(absent), strings.TrimPrefix(arg, "--kubeconfig="))
	})
}

// Diagnose runs the detectors blind: on the operator's node, in processes that have only what an operator has.
func (l *Lab) Diagnose(ctx context.Context) (detectors.Report, error) {
	d, err := l.diagnose(ctx)
	return d.Report, err
}

// diagnosis is a report, and the bundle's file that it was made from.
type diagnosis struct {
	detectors.Report
	bundle []byte
}

func (l *Lab) diagnose(ctx context.Context) (d diagnosis, err error) {
	bundle, err := l.Collect(ctx)
	if err != nil {
		return d, err
	}
	if l.detector != "" {
		return l.askOutsider(ctx, bundle)
	}
	return l.judgeBundle(ctx, bundle)
}

func (l *Lab) judgeBundle(ctx context.Context, bundle []byte) (d diagnosis, err error) {
	d.bundle = bundle
	answer, err := l.falter(ctx, bytes.NewReader(d.bundle), "diagnose", "-", "--output", "json")
	if err != nil {
		return d, err
	}
	return d, json.Unmarshal(answer, &d.Report)
}

// falter runs a command of falter's on the operator's node. Status 1 is an answer like any other.
func (l *Lab) falter(ctx context.Context, stdin io.Reader, args ...string) ([]byte, error) {
	ctx, cancel := wait.Within(ctx, 2*time.Minute)
	defer cancel()
	var stdout, stderr bytes.Buffer
	err := l.operator().Exec(ctx, backend.Command{Args: append([]string{backend.AgentPath}, args...), Stdin: stdin, Stdout: &stdout, Stderr: &stderr})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*backend.ExitError](err); err != nil && (!ok || exit.Status != 1 || stdout.Len() == 0) {
		return nil, fmt.Errorf("falter %s in lab %s: %w: %s", args[0], l.Name(), err, strings.TrimSpace(stderr.String()))
	}
	return stdout.Bytes(), nil
}
