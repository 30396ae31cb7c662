package gcp

import (
	"cmp"
	"context"
	"math/bits"
	"net/netip"
	"slices"
	"sync"

	"google.golang.org/api/compute/v1"
	"google.golang.org/api/container/v1"

	"github.com/falterlab/falter/detectors/evidence"
)

// needs lists the connections that a GKE node opens in order to register.
func needs(cluster *container.Cluster) []evidence.Flow {
	private := cmp.Or(cluster.PrivateClusterConfig, &container.PrivateClusterConfig{}).PrivateEndpoint
	if c := cluster.ControlPlaneEndpointsConfig; c != nil && c.IpEndpointsConfig != nil {
		private = cmp.Or(c.IpEndpointsConfig.PrivateEndpoint, private)
	}
	var flows []evidence.Flow
	if address, err := netip.ParseAddr(cmp.Or(private, cluster.Endpoint)); err == nil {
		flows = append(flows, evidence.Flow{To: "the control plane", Addresses: []netip.Addr{address}, Protocol: "tcp", Port: 443})
	}
	// These are private.googleapis.com and restricted.googleapis.com. DNS decides what nodes really dial.
	apis := []netip.Addr{netip.AddrFrom4([4]byte{199, 36, 153, 8}), netip.AddrFrom4([4]byte{199, 36, 153, 4})}
	return append(flows, evidence.Flow{To: "Google's APIs", Addresses: apis, Protocol: "tcp", Port: 443, Presumed: true})
}

// subnets reads the subnets of the cluster's pools in the project that owns them, which in
// a Shared VPC is the host project.
func (r *reader) subnets(ctx context.Context, cluster *container.Cluster) []evidence.Subnet {
	if cluster.NetworkConfig == nil || cluster.NetworkConfig.Network == "" {
		return nil
	}
	project, name := segment(cluster.NetworkConfig.Network, "projects"), segment(cluster.NetworkConfig.Network, "networks")
	region := regionOf(cluster.Location)

	var (
		reading   sync.WaitGroup
		firewalls []evidence.Firewall
		paths     *egress
		idle      map[string]int
	)
	network, ok := read(ctx, r, call{"compute.networks.get", project}, r.compute.Networks.Get(project, name).Context(ctx).Do)
	if ok {
		reading.Go(func() { firewalls = r.firewalls(ctx, project, network) })
		reading.Go(func() { paths = r.egress(ctx, project, region, network) })
	}
	reading.Go(func() { idle = r.idleAddresses(ctx, region, project) })
	reading.Wait()

	var subnets []evidence.Subnet
	for _, id := range subnetsOf(cluster) {
		subnet := evidence.Subnet{ID: id, Name: segment(id, "subnetworks"), Network: name, Region: region, Account: project, Firewalls: firewalls}
		found, ok := read(ctx, r, call{"compute.subnetworks.get", project},
			r.compute.Subnetworks.Get(project, region, subnet.Name).Views("WITH_UTILIZATION").Context(ctx).Do)
		if ok {
			subnet.Ranges = ranges(found, podRanges(cluster), idle[id])
			subnet.Routing = paths.routing(id, found.PrivateIpGoogleAccess)
		}
		subnets = append(subnets, subnet)
	}
	return subnets
}

func subnetsOf(cluster *container.Cluster) []string {
	ids := []string{relative(cluster.NetworkConfig.Subnetwork)}
	for _, pool := range cluster.NodePools {
		if pool.NetworkConfig != nil {
			ids = append(ids, relative(pool.NetworkConfig.Subnetwork))
		}
	}
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return segment(id, "subnetworks") == "" })
}

// podRanges gives the addresses that a node takes from each pod range: the power of two
// that holds twice its pods.
func podRanges(cluster *container.Cluster) map[string]int64 {
	perNode := map[string]int64{}
	for _, pool := range cluster.NodePools {
		name := cmp.Or(cmp.Or(pool.NetworkConfig, &container.NodeNetworkConfig{}).PodRange,
			cmp.Or(cluster.IpAllocationPolicy, &container.IPAllocationPolicy{}).ClusterSecondaryRangeName)
		size := int64(1) << bits.Len64(uint64(2*maxPods(pool)-1))
		if 0 < pool.PodIpv4CidrSize && pool.PodIpv4CidrSize <= 32 {
			size = 1 << (32 - pool.PodIpv4CidrSize)
		}
		perNode[name] = max(perNode[name], size)
	}
	return perNode
}

func ranges(subnet *compute.Subnetwork, podRanges map[string]int64, idle int) []evidence.AddressRange {
	if subnet.UtilizationDetails == nil {
		return nil
	}
	var all []evidence.AddressRange
	add := func(r evidence.AddressRange, cidr string) {
		for _, use := range subnet.UtilizationDetails.Ipv4Utilizations {
			if prefix, err := netip.ParsePrefix(cidr); err == nil && use.RangeName == r.Name {
				r.Prefix, r.Free = prefix, use.TotalFreeIp
				all = append(all, r)
			}
		}
	}
	add(evidence.AddressRange{PerMachine: 1, Idle: idle}, subnet.IpCidrRange)
	for _, secondary := range subnet.SecondaryIpRanges {
		if perNode := podRanges[secondary.RangeName]; perNode > 0 {
			add(evidence.AddressRange{Name: secondary.RangeName, PerMachine: perNode}, secondary.IpCidrRange)
		}
	}
	return all
}

// idleAddresses counts the unused static addresses by subnet. In a Shared VPC, both the
// host project and the cluster's can hold some.
func (r *reader) idleAddresses(ctx context.Context, region, hostProject string) map[string]int {
	idle := map[string]int{}
	for _, project := range slices.Compact([]string{hostProject, r.project}) {
		addresses, _ := readPages(ctx, r, call{"compute.addresses.list", project},
			func(token string) request[*compute.AddressList] {
				return r.compute.Addresses.List(project, region).PageToken(token).Context(ctx).Do
			},
			func(p *compute.AddressList) ([]*compute.Address, string) { return p.Items, p.NextPageToken })
		for _, address := range addresses {
			if address.Status == "RESERVED" {
				idle[relative(address.Subnetwork)]++
			}
		}
	}
	return idle
}
