package host

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
)

var _ = register(probe{
	name: "operator-dials",
	fromOperator: func(ctx context.Context, node *cluster.Node, _ *cluster.Cluster) func(*gathered) {
		targets := outsideTargets(node)
		if len(targets) == 0 || node.Access.Proxied {
			return nil
		}
		dials := make(evidence.Dials, len(targets))
		var group sync.WaitGroup
		for i, to := range targets {
			group.Go(func() { dials[i] = dialFromHere(ctx, to) })
		}
		group.Wait()
		dials = slices.DeleteFunc(dials, func(d evidence.Dial) bool { return d.Result == "" })
		return func(g *gathered) { evidence.OperatorDials.Set(&g.Host, dials) }
	},
})

func dialFromHere(ctx context.Context, to netip.AddrPort) evidence.Dial {
	dialer := net.Dialer{Timeout: outsideSilence}
	refusal := watchRefusal(&dialer)
	conn, err := dialer.DialContext(ctx, "tcp", to.String())
	dial, kind := evidence.Dial{To: to}, refusal()
	var failure net.Error
	switch {
	case err == nil:
		conn.Close()
		dial.Result = evidence.DialOpen
	case ctx.Err() != nil: // cut short, so nothing is known
	case errors.As(err, &failure) && failure.Timeout():
		dial.Result, dial.Waited = evidence.DialSilent, outsideSilence
	case strings.Contains(err.Error(), "refused"): // Windows has no ECONNREFUSED
		dial.Result = kind
	default:
		dial.Result = evidence.DialUnreachable
	}
	return dial
}
