package clouds

import "math"

// EvictionThreshold is the memory that a kubelet keeps free by default.
const EvictionThreshold = 100 << 20

// Tier reserves a percentage of the next Size units.
type Tier struct {
	Size    int64
	Percent float64
}

// Reserved is how much of a resource the tiers keep from pods.
func Reserved(total int64, tiers []Tier) (reserved int64) {
	for _, t := range tiers {
		part := min(total, t.Size)
		reserved, total = reserved+int64(float64(part)*t.Percent/100), total-part
	}
	return reserved
}

// ReservedCPU is how many thousandths of a CPU both GKE and EKS keep for the system.
func ReservedCPU(thousandths int64) int64 {
	return Reserved(thousandths, []Tier{{1000, 6}, {1000, 1}, {2000, 0.5}, {math.MaxInt64, 0.25}})
}
