package gcp

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"google.golang.org/api/compute/v1"
	"google.golang.org/api/container/v1"

	"github.com/falterlab/falter/detectors/collect/internal/clouds"
	"github.com/falterlab/falter/detectors/evidence"
)

const (
	mib = 1 << 20
	gib = 1 << 30

	defaultMaxPods = 110
	defaultDiskGB  = 100
)

func (r *reader) shape(ctx context.Context, pool *container.NodePool, config *container.NodeConfig) evidence.MachineShape {
	shape := evidence.MachineShape{Type: config.MachineType}
	if len(pool.Locations) == 0 || shape.Type == "" {
		return shape
	}
	machineType, ok := read(ctx, r, call{"compute.machineTypes.get", r.project},
		r.compute.MachineTypes.Get(r.project, pool.Locations[0], shape.Type).Context(ctx).Do)
	if !ok {
		return shape
	}
	shape.CPUs, shape.MemoryBytes = machineType.GuestCpus, machineType.MemoryMb*mib
	shape.Allocatable = allocatable(machineType)
	shape.Allocatable["pods"] = maxPods(pool)
	for _, a := range config.Accelerators {
		clients := int64(1)
		if a.GpuSharingConfig != nil {
			clients = max(clients, a.GpuSharingConfig.MaxSharedClientsPerGpu)
		}
		shape.Allocatable["nvidia.com/gpu"] += a.AcceleratorCount * clients
	}
	return shape
}

func maxPods(pool *container.NodePool) int64 {
	return cmp.Or(cmp.Or(pool.MaxPodsConstraint, &container.MaxPodsConstraint{}).MaxPodsPerNode, defaultMaxPods)
}

// allocatable takes off what GKE reserves for the system. The kernel's own share of the
// memory is not known, so a real node offers a little less.
func allocatable(t *compute.MachineType) map[string]int64 {
	cpu, memory := t.GuestCpus*1000, t.MemoryMb*mib
	reservedCPU := clouds.ReservedCPU(cpu)
	if t.IsSharedCpu && strings.HasPrefix(t.Name, "e2-") {
		reservedCPU = 1060
	}
	reservedMemory := clouds.Reserved(memory, []clouds.Tier{
		{Size: 4 * gib, Percent: 25}, {Size: 4 * gib, Percent: 20}, {Size: 8 * gib, Percent: 10}, {Size: 112 * gib, Percent: 6}, {Size: math.MaxInt64, Percent: 2},
	})
	return map[string]int64{"cpu": cpu - reservedCPU, "memory": memory - max(reservedMemory, 255*mib) - clouds.EvictionThreshold}
}

// quotaUse covers every quota that may apply; a launch error says which one does.
func quotaUse(shape evidence.MachineShape, config *container.NodeConfig) map[string]float64 {
	disks := "SSD_TOTAL_GB"
	if config.DiskType == "pd-standard" {
		disks = "DISKS_TOTAL_GB"
	}
	use := map[string]float64{"INSTANCES": 1, "IN_USE_ADDRESSES": 1, disks: float64(cmp.Or(config.DiskSizeGb, defaultDiskGB))}
	if shape.CPUs > 0 {
		family, _, _ := strings.Cut(strings.ToUpper(shape.Type), "-")
		for _, id := range []string{"CPUS", "CPUS_ALL_REGIONS", "PREEMPTIBLE_CPUS", family + "_CPUS"} {
			use[id] = float64(shape.CPUs)
		}
	}
	for _, a := range config.Accelerators {
		model := strings.NewReplacer("-TESLA", "", "-", "_").Replace(strings.ToUpper(a.AcceleratorType))
		for _, id := range []string{model + "_GPUS", "PREEMPTIBLE_" + model + "_GPUS", "GPUS_ALL_REGIONS"} {
			use[id] = float64(a.AcceleratorCount)
		}
	}
	return use
}

// quotasAndDefaultAccount reads the region and the project, which holds both.
func (r *reader) quotasAndDefaultAccount(ctx context.Context, regionName string) (quotas []evidence.Quota, account string) {
	add := func(region string, list []*compute.Quota) {
		for _, q := range list {
			if !slices.ContainsFunc(quotas, func(known evidence.Quota) bool { return known.ID == q.Metric }) {
				quotas = append(quotas, evidence.Quota{ID: q.Metric, Region: region, Limit: q.Limit, Used: q.Usage})
			}
		}
	}
	region, regionRead := read(ctx, r, call{"compute.regions.get", r.project}, r.compute.Regions.Get(r.project, regionName).Context(ctx).Do)
	project, projectRead := read(ctx, r, call{"compute.projects.get", r.project},
		r.compute.Projects.Get(r.project).Fields("quotas", "defaultServiceAccount").Context(ctx).Do)
	if projectRead {
		account = project.DefaultServiceAccount
	}
	// Some names stand for both a regional and a global quota, and machines count against the first.
	if regionRead {
		add(regionName, region.Quotas)
		if projectRead && len(quotas) > 0 {
			add("", project.Quotas)
		}
	}
	return quotas, account
}
