package detectors

import (
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

// Check is one thing that was examined before an install, with the machines on which it passed, failed or could not be known.
type Check struct {
	Name    string   `json:"name"`
	Passed  []string `json:"passed"`
	Failed  []string `json:"failed"`
	Skipped []string `json:"skipped"`
}

// precondition is something that can be known before an install.
type precondition struct {
	name   string
	causes []Cause
	// applies is nil for one of every machine. known says whether its evidence was collected.
	applies, known func(*cluster.Node) bool
	// inCloud takes their place for one of a cloud.
	inCloud func(evidence.Cloud) bool
}

func collected[T any](fact evidence.Fact[T]) func(*cluster.Node) bool {
	return func(n *cluster.Node) bool {
		_, has := fact.Of(n.Host)
		return has
	}
}

func preconditions(b *scene) []precondition {
	plan := func(n *cluster.Node) evidence.Plan { return evidence.HostPlan.Get(n.Host) }
	hasPeers := func(*cluster.Node) bool { return len(b.Hosts) > 1 }
	entered := func(n *cluster.Node) bool { return n.Access.Entered }
	tried := func(n *cluster.Node) bool {
		return b.known.AllEntered() && !slices.ContainsFunc(b.known.FlowsFrom(n), func(f cluster.Flow) bool { return dialOf(f).Result == "" })
	}
	pinged := func(n *cluster.Node) bool {
		paths, has := evidence.HostPaths.Of(n.Host)
		return (has || len(b.known.FlowsFrom(n)) == 0) && entered(n) && !slices.ContainsFunc(paths, func(p evidence.Path) bool { return !p.Pinged })
	}
	return []precondition{
		{name: "SSH", causes: []Cause{SSHDDown, SSHKeyRejected, GuestNoIP}, known: entered},
		{name: "cloud-init", causes: []Cause{CloudInitNotRun}, known: collected(evidence.HostCloudInit)},
		{name: "roles", causes: []Cause{RolesMissing}, known: collected(evidence.HostPlan)},
		{name: "unique names and addresses", causes: []Cause{DuplicateHostname, IPConflict, WrongAddress}, known: collected(evidence.HostIdentity)},
		{name: "CPUs and memory", causes: []Cause{NodeUndersized}, known: collected(evidence.HostMachine)},
		{name: "free disk", causes: []Cause{DiskFull}, known: collected(evidence.HostDisks)},
		{name: "etcd's disk latency", causes: []Cause{EtcdSlowDisk}, applies: func(n *cluster.Node) bool { return plan(n).Has(evidence.EtcdRole) },
			known: func(n *cluster.Node) bool {
				return paceOf(evidence.HostEtcdSync.Get(n.Host), syncLimitOf(n.Host)) != paceUnknown
			}},
		{name: "ports are free", causes: []Cause{PortInUse}, known: examinedAsRoot},
		{name: "ports are open", causes: []Cause{PortBlocked}, applies: hasPeers, known: tried},
		{name: "routes", causes: []Cause{RouteMissing}, applies: hasPeers, known: collected(evidence.HostNetwork)},
		{name: "path MTU", causes: []Cause{MTUMismatch}, applies: hasPeers, known: pinged},
		{name: "DNS (needs --endpoint)", causes: []Cause{DNSFailure}, known: func(n *cluster.Node) bool { return plan(n).Endpoint != "" && examinedAsRoot(n) }},
		{name: "proxy", causes: []Cause{ProxyMisconfigured}, known: collected(evidence.HostProxies)},
		{name: "clock", causes: []Cause{ClockSkew}, known: collected(evidence.HostClock)},
		{name: "swap", causes: []Cause{SwapEnabled}, applies: func(n *cluster.Node) bool { return plan(n).Profile.Base == "kubeadm" }, known: examinedAsRoot},
		{name: "cgroups", causes: []Cause{CgroupMisconfigured}, known: collected(evidence.HostMachine)},
		{name: "kernel and limits", causes: []Cause{KernelPrerequisite, LimitsExhausted}, known: collected(evidence.HostUsage)},
		{name: "container runtime", causes: []Cause{RuntimeDown}, applies: func(n *cluster.Node) bool { return plan(n).Profile.Base == "kubeadm" || plan(n).Profile.Base == "rke" },
			known: func(n *cluster.Node) bool { service, _ := runtimeOf(n); return n.Has(service) }},
		{name: "no leftovers", causes: []Cause{StaleState}, known: examinedAsRoot},
		{name: "cloud access", causes: []Cause{CredentialsInvalid, APIDisabled}, inCloud: func(evidence.Cloud) bool { return true }},
		{name: "cloud quota (needs --nodes)", causes: []Cause{QuotaExceeded, CapacityUnavailable}, inCloud: func(c evidence.Cloud) bool { return b.PlannedNodes > 0 && c.Quotas != nil && c.Groups != nil }},
		{name: "cloud addresses (needs --nodes)", causes: []Cause{SubnetExhausted}, inCloud: func(c evidence.Cloud) bool { return b.PlannedNodes > 0 && c.Subnets != nil && c.Groups != nil }},
		{name: "cloud identity", causes: []Cause{IAMDisabled, IAMDenied}, inCloud: func(c evidence.Cloud) bool { return c.Identities != nil }},
	}
}

// beforeInstall reports whether the evidence is that of `falter check`.
func (b *scene) beforeInstall() bool {
	return b.PlannedNodes > 0 || slices.ContainsFunc(b.known.Nodes, collected(evidence.HostPlan))
}

// knowable returns the detectors that have something to go by.
func knowable(b *scene) []*Detector {
	if !b.beforeInstall() {
		return All()
	}
	list := preconditions(b)
	return slices.DeleteFunc(All(), func(d *Detector) bool {
		return !slices.ContainsFunc(list, func(p precondition) bool { return slices.Contains(p.causes, d.Cause) })
	})
}

// checks says how each precondition stands on each machine and cloud. A claim that another hides has still not passed.
func checks(b *scene, claims []claim) (all []Check) {
	for _, p := range preconditions(b) {
		check := Check{Name: p.name, Passed: []string{}, Failed: []string{}, Skipped: []string{}}
		sort := func(name, node string, known bool) {
			switch {
			case slices.ContainsFunc(claims, func(c claim) bool { return slices.Contains(p.causes, c.detector.Cause) && agree(c.Node, node) }):
				check.Failed = append(check.Failed, name)
			case known:
				check.Passed = append(check.Passed, name)
			default:
				check.Skipped = append(check.Skipped, name)
			}
		}
		for _, node := range b.known.Nodes {
			if p.inCloud == nil && (p.applies == nil || p.applies(node)) {
				sort(node.Name, node.Name, p.known(node))
			}
		}
		for _, cloud := range b.Clouds {
			if p.inCloud != nil {
				sort(cloud.Name(), "", p.inCloud(cloud))
			}
		}
		if len(check.Skipped) == 0 {
			check.Name, _, _ = strings.Cut(check.Name, " (needs")
		}
		if len(check.Passed)+len(check.Failed)+len(check.Skipped) > 0 {
			all = append(all, check)
		}
	}
	return all
}
