package gcp

import (
	"cmp"
	"context"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/api/compute/v1"
	"google.golang.org/api/container/v1"

	"github.com/falterlab/falter/detectors/evidence"
)

func (r *reader) nodePool(ctx context.Context, cluster *container.Cluster, pool *container.NodePool) evidence.NodeGroup {
	config := cmp.Or(pool.Config, &container.NodeConfig{})
	group := evidence.NodeGroup{
		Name:        pool.Name,
		Zones:       pool.Locations,
		Spot:        config.Spot || config.Preemptible,
		Labels:      labels(cluster, pool.Name, config),
		Taints:      taints(config),
		Autoscaling: autoscaling(pool),
		Identity:    config.ServiceAccount,
		Needs:       needs(cluster),
	}

	var reading sync.WaitGroup
	zones := make([]zonalGroup, len(pool.InstanceGroupUrls))
	for i, url := range pool.InstanceGroupUrls {
		reading.Go(func() { zones[i] = r.zonalGroup(ctx, url) })
	}
	group.Shape = r.shape(ctx, pool, config)
	group.QuotaUse = quotaUse(group.Shape, config)
	reading.Wait()

	size, counted := 0, len(zones) > 0
	for _, zone := range zones {
		size, counted = size+zone.target, counted && zone.counted
		group.Machines = append(group.Machines, zone.machines...)
		group.LaunchErrors = append(group.LaunchErrors, zone.errors...)
	}
	if counted {
		group.Size = &evidence.GroupSize{Target: size}
	}
	statements := statements(cluster, pool)
	if len(group.LaunchErrors) == 0 {
		group.LaunchErrors = statedErrors(statements)
	}
	if i := slices.IndexFunc(statements, func(s string) bool { return strings.Contains(s, "have registered") }); i >= 0 {
		group.JoinFailure = statements[i]
	}
	return group
}

// conditions gives what GKE says is wrong with a pool. A failed creation is reported on the
// cluster, and concerns the pools that are not running.
func conditions(cluster *container.Cluster, pool *container.NodePool) []*container.StatusCondition {
	own := append(slices.Clone(pool.Conditions), &container.StatusCondition{Message: pool.StatusMessage})
	if pool.Status == "RUNNING" && len(cluster.NodePools) > 1 {
		return own
	}
	return append(slices.Concat(own, cluster.Conditions), &container.StatusCondition{Message: cluster.StatusMessage})
}

func statements(cluster *container.Cluster, pool *container.NodePool) []string {
	var texts []string
	for _, c := range conditions(cluster, pool) {
		if c.Message != "" && !slices.Contains(texts, c.Message) {
			texts = append(texts, c.Message)
		}
	}
	return texts
}

// zonalGroup is the managed instance group that holds a pool's machines in one zone.
type zonalGroup struct {
	counted  bool
	target   int
	machines []evidence.Machine
	errors   []evidence.LaunchError
}

// instanceFields leaves out the metadata, which holds the nodes' bootstrap secrets.
const instanceFields = "nextPageToken,items(name,status,creationTimestamp,tags/items,serviceAccounts/email," +
	"networkInterfaces(networkIP,subnetwork,accessConfigs/type))"

func (r *reader) zonalGroup(ctx context.Context, url string) zonalGroup {
	project, zone, name := segment(url, "projects"), segment(url, "zones"), url[strings.LastIndex(url, "/")+1:]
	managers := r.compute.InstanceGroupManagers
	getting := call{"compute.instanceGroupManagers.get", project}
	manager, ok := read(ctx, r, getting, managers.Get(project, zone, name).Context(ctx).Do)
	if !ok {
		return zonalGroup{}
	}
	group := zonalGroup{target: int(manager.TargetSize)}

	failures, _ := readPages(ctx, r, getting,
		func(token string) request[*compute.InstanceGroupManagersListErrorsResponse] {
			return managers.ListErrors(project, zone, name).PageToken(token).Context(ctx).Do
		},
		func(p *compute.InstanceGroupManagersListErrorsResponse) ([]*compute.InstanceManagedByIgmError, string) {
			return p.Items, p.NextPageToken
		})
	group.errors = datedErrors(zone, failures)

	filter := "name eq " + regexp.QuoteMeta(manager.BaseInstanceName) + "-[a-z0-9]+"
	var instances []*compute.Instance
	instances, group.counted = readPages(ctx, r, call{"compute.instances.list", project},
		func(token string) request[*compute.InstanceList] {
			return r.compute.Instances.List(project, zone).Filter(filter).Fields(instanceFields).PageToken(token).Context(ctx).Do
		},
		func(p *compute.InstanceList) ([]*compute.Instance, string) { return p.Items, p.NextPageToken })
	for _, instance := range instances {
		group.machines = append(group.machines, machine(zone, instance))
	}
	return group
}

func machine(zone string, instance *compute.Instance) evidence.Machine {
	m := evidence.Machine{Name: instance.Name, Zone: zone, CreatedAt: timestamp(instance.CreationTimestamp), Running: instance.Status == "RUNNING"}
	if instance.Tags != nil {
		m.Tags = instance.Tags.Items
	}
	for _, account := range instance.ServiceAccounts {
		m.Tags = append(m.Tags, account.Email)
	}
	if len(instance.NetworkInterfaces) > 0 {
		nic := instance.NetworkInterfaces[0]
		m.Subnet, m.Public = relative(nic.Subnetwork), len(nic.AccessConfigs) > 0
		m.Address, _ = netip.ParseAddr(nic.NetworkIP) // none yet while the machine is being made
	}
	return m
}

// timestamp gives the zero time, which stands for unknown, for text that is no date.
func timestamp(text string) time.Time {
	t, _ := time.Parse(time.RFC3339, text)
	return t.UTC()
}

func autoscaling(pool *container.NodePool) *evidence.SizeRange {
	switch a, zones := pool.Autoscaling, max(len(pool.Locations), 1); {
	case a == nil || !a.Enabled:
		return nil
	case a.TotalMaxNodeCount > 0:
		return &evidence.SizeRange{Min: int(a.TotalMinNodeCount), Max: int(a.TotalMaxNodeCount)}
	default:
		return &evidence.SizeRange{Min: int(a.MinNodeCount) * zones, Max: int(a.MaxNodeCount) * zones}
	}
}

func labels(cluster *container.Cluster, pool string, config *container.NodeConfig) map[string]string {
	family, _, _ := strings.Cut(config.MachineType, "-")
	all := map[string]string{
		"cloud.google.com/gke-nodepool":    pool,
		"cloud.google.com/machine-family":  family,
		"node.kubernetes.io/instance-type": config.MachineType,
		"topology.kubernetes.io/region":    regionOf(cluster.Location),
		"kubernetes.io/os":                 "linux",
	}
	if strings.HasPrefix(strings.ToUpper(config.ImageType), "WINDOWS") {
		all["kubernetes.io/os"] = "windows"
	}
	if config.Spot {
		all["cloud.google.com/gke-spot"] = "true"
	}
	if config.Preemptible {
		all["cloud.google.com/gke-preemptible"] = "true"
	}
	for _, accelerator := range config.Accelerators {
		all["cloud.google.com/gke-accelerator"] = accelerator.AcceleratorType
	}
	maps.Copy(all, config.Labels)
	return all
}

func taints(config *container.NodeConfig) []evidence.Taint {
	effects := map[string]string{"NO_SCHEDULE": "NoSchedule", "PREFER_NO_SCHEDULE": "PreferNoSchedule", "NO_EXECUTE": "NoExecute"}
	var all []evidence.Taint
	for _, t := range config.Taints {
		all = append(all, evidence.Taint{Key: t.Key, Value: t.Value, Effect: effects[t.Effect]})
	}
	return all
}
