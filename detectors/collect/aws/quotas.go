package aws

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/servicequotas"

	"github.com/falterlab/falter/detectors/evidence"
)

// quotaClass holds the codes of the two quotas on the vCPUs of some families of machines.
type quotaClass struct{ onDemand, spot string }

// classOf goes by the letters that start a type's name. It gives the zero class for an unknown family.
func classOf(instanceType string) quotaClass {
	switch instanceType[:max(strings.IndexAny(instanceType, "0123456789-"), 0)] {
	case "a", "c", "d", "h", "i", "im", "is", "m", "r", "t", "z":
		return quotaClass{"L-1216C47A", "L-34B43A08"}
	case "g", "gr", "vt":
		return quotaClass{"L-DB2E81BA", "L-3819A6DF"}
	case "p":
		return quotaClass{"L-417A185B", "L-7212CCBC"}
	case "x":
		return quotaClass{"L-7295265B", "L-E3A00192"}
	case "f":
		return quotaClass{"L-74FC7D96", "L-88CF9481"}
	case "inf":
		return quotaClass{"L-1945791B", "L-B5D1601B"}
	case "trn":
		return quotaClass{"L-2C3B7624", "L-6B0D517C"}
	case "dl":
		return quotaClass{"L-6E869C2A", "L-85EED4F7"}
	case "hpc":
		return quotaClass{onDemand: "L-F7808C92"}
	case "u":
		return quotaClass{onDemand: "L-43DA4232"}
	}
	return quotaClass{}
}

// quotaClass is zero unless all of the group's types share one: EC2's errors name no quota.
func (p *pool) quotaClass() quotaClass {
	if len(p.types) == 0 || slices.ContainsFunc(p.types, func(t string) bool { return classOf(t) != classOf(p.types[0]) }) {
		return quotaClass{}
	}
	return classOf(p.types[0])
}

func (p *pool) quotaUse() map[string]float64 {
	use, class := map[string]float64{}, p.quotaClass()
	code := class.onDemand
	if p.Spot {
		code = class.spot
	}
	if code != "" {
		use[code] = float64(p.Shape.CPUs)
	}
	return use
}

// quotas reads those that the groups count against.
func (r *reader) quotas(ctx context.Context, pools []*pool) []evidence.Quota {
	var codes []string
	for _, p := range pools {
		codes = slices.AppendSeq(codes, maps.Keys(p.QuotaUse))
		for _, e := range p.LaunchErrors {
			codes = append(codes, e.Quota)
		}
	}
	var quotas []evidence.Quota
	for _, code := range distinct(codes) {
		found, err := servicequotas.NewFromConfig(r.config).GetServiceQuota(ctx, &servicequotas.GetServiceQuotaInput{ServiceCode: aws.String("ec2"), QuotaCode: &code})
		if r.ok("servicequotas:GetServiceQuota", err) && found.Quota != nil && found.Quota.Value != nil {
			quotas = append(quotas, evidence.Quota{ID: code, Title: aws.ToString(found.Quota.QuotaName), Region: r.config.Region, Limit: *found.Quota.Value})
		}
	}
	if len(quotas) == 0 {
		return nil
	}
	used, counted := r.vCPUsInUse(ctx)
	if !counted {
		return nil
	}
	for i := range quotas {
		quotas[i].Used = used[quotas[i].ID]
	}
	return quotas
}

// vCPUsInUse adds up the region's machines by quota. Each counts with its type's default vCPUs.
func (r *reader) vCPUsInUse(ctx context.Context) (map[string]float64, bool) {
	query := filters{"instance-state-name": {"pending", "running"}}.query()
	query.Set("MaxResults", "1000")
	instances, ok := describe[instancePage](ctx, r, "DescribeInstances", query)
	var names []string
	for _, i := range instances {
		names = append(names, i.Type)
	}
	cpus := map[string]float64{}
	for _, t := range r.instanceTypes(ctx, distinct(names)) {
		cpus[t.Name] = float64(t.CPUs)
	}
	used := map[string]float64{}
	for _, i := range instances {
		switch i.Lifecycle {
		case "":
			used[classOf(i.Type).onDemand] += cpus[i.Type]
		case "spot":
			used[classOf(i.Type).spot] += cpus[i.Type]
		}
	}
	return used, ok && (len(instances) == 0 || len(cpus) > 0)
}
