package detectors

import (
	"fmt"
	"strings"

	"github.com/falterlab/falter/detectors/evidence"
)

// operatorMachine names the machine that falter runs on, as a source of evidence.
const operatorMachine = "this machine"

var dialWording = map[evidence.DialResult]string{
	evidence.DialOpen:        "connected",
	evidence.DialReset:       "refused with a TCP reset",
	evidence.DialRejected:    "refused with an ICMP message",
	evidence.DialRefused:     "connection refused",
	evidence.DialUnreachable: "reported as unreachable",
}

func quoteDial(from string, dial evidence.Dial) Quote {
	outcome := dialWording[dial.Result]
	if dial.Result == evidence.DialSilent {
		outcome = fmt.Sprintf("no answer in %s", dial.Waited)
	}
	return Quote{Source: from + ": TCP probe", Text: fmt.Sprintf("%s: %s", dial.To, outcome)}
}

// viaOf is how a person gets a shell on the host.
func viaOf(h evidence.Host) Via {
	if h.Access.Entered && h.Access.Transport == evidence.TransportSSH {
		return ViaSSH
	}
	return ViaConsole
}

// givenLogsShow reports whether the symptom is in a log that the user gave, whose machine may not have been examined.
func givenLogsShow(b *evidence.Bundle, symptom SymptomID) bool {
	for _, log := range b.Logs {
		for _, sighting := range log.Sightings {
			if log.Node == "" && strings.HasPrefix(sighting.Pattern, string(symptom)+"/") {
				return true
			}
		}
	}
	return false
}

// show adds evidence from one node, and quotes only the first few nodes.
func (o *Observation) show(node string, quotes ...Quote) {
	o.Nodes = appendNew(o.Nodes, node)
	if len(o.Nodes) <= maxNamed {
		o.Shown = append(o.Shown, quotes...)
	}
}
