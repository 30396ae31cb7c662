package gcp

import (
	"context"
	"net/netip"
	"slices"
	"strings"

	"google.golang.org/api/compute/v1"

	"github.com/falterlab/falter/detectors/evidence"
)

// egress is every way out of a network, in one region.
type egress struct {
	routes []evidence.CloudRoute
	nats   []*compute.RouterNat
}

// egress returns nil when the network may have routes that the API does not list:
// those learnt by BGP, or imported from a peer.
func (r *reader) egress(ctx context.Context, project, region string, network *compute.Network) *egress {
	listing := call{"compute.routes.list", project}
	routes, routesRead := readPages(ctx, r, listing,
		func(token string) request[*compute.RouteList] {
			return r.compute.Routes.List(project).PageToken(token).Context(ctx).Do
		},
		func(p *compute.RouteList) ([]*compute.Route, string) { return p.Items, p.NextPageToken })
	routers, routersRead := readPages(ctx, r, call{"compute.routers.list", project},
		func(token string) request[*compute.RouterAggregatedList] {
			return r.compute.Routers.AggregatedList(project).PageToken(token).Context(ctx).Do
		},
		func(p *compute.RouterAggregatedList) (routers []*compute.Router, next string) {
			for _, scoped := range p.Items {
				routers = append(routers, scoped.Routers...)
			}
			return routers, p.NextPageToken
		})
	if !routesRead || !routersRead {
		return nil
	}

	var e egress
	learns := slices.ContainsFunc(network.Peerings, func(p *compute.NetworkPeering) bool { return p.ImportCustomRoutes })
	for _, router := range routers {
		if segment(router.Network, "networks") != network.Name {
			continue
		}
		learns = learns || len(router.BgpPeers) > 0
		if segment(router.Region, "regions") == region {
			e.nats = append(e.nats, router.Nats...)
		}
	}
	if learns {
		r.skip(listing, "network "+network.Name+" learns routes by BGP or from a peer, which the API does not list, so no route is judged")
		return nil
	}
	for _, route := range routes {
		destination, err := netip.ParsePrefix(route.DestRange)
		working := route.RouteStatus == "" || route.RouteStatus == "ACTIVE"
		if err == nil && working && segment(route.Network, "networks") == network.Name {
			e.routes = append(e.routes, evidence.CloudRoute{
				Name: route.Name, Destination: destination, Priority: route.Priority, Tags: route.Tags, Internet: route.NextHopGateway != "",
			})
		}
	}
	return &e
}

func (e *egress) routing(subnet string, privateGoogleAccess bool) *evidence.Routing {
	if e == nil {
		return nil
	}
	translated := slices.ContainsFunc(e.nats, func(nat *compute.RouterNat) bool {
		return strings.HasPrefix(nat.SourceSubnetworkIpRangesToNat, "ALL_SUBNETWORKS") ||
			slices.ContainsFunc(nat.Subnetworks, func(s *compute.RouterNatSubnetworkToNat) bool { return relative(s.Name) == subnet })
	})
	return &evidence.Routing{Routes: e.routes, NeedsPublicAddress: !translated && !privateGoogleAccess}
}
