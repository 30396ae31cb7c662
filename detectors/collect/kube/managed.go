package kube

import (
	"context"
	"slices"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// object is what is read of Rancher's and Cluster API's clusters and machines.
type object struct {
	Metadata metav1.ObjectMeta
	Spec     struct {
		ClusterName string
		RKEConfig   *struct{ MachinePools []machinePool }
	}
	Status struct {
		Ready          bool
		Phase          string
		FailureMessage string
		Addresses      []struct{ Address string }
		NodeRef        struct{ Name string }
		Conditions     []struct{ Type, Status, Message string }
	}
}

type machinePool struct {
	Quantity                               *int
	EtcdRole, ControlPlaneRole, WorkerRole bool
}

// problems returns the messages of the conditions that do not hold.
func (o object) problems() (messages []string) {
	if o.Status.FailureMessage != "" {
		messages = append(messages, o.Status.FailureMessage)
	}
	for _, c := range o.Status.Conditions {
		if c.Status != "True" && c.Message != "" && !slices.Contains(messages, c.Message) {
			messages = append(messages, c.Message)
		}
	}
	return messages
}

func (o object) ready() bool {
	return o.Status.Ready || slices.ContainsFunc(o.Status.Conditions, func(c struct{ Type, Status, Message string }) bool {
		return (c.Type == "Ready" || c.Type == "Available") && c.Status == "True"
	})
}

// roleLabels are the labels by which Rancher and Cluster API give a machine its roles.
var roleLabels = map[string][]string{
	"rke.cattle.io/etcd-role": {"etcd"}, "rke.cattle.io/control-plane-role": {"controlplane"}, "rke.cattle.io/worker-role": {"worker"},
	"cluster.x-k8s.io/control-plane": {"controlplane"}, "cluster.x-k8s.io/deployment-name": {"worker"},
}

// managedClusters reads the clusters that are not ready, or that have a machine which is not a node.
func (r *reader) managedClusters(ctx context.Context) []evidence.ManagedCluster {
	inGroup := func(group, kind string) []object {
		var served metav1.APIGroup
		if r.api.Get(ctx, "/apis/"+group, &served) != nil {
			return nil // not a management cluster of this kind
		}
		return list[object](ctx, r, kind+"."+group, "/apis/"+served.PreferredVersion.GroupVersion+"/"+kind)
	}
	machines := inGroup("cluster.x-k8s.io", "machines")
	var stuck []evidence.ManagedCluster
	seen := map[string]bool{}
	// Rancher makes a Cluster API object of the same name for each of its own, which says less.
	for _, o := range slices.Concat(inGroup("provisioning.cattle.io", "clusters"), inGroup("cluster.x-k8s.io", "clusters")) {
		cluster := evidence.ManagedCluster{Name: o.Metadata.Namespace + "/" + o.Metadata.Name, CreatedAt: o.Metadata.CreationTimestamp.Time, Problems: o.problems()}
		if seen[cluster.Name] {
			continue
		}
		seen[cluster.Name] = true
		if config := o.Spec.RKEConfig; config != nil {
			cluster.Custom, cluster.PoolRoles = len(config.MachinePools) == 0, poolRoles(config.MachinePools)
		}
		for _, m := range machines {
			if m.Metadata.Namespace == o.Metadata.Namespace && m.Spec.ClusterName == o.Metadata.Name {
				cluster.Machines = append(cluster.Machines, managedMachine(m))
			}
		}
		if !o.ready() || slices.ContainsFunc(cluster.Machines, func(m evidence.ManagedMachine) bool { return m.Node == "" }) {
			stuck = append(stuck, cluster)
		}
	}
	return stuck
}

func poolRoles(pools []machinePool) (roles []string) {
	for _, pool := range pools {
		for role, has := range map[string]bool{"etcd": pool.EtcdRole, "controlplane": pool.ControlPlaneRole, "worker": pool.WorkerRole} {
			if has && (pool.Quantity == nil || *pool.Quantity > 0) {
				roles = append(roles, role)
			}
		}
	}
	slices.Sort(roles)
	return slices.Compact(roles)
}

func managedMachine(m object) evidence.ManagedMachine {
	machine := evidence.ManagedMachine{Name: m.Metadata.Name, Node: m.Status.NodeRef.Name, Problems: m.problems()}
	_, byRancher := m.Metadata.Labels["rke.cattle.io/cluster-name"]
	for label, roles := range roleLabels {
		// Rancher's pools are deployments whatever their roles.
		if value, has := m.Metadata.Labels[label]; has && value != "false" && (!byRancher || strings.HasPrefix(label, "rke.")) {
			machine.Roles = append(machine.Roles, roles...)
		}
	}
	slices.Sort(machine.Roles)
	machine.Roles = slices.Compact(machine.Roles)
	for _, address := range m.Status.Addresses {
		machine.Addresses = append(machine.Addresses, address.Address)
	}
	return machine
}
