package detectors

import (
	"fmt"

	"github.com/falterlab/falter/detectors/evidence"
)

var _ = registerSymptom(Symptom{
	ID: KubeletUnhealthy,
	Page: Page{
		Title:      "The kubelet does not start, or is not healthy",
		What:       "The kubelet runs every pod on a node, the control plane's included. An installer sees only that its health port stays shut; the kubelet's own log says why it exits.",
		LookAlikes: "Before `kubeadm init` or `join` has written its configuration, a kubelet that restarts every few seconds is normal.",
		Fix:        "On the node, run `journalctl -u kubelet --no-pager | falter diagnose -`. On k3s the unit is `k3s` or `k3s-agent`; RKE2 writes `/var/lib/rancher/rke2/agent/logs/kubelet.log`; on RKE use `docker logs kubelet`.",
	},
	Candidates: []Cause{SwapEnabled, CgroupMisconfigured, RuntimeDown, VersionSkew, StaleState, CertExpired, KernelPrerequisite, PortInUse, LimitsExhausted, DiskFull, PortBlocked},
	Checks:     map[Cause]Step{PortBlocked: onNode(controlPlaneNode, Inspects, "Any HTTP answer, even 401, means that the kubelet's port is open.", "curl -k -m 5 https://{host|NODE}:10250/healthz")},
	Hides:      []SymptomID{APIServerUnreachable, NodesMissing, NodeNotReady},
	ClearedBy:  append([]Ref{kubeletUp, apiServerUp}, nodeStarted...),
	Messages: []Message{
		{Name: "healthz", Phrases: []string{"the kubelet isn't running or healthy", "The kubelet is not healthy after", "10248/healthz' failed", "10248/healthz' returned error", ":10248: connect: connection refused", ":10248: getsockopt: connection refused", "Service [kubelet] is not healthy", "for service [kubelet] on host", "failed while waiting for the kubelet to start", "K8S_KUBELET_NOT_RUNNING", "10255/healthz' failed", "10255/healthz/syncloop' failed"},
			Says: "The kubelet did not answer its health check"},
		{Name: "unconfigured", Phrases: []string{"failed to load Kubelet config file", "unable to load client CA file", "unable to load bootstrap kubeconfig"}, Regexp: `no such file`,
			Says: "The kubelet exits because a file that kubeadm writes is missing, which is normal until `kubeadm init` or `join` has run"},
		{Name: "fatal", Phrases: []string{"failed to run Kubelet", "Failed to start ContainerManager", "Failed to start cAdvisor", "kubelet exited: ", "failed to parse kubelet flag", "failed to construct kubelet dependencies", "failed to validate kubelet"}, Says: "The kubelet exits as it starts"},
		{Name: "unit", Phrases: []string{"kubelet.service: Main process exited", "kubelet.service: Failed with result", "kubelet.service failed", "Unit kubelet.service entered failed", "Failed to start kubelet", "Failed to start Kubernetes Kubelet", "daemon-kubelet.service: Failed", "daemon-kubelite.service: Failed", "service[kubelet](Failed)", "Error running Containerd(kubelet)", "kubelet: Stopped"},
			Unless: `status=0/`, Says: "The kubelet's service does not stay up"},
		{Name: "status", Phrases: []string{"/kubelet $KUBELET_"}, Regexp: `code=exited, status=[1-9]`, Says: "The kubelet's service does not stay up"},
		{Name: "bootstrap", Phrases: []string{"timed out waiting for the kubelet to perform", "error execution phase kubelet-start", "error execution phase kubelet-wait-bootstrap", "error uploading crisocket"}, Says: "kubeadm waited in vain for the kubelet to register its node"},
		{Name: "probe", Phrases: []string{"waiting for probes: "}, Regexp: `(?i)probes: [\w, -]*kubelet`, Says: "Rancher's probe of the kubelet does not pass"},
		{Name: "pleg", Phrases: []string{"PLEG is not healthy"}, Unless: startingUp, Says: "The kubelet cannot list its containers in time", Favors: []Cause{RuntimeDown, LimitsExhausted}},
		{Name: "port", Phrases: []string{":10250: i/o timeout", ":10250: connect: no route", ":10250: getsockopt: no route", ":10250: connect: connection timed", ":10250: getsockopt: connection timed", ":10250: connect: connection refused", ":10250: getsockopt: connection refused"},
			Regexp: `(?P<host>` + hostName + `):10250: `, Says: "The kubelet's port on {host} cannot be reached", Favors: []Cause{PortBlocked}},
	},
	Live: kubeletsFail,
})

// startingUp matches what every kubelet says before its first look at the containers.
const startingUp = `yet to be successful|may not have completed yet|2562047h`

func kubeletsFail(b *scene) Observation {
	seen := Observation{Absent: b.allExamined()}
	for _, node := range b.known.Nodes {
		kubelet, unit := evidence.HostKubelet.Get(node.Host), evidence.HostUnits.Get(node.Host)["kubelet.service"]
		seen.Absent = seen.Absent && (kubelet.Healthy || !node.Kubelet)
		if kubelet.ConfigFile != "" && node.Standalone() && !kubelet.Healthy && !warmingUp(node, "kubelet") {
			seen.show(node.Name, measured(node, "kubelet", "its health check fails; the unit is %s (%s), after %d restarts", unit.Active, unit.Sub, unit.Restarts)...)
			seen.Summary = fmt.Sprintf("The kubelet of %s is not healthy.", someOf(seen.Nodes))
		}
	}
	// Healthy kubelets say nothing of the machine that a given log came from, if that has not joined.
	seen.Absent = seen.Absent && (len(b.known.Nodes) > 1 || !givenLogsShow(b, KubeletUnhealthy))
	return seen
}
