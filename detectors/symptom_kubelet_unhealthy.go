package detectors

var _ = registerSymptom(Symptom{
	ID: KubeletUnhealthy,
	Page: Page{
		Title:      "The kubelet does not start, or is not healthy",
		What:       "The kubelet runs every pod on a node, the control plane's included. An installer sees only that its health port stays shut; the kubelet's own log says why it exits.",
		LookAlikes: "Before `kubeadm init` or `join` has written its configuration, a kubelet that restarts every few seconds is normal.",
		Fix:        "On the node, run `journalctl -u kubelet --no-pager | falter diagnose -`. On k3s the unit is `k3s` or `k3s-agent`; RKE2 writes `/var/lib/rancher/rke2/agent/logs/kubelet.log`; on RKE use `docker logs kubelet`.",
	},
	Candidates: []Cause{SwapEnabled},
	Hides:      []SymptomID{NodesMissing, NodeNotReady},
	ClearedBy:  nodeStarted,
	Messages: []Message{
		{Name: "healthz", Phrases: []string{"the kubelet isn't running or healthy", "The kubelet is not healthy after"},
			Says: "The kubelet did not answer its health check"},
	},
})
