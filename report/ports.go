package report

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"

	"github.com/falterlab/falter/detectors/evidence"
)

// portGrid shows the TCP connections that were tried: a row for each pair of machines, a column for each port.
type portGrid struct {
	Ports []uint16
	Rows  []portRow
}

type portRow struct {
	From, To string
	Cells    map[uint16]portCell
}

// portCell is how one attempt ended. Listener is the program that was seen on the port from inside.
type portCell struct{ Outcome, Tone, Listener string }

func newPortGrid(hosts []evidence.Host) portGrid {
	rows := map[[2]string]portRow{}
	ports := map[uint16]bool{}
	add := func(from string, self evidence.Host, dials evidence.Dials) {
		for _, dial := range dials {
			to, address, port := self, dial.To.Addr(), dial.To.Port()
			if !address.IsLoopback() {
				to = holderOf(hosts, address)
			}
			name := address.String()
			if to.Name != "" && to.Name != name {
				name = to.Name + " (" + name + ")"
			}
			key := [2]string{name, from}
			if _, seen := rows[key]; !seen {
				rows[key] = portRow{from, name, map[uint16]portCell{}}
			}
			listener, _ := evidence.HostListeners.Get(to).Accepting(dial.To)
			rows[key].Cells[port] = portCell{string(dial.Result), dialTone(dial.Result), listener.Process}
			ports[port] = true
		}
	}
	for _, h := range hosts {
		add(h.Name, h, evidence.HostDials.Get(h))
		add("your workstation", h, evidence.OperatorDials.Get(h))
	}
	return portGrid{
		Ports: slices.Sorted(maps.Keys(ports)),
		Rows:  slices.SortedFunc(maps.Values(rows), func(a, b portRow) int { return cmp.Or(cmp.Compare(a.To, b.To), cmp.Compare(a.From, b.From)) }),
	}
}

// holderOf gives the host that has an address, or the zero Host.
func holderOf(hosts []evidence.Host, address netip.Addr) evidence.Host {
	for _, h := range hosts {
		if h.Access.Address == address || evidence.HostNetwork.Get(h).Holds(address) {
			return h
		}
	}
	return evidence.Host{}
}

// dialTone keeps a refusal apart from a loss: a port on which nothing listens is refused too.
func dialTone(result evidence.DialResult) string {
	switch result {
	case evidence.DialOpen:
		return "good"
	case evidence.DialReset, evidence.DialRefused:
		return "doubt"
	default:
		return "bad"
	}
}
