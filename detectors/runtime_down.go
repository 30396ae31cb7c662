package detectors

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

// noRuntime matches a request that never got to the container runtime.
const noRuntime = `\.sock: connect|Cannot connect to the Docker daemon|unknown service runtime`

var _ = register(Detector{
	Cause: RuntimeDown,
	Page: Page{
		Title:      "The container runtime is stopped, or its CRI is disabled",
		What:       "The kubelet runs every container through the runtime's socket, and exits without it. The containerd package from Docker ships with the CRI plugin disabled, so containerd can be running and still be of no use.",
		LookAlikes: "`unknown service runtime.v1.RuntimeService` is a disabled CRI plugin, or containerd older than 1.6. `permission denied` on the socket is the user's rights. crictl's complaints about default endpoints that it tries in turn are harmless.",
		Fix:        "Start the runtime, and read its log if it does not stay up. Remove `cri` from `disabled_plugins` in `/etc/containerd/config.toml`.",
	},
	Explains:  brokenNode,
	Hides:     []Cause{CNIMissing, RegistryUnreachable, EtcdQuorumLost},
	Check:     onNode(failingNode, Inspects, "The runtime must answer with its version.", "crictl version || systemctl status --no-pager containerd crio docker"),
	Local:     true,
	ClearedBy: append([]Ref{kubeletUp}, nodeStarted...),
	Messages: []Message{
		{Name: "cri-disabled", Phrases: []string{"unknown service runtime.v1"}, Unless: `Waiting for containerd`, Says: "The runtime answers, but does not serve the CRI: its plugin is disabled, failed to load, or is too old",
			Fix: steps(onNode(thisNode, Repairs, "Enable containerd's CRI plugin and restart it. Kubernetes 1.26 and later also need containerd 1.6 or later.", `sed -i.bak -E '/^ *disabled_plugins/s/"(io.containerd.grpc.v1.)?cri",? *//' /etc/containerd/config.toml && systemctl restart containerd`))},
		{Name: "cri-failed", Phrases: []string{"failed to load plugin io.containerd.grpc.v1.cri", "containerd: failed to load TOML", "unable to configure the Docker daemon with file", "failed to start daemon: "}, Yields: true, ClearedBy: []Ref{runtimeServing}, Says: "The runtime fails as it starts"},
		{Name: "preflight", Phrases: []string{"container runtime is not running", "docker service is not active", "[ERROR Service-Docker]", "[ERROR CRI]"}, Unless: `WARNING|permission denied`, Says: "The container runtime is not running"},
		{Name: "socket", Phrases: []string{".sock: connect: no such file", ".sock: connect: connection refused", ".sock: connect: resource temporarily"},
			Regexp: `(?P<socket>/[\w./-]*(?:containerd|crio|cri-dockerd|docker)\.sock): connect`, Unless: `Waiting for containerd|Waiting for CRI|(?i:factory|cadvisor)|using default endpoints`, Without: []Ref{endpointsGuessed}, Yields: true, ClearedBy: []Ref{runtimeUp},
			Says: "Nothing listens on {socket}"},
		{Name: "docker", Phrases: []string{"Cannot connect to the Docker daemon", "docker daemon is not running", "DOCKER_NOT_RUNNING", "docker service isn't running"}, Unless: `(?i)factory|permission denied|tunnel|WARNING`, Yields: true, ClearedBy: []Ref{runtimeUp}, Says: "The Docker daemon does not answer"},
		{Name: "kubelet", Phrases: []string{"container runtime is down", "validate CRI v1 runtime API for endpoint", "failed to get docker version",
			"unable to determine runtime API version", "failed to get runtime version", "and the endpoint has been started", "failed to dial \"/run/containerd"}, Unless: startingUp + `|permission denied`, Without: []Ref{endpointsGuessed}, Yields: true, ClearedBy: []Ref{runtimeUp}, Says: "The kubelet gets no answer from the container runtime"},
		{Name: "unit", Phrases: []string{"Failed to start containerd", "Failed to start Docker Application", "Failed to start docker.service", "Failed to start Container Runtime Interface", "Failed to start crio.service", "Job for containerd.service failed", "Job for docker.service failed", "Job for crio.service failed", "containerd.service: Failed with result", "docker.service: Failed with result", "crio.service: Failed with result", "containerd exited: exit status"},
			Unless: `containerd (?:task|container ")`, Yields: true, ClearedBy: []Ref{runtimeUp}, Says: "The container runtime's service does not start"},
		statement("The container runtime is not running",
			`\b(?:containerd|cri-?o|docker)(?: service| daemon)? is (?:not running|not active|stopped|inactive|dead)`,
			"is not running", "is not active", "is stopped", "is inactive").unless(`(?i)container \S*(?:docker|containerd)`),
	},
	Fix: steps(
		onNode(thisNode, Repairs, "Start whichever runtime is installed, now and for later boots.", `for u in containerd crio docker cri-docker; do if systemctl cat $u >/dev/null 2>&1; then systemctl enable --now $u; fi; done`),
		onNode(thisNode, Inspects, "If it does not stay up, its log says why.", "journalctl --no-pager -n 50 -u containerd -u crio -u docker")),
	OnNode: runtimeIsDown,
})

var (
	runtimeServing = signal(Message{Name: "runtime-serving", Phrases: []string{"Container runtime initialized", "Daemon has completed initialization"}})
	// endpointsGuessed shows crictl trying each usual socket, most of which no machine has.
	endpointsGuessed = signal(Message{Name: "endpoints-guessed", Phrases: []string{"connect using default endpoints"}})
)

// runtimeOf returns the service and the socket that the node's kubelet is set to use.
func runtimeOf(node *cluster.Node) (service, socket string) {
	socket = cmp.Or(node.KubeletFlag("container-runtime-endpoint"), evidence.HostKubelet.Get(node.Host).Config.ContainerRuntimeEndpoint)
	switch {
	case node.Distro() == "rke", evidence.HostPlan.Get(node.Host).Profile.Base == "rke", !node.Has("kubelet") && slices.Contains(evidence.HostInstall.Get(node.Host).Paths, "/var/lib/rancher/rke"):
		return "docker", ""
	case !node.Standalone():
		return "", ""
	case strings.Contains(socket, "crio"), socket == "" && node.Has("crio"):
		return "crio", socket
	case strings.Contains(socket, "docker"):
		return "docker", socket
	case strings.Contains(socket, "containerd"), socket == "" && !node.Has("docker"), socket == "" && !node.Runs("cri-dockerd"):
		return "containerd", socket
	}
	return "", socket
}

func runtimeIsDown(b *scene, node *cluster.Node) *Finding {
	service, _ := runtimeOf(node)
	programs, listed := evidence.HostPrograms.Of(node.Host)
	if service == "" || !listed || starting(node) != "" {
		return nil
	}
	unit := evidence.HostUnits.Get(node.Host)[service+".service"]
	program, runs := programs.Find(service, service+"d")
	var containerd evidence.Containerd
	if service == "containerd" {
		containerd = evidence.HostRuntime.Get(node.Host)
	}
	found := func(independent bool, state string, fix ...Step) *Finding {
		return &Finding{
			Summary: fmt.Sprintf("The container runtime of %s, %s, %s.", node.Name, service, state), Fix: fix, independent: independent,
			Evidence: measured(node, service, "%s (the unit is %s)", state, cmp.Or(strings.TrimSpace(unit.FileState+" "+unit.Active), "absent")),
		}
	}
	start := at(node, Repairs, "Start it, now and for later boots.", "systemctl unmask %s; systemctl unmask --runtime %[1]s; systemctl reset-failed %[1]s; systemctl enable --now %[1]s", service)
	journal := at(node, Manual, "Its log says why. Mend that, and restart it.", "journalctl --no-pager -n 50 -u %s", service)
	switch {
	case node.Planned && !node.Has(service): // the installer may bring it
	case !runs && !node.Has(service):
		return found(true, "is not installed", at(node, Manual, "Install it from your distribution, and start it.", "apt-get install %s # or dnf install", service))
	case containerd.ConfigError != "" && !runs:
		return found(true, "rejects its configuration: "+containerd.ConfigError, at(node, Manual, "Mend /etc/containerd/config.toml until this passes, and restart it.", "containerd config dump >/dev/null"))
	case containerd.CRIDisabled:
		return found(true, "has its CRI plugin disabled", at(node, Repairs, "Take cri out of disabled_plugins, and restart it.",
			`sed -i.bak -E '/^ *disabled_plugins/,/]/s/["'\'']([a-z0-9.]*\.)?cri["'\''] *,?//' /etc/containerd/config.toml && systemctl restart containerd`))
	case !runs && unit.Failing() && !unit.Stopped():
		return found(false, "keeps failing", journal)
	case !runs && unit.Active != "active":
		return found(true, "does not run", start)
	case evidence.HostProcesses.Get(node.Host)[program.PID].Frozen:
		return found(true, "has been stopped by a signal", at(node, Repairs, "Let it go on.", "kill -CONT %s", program.PID))
	case containerd.LacksRunc:
		return found(true, "has no runc with which to start containers", at(node, Manual, "Install runc.", "apt-get install --reinstall runc # or dnf install"))
	case containerd.Version != "" && !containerd.Answers && b.loggedOn(node, RuntimeDown) != nil && !warmingUp(node, service):
		return found(false, "runs, and does not answer on its socket", at(node, Repairs, "Restart it. Containers keep running.", "systemctl restart containerd"))
	}
	return nil
}
