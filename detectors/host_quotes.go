package detectors

import (
	"fmt"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/falterlab/falter/detectors/evidence"
	"github.com/falterlab/falter/detectors/internal/cluster"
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
func givenLogsShow(b *scene, symptom SymptomID) bool {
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

// measured quotes what a probe found on a node.
func measured(node *cluster.Node, probe, format string, args ...any) []Quote {
	return []Quote{{Source: node.Name + ": " + probe, Text: fmt.Sprintf(format, args...)}}
}

// at is a step on an examined node. Each of the values is quoted, and stands where the command has a verb.
func at(node *cluster.Node, effect Effect, why, command string, values ...any) Step {
	if len(values) > 0 {
		command = shell(command, values...)
	}
	return Step{Where: node.Name, Via: viaOf(node.Host), Effect: effect, Why: why, Command: command}
}

// shell is fmt.Sprintf with every value quoted for a shell. A list becomes several words.
func shell(command string, values ...any) string {
	quoted := make([]any, len(values))
	for i, value := range values {
		if words, isList := value.([]string); isList {
			quoted[i] = shellescape.QuoteCommand(words)
		} else {
			quoted[i] = shellescape.Quote(fmt.Sprint(value))
		}
	}
	return fmt.Sprintf(command, quoted...)
}

func inMebibytes(bytes int64) string { return fmt.Sprintf("%d MiB", bytes>>20) }

// restartIfRunning restarts a kubelet that is set up, and leaves one that waits for kubeadm alone.
const restartIfRunning = `systemctl reset-failed kubelet 2>/dev/null; systemctl try-restart kubelet`
