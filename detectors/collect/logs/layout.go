package logs

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// layout holds the expressions whose first group is the node in a file's path.
type layout struct{ staticPod, rancher, rancherCluster, troubleshoot *regexp.Regexp }

var layouts = sync.OnceValue(func() layout {
	const (
		controlPlane = `(?:etcd|kube-apiserver|kube-scheduler|kube-controller-manager)-`
		node         = `([a-z0-9][a-z0-9.-]*?)`
	)
	return layout{
		// The kubelet names a static pod after its node.
		staticPod:      regexp.MustCompile(`/kube-system[-_/]` + controlPlane + node + `(?:-previous)?(?:$|[_/])`),
		rancher:        regexp.MustCompile(`^.*/([^/]+)-\d{4}-\d\d-\d\d_\d\d_\d\d_\d\d/`),
		rancherCluster: regexp.MustCompile(`/(?:kubectl|podlogs)/`),
		troubleshoot:   regexp.MustCompile(`/host-collectors/([^/]+)/[^/]+/`),
	}
})

// troubleshootKinds are folders of host-collectors that, in the bundle of one host, stand where a node's name would.
var troubleshootKinds = []string{"run-host", "copy", "journald", "system"}

// nodesOf returns the node that each file came from, or "", given the paths of all of them.
func nodesOf(places []string) []string {
	// kind export logs makes a folder for each node, with these files in it.
	marks := map[string]int{}
	for _, place := range places {
		if slices.Contains([]string{"journal.log", "kubelet.log", "serial.log", "inspect.json", "kubernetes-version.txt"}, path.Base(place)) {
			marks[path.Dir(place)]++
		}
	}
	nodes := make([]string, len(places))
	for i, place := range places {
		for dir := path.Dir(place); len(dir) > 1 && nodes[i] == ""; dir = path.Dir(dir) {
			if marks[dir] >= 2 && (marks[dir] >= 3 || isKindNode(path.Base(dir))) {
				nodes[i] = path.Base(dir)
			}
		}
		if nodes[i] == "" && strings.Contains(place, "/") {
			nodes[i] = nodeIn(place)
		}
	}
	return nodes
}

func isKindNode(name string) bool {
	name = strings.TrimRight(name, "0123456789")
	return strings.HasSuffix(name, "-control-plane") || strings.HasSuffix(name, "-worker")
}

func nodeIn(place string) string {
	l := layouts()
	// kOps runs etcd in pods named etcd-manager-main-NODE.
	if m := l.staticPod.FindStringSubmatch(place); m != nil && !strings.HasPrefix(m[1], "manager-") && path.Ext(m[1]) != ".log" {
		return m[1]
	}
	// What Rancher's collector gets through kubectl is about the whole cluster.
	if m := l.rancher.FindStringSubmatch(place); m != nil && !l.rancherCluster.MatchString(place[len(m[0])-1:]) {
		return m[1]
	}
	if m := l.troubleshoot.FindStringSubmatch(place); m != nil && !slices.Contains(troubleshootKinds, m[1]) {
		return m[1]
	}
	return ""
}
