package host

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
)

// Kind returns the nodes of a kind cluster, reached with `docker exec`. Those that are stopped are among them.
func Kind(ctx context.Context, name string) ([]Target, error) {
	var stderr bytes.Buffer
	list := exec.CommandContext(ctx, "docker", "ps", "--all", "--filter", "label=io.x-k8s.kind.cluster="+name, "--format", `{{.Names}} {{.Label "io.x-k8s.kind.role"}}`)
	list.Stderr = &stderr
	out, err := list.Output()
	if err != nil {
		return nil, fmt.Errorf("ask Docker for its containers: %s", cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	var targets []Target
	for _, line := range slices.Sorted(output(out).lines()) {
		if container, role, _ := strings.Cut(line, " "); role != "external-load-balancer" {
			targets = append(targets, Target{Name: container, Transport: dockerExec(container)})
		}
	}
	if targets == nil {
		return nil, fmt.Errorf("there is no kind cluster named %q (`kind get clusters` lists them)", name)
	}
	return targets, nil
}

// dockerExec reaches the container of that name.
type dockerExec string

func (d dockerExec) Run(ctx context.Context, script io.Reader, output io.Writer) error {
	return runShell(exec.CommandContext(ctx, "docker", "exec", "--interactive", "--user", "0", string(d), "sh", "-s", ""), script, output)
}

func (dockerExec) Describe(_ context.Context, failure error) evidence.Access {
	access := evidence.Access{Transport: evidence.TransportDocker}
	if failure != nil {
		access.Failure = evidence.AccessNoShell
	}
	return access
}
