// Package kube collects evidence from a Kubernetes API server. It only reads.
package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/falterlab/falter/detectors/collect"
	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/internal/kubeapi"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
)

// LogReader finds the known messages in a log.
type LogReader func(ctx context.Context, source string, text io.Reader) (evidence.Log, error)

// Source reads the cluster of a kubeconfig's context; an empty one is its current context.
// Events and conditions go through readLog, since they hold the same messages as logs do.
func Source(file, contextName string, timeout time.Duration, readLog LogReader) (collect.Source, error) {
	rules := &clientcmd.ClientConfigLoadingRules{ExplicitPath: file}
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: contextName}).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		err = errors.New("it names no cluster")
	}
	if err != nil {
		return nil, fmt.Errorf("--kubeconfig %s: %w", file, err)
	}
	api, err := kubeapi.New(config)
	if err != nil {
		return nil, fmt.Errorf("--kubeconfig %s: %w", file, err)
	}
	return func(ctx context.Context) (*evidence.Bundle, error) {
		r := &reader{api: api, source: file}
		return r.read(ctx, timeout, readLog)
	}, nil
}

type reader struct {
	api    kubeapi.Client
	source string

	mu      sync.Mutex
	skipped []evidence.Skip
}

func (r *reader) read(ctx context.Context, timeout time.Duration, readLog LogReader) (*evidence.Bundle, error) {
	asking, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	greeting, stop := context.WithTimeout(asking, timeout/3)
	defer stop()
	if _, err := r.api.Raw(greeting, NodesPath+"?limit=1"); err != nil && !apierrors.IsForbidden(err) {
		// What the client says of the failure can name its cause, as a certificate's error does.
		log, readErr := readLog(ctx, r.source, strings.NewReader("Unable to connect to the server: "+err.Error()))
		return &evidence.Bundle{Logs: []evidence.Log{log}, Skipped: []evidence.Skip{{Source: r.source, Reason: err.Error()}}}, readErr
	}
	seen := evidence.Kube{Source: r.source}
	var events []corev1.Event
	var group sync.WaitGroup
	group.Go(func() { seen.Nodes = Nodes(list[corev1.Node](asking, r, "nodes", NodesPath)) })
	group.Go(func() { seen.Pending = Pods(list[corev1.Pod](asking, r, "pods", PendingPath)) })
	group.Go(func() {
		seen.Daemons = daemonPods(list[appsv1.DaemonSet](asking, r, "DaemonSets", "/apis/apps/v1/daemonsets"))
	})
	group.Go(func() {
		events = list[corev1.Event](asking, r, "events", "/api/v1/events?fieldSelector=involvedObject.kind%3DPod")
	})
	group.Go(func() { seen.Managed = r.managedClusters(asking) })
	group.Wait()
	slices.SortFunc(r.skipped, func(a, b evidence.Skip) int { return cmp.Compare(a.Source, b.Source) })
	bundle := &evidence.Bundle{Kube: []evidence.Kube{seen}, Skipped: r.skipped}
	for source, text := range statements(seen, events) {
		log, err := readLog(ctx, r.source+": "+source, strings.NewReader(text))
		if err != nil {
			return nil, err
		}
		bundle.Logs = append(bundle.Logs, log)
	}
	return bundle, nil
}

// maxItems bounds one collection.
const maxItems = 20_000

// list follows a collection's pages. One that this server does not have is empty, and one that cannot be read is skipped.
func list[T any](ctx context.Context, r *reader, what, path string) (items []T) {
	separator := "?"
	if strings.Contains(path, "?") {
		separator = "&"
	}
	for next := ""; ; {
		var page struct {
			Metadata struct{ Continue string }
			Items    []T
		}
		err := r.api.Get(ctx, path+separator+"limit=500&continue="+url.QueryEscape(next), &page)
		items, next = append(items, page.Items...), page.Metadata.Continue
		if next != "" && len(items) >= maxItems {
			err = fmt.Errorf("only the first %d were read", len(items))
		}
		if err != nil && !apierrors.IsNotFound(err) {
			r.mu.Lock()
			r.skipped = append(r.skipped, evidence.Skip{Source: r.source + ": " + what, Reason: err.Error()})
			r.mu.Unlock()
		}
		if err != nil || next == "" {
			return items
		}
	}
}

func daemonPods(sets []appsv1.DaemonSet) []corev1.Pod {
	pods := make([]corev1.Pod, len(sets))
	for i, set := range sets {
		pods[i] = corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: set.Name, Namespace: set.Namespace}, Spec: set.Spec.Template.Spec}
	}
	return Pods(pods)
}

// statements yields, by their source, the texts in which the cluster says what is wrong now.
func statements(seen evidence.Kube, events []corev1.Event) iter.Seq2[string, string] {
	slices.SortStableFunc(events, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
	return func(yield func(string, string) bool) {
		var text strings.Builder
		for _, e := range events {
			waits := func(pod corev1.Pod) bool {
				return pod.Name == e.InvolvedObject.Name && pod.Namespace == e.InvolvedObject.Namespace
			}
			// The scheduler's own verdict is read from the pod, with a grace period.
			if e.Reason != "FailedScheduling" && slices.ContainsFunc(seen.Pending, waits) {
				fmt.Fprintf(&text, "%s %s pod/%s %s\n", e.Type, e.Reason, e.InvolvedObject.Name, e.Message)
			}
		}
		if text.Len() > 0 && !yield("events of pending pods", text.String()) {
			return
		}
		for _, cluster := range seen.Managed {
			problems := slices.Clone(cluster.Problems)
			for _, machine := range cluster.Machines {
				problems = append(problems, machine.Problems...)
			}
			if problems != nil && !yield("conditions of cluster "+cluster.Name, strings.Join(problems, "\n")) {
				return
			}
		}
	}
}
