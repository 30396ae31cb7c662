package aws

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/falterlab/falter/detectors/collect/internal/clouds"
	"github.com/falterlab/falter/detectors/evidence"
)

const (
	mib            = 1 << 20
	defaultMaxPods = 110
	// mostFilterValues is how many values EC2 takes in the filters of one call.
	mostFilterValues = 200
)

// instanceTypes gives all of the named types, or none.
func (r *reader) instanceTypes(ctx context.Context, names []string) []instanceType {
	var all []instanceType
	for some := range slices.Chunk(names, mostFilterValues) {
		types, _ := describe[instanceTypePage](ctx, r, "DescribeInstanceTypes", filters{"instance-type": some}.query())
		all = append(all, types...)
	}
	if len(all) != len(names) {
		return nil
	}
	return all
}

// shape takes the most that any of the group's types offers.
func (p *pool) shape(types []instanceType) evidence.MachineShape {
	shape := evidence.MachineShape{Type: strings.Join(p.types, ",")}
	if len(types) > 0 {
		shape.Allocatable = map[string]int64{}
	}
	for _, t := range types {
		shape.CPUs, shape.MemoryBytes = max(shape.CPUs, t.CPUs), max(shape.MemoryBytes, t.MemoryMiB*mib)
		for resource, amount := range p.allocatable(t) {
			shape.Allocatable[resource] = max(shape.Allocatable[resource], amount)
		}
	}
	return shape
}

// allocatable takes off what EKS's own images reserve; any other image may reserve nothing.
// The kernel's share of the memory is not known, so a real node offers a little less.
func (p *pool) allocatable(t instanceType) map[string]int64 {
	// Each pod takes one of the machine's addresses, unless the network plugin is set to do otherwise.
	pods := t.Interfaces*(t.AddressesEach-1) + 2
	offer := map[string]int64{"cpu": t.CPUs * 1000, "memory": t.MemoryMiB * mib, "pods": max(pods, defaultMaxPods)}
	if p.managed != nil && p.managed.AmiType != ekstypes.AMITypesCustom && !p.windows() {
		offer["cpu"] -= clouds.ReservedCPU(offer["cpu"])
		offer["memory"] -= (255+11*min(pods, defaultMaxPods))*mib + clouds.EvictionThreshold
	}
	for _, gpu := range t.GPUs {
		offer[strings.ToLower(gpu.Maker)+".com/gpu"] += gpu.Count
	}
	return offer
}

func (p *pool) windows() bool {
	return p.managed != nil && strings.HasPrefix(string(p.managed.AmiType), "WINDOWS")
}

func (p *pool) labels(types []instanceType, region string) map[string]string {
	all := map[string]string{"topology.kubernetes.io/region": region}
	if len(p.types) == 1 {
		all["node.kubernetes.io/instance-type"] = p.types[0]
	}
	for _, t := range types {
		all["kubernetes.io/arch"] = "amd64"
		if slices.Contains(t.Architectures, "arm64") {
			all["kubernetes.io/arch"] = "arm64"
		}
	}
	if p.managed != nil {
		all["eks.amazonaws.com/nodegroup"], all["eks.amazonaws.com/capacityType"] = p.Name, string(p.managed.CapacityType)
		all["kubernetes.io/os"] = "linux"
		if p.windows() {
			all["kubernetes.io/os"] = "windows"
		}
		maps.Copy(all, p.managed.Labels)
	}
	maps.Copy(all, p.templateTags("label"))
	return all
}

func (p *pool) taints() []evidence.Taint {
	var all []evidence.Taint
	if p.managed != nil {
		effects := map[ekstypes.TaintEffect]string{"NO_SCHEDULE": "NoSchedule", "PREFER_NO_SCHEDULE": "PreferNoSchedule", "NO_EXECUTE": "NoExecute"}
		for _, t := range p.managed.Taints {
			all = append(all, evidence.Taint{Key: aws.ToString(t.Key), Value: aws.ToString(t.Value), Effect: effects[t.Effect]})
		}
	}
	tags := p.templateTags("taint")
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		value, effect, valid := strings.Cut(tags[key], ":")
		if taint := (evidence.Taint{Key: key, Value: value, Effect: effect}); valid && !slices.Contains(all, taint) {
			all = append(all, taint)
		}
	}
	return all
}

// templateTags gives the tags by which a group tells the cluster autoscaler what its nodes are like.
func (p *pool) templateTags(kind string) map[string]string {
	if p.scaling == nil {
		return nil
	}
	found := map[string]string{}
	for _, tag := range p.scaling.Tags {
		if key, ok := strings.CutPrefix(aws.ToString(tag.Key), "k8s.io/cluster-autoscaler/node-template/"+kind+"/"); ok {
			found[key] = aws.ToString(tag.Value)
		}
	}
	return found
}
