package scenarios

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/falterlab/falter/detectors"
)

// SchemaFile is the name of the JSON Schema that editors find beside a new scenario.
const SchemaFile = "scenario.schema.json"

const scaffoldHead = "# yaml-language-server: $schema=./" + SchemaFile + "\nname: %s\n"

const liveScaffold = scaffoldHead + `summary: The first machine does not forward packets, so kubeadm refuses it.
cluster: {controlPlanes: 1, workers: 0}
faults:
  - when: before-init # before-boot, before-init, before-join, running or provisioned
    script: # three commands for sh -ec, as root in the node
      node: cp1
      inject: sysctl -w net.ipv4.ip_forward=0
      prove: grep -x 0 /proc/sys/net/ipv4/ip_forward # exits 0 when the fault bites
      lift: sysctl -w net.ipv4.ip_forward=1
expect:
  log: ip_forward # a pattern in what the user would see
  findings: # all of them, and no more; "falter explain" lists the causes
    - {cause: kernel-prerequisite, node: cp1}
`

// Scaffold returns the text of a scenario that runs as it stands.
func Scaffold(name string) string { return fmt.Sprintf(liveScaffold, strconv.Quote(name)) }

// ScaffoldReplay returns the text of a scenario that replays a bundle, and expects what is found in it today.
func ScaffoldReplay(name, bundleFile string, found detectors.Report) string {
	text := fmt.Sprintf(scaffoldHead+"summary: A real incident, replayed from its bundle.\nreplay:\n  broken: [%q]\n# What falter finds today. Put the true cause here.\nexpect:\n  findings:", strconv.Quote(name), bundleFile)
	if len(found.Findings) == 0 {
		text += " []"
	}
	for _, f := range found.Findings {
		text += fmt.Sprintf("\n    - {cause: %s, node: %q}", f.Cause, f.Node)
	}
	var symptoms []string
	for _, s := range found.Symptoms {
		symptoms = append(symptoms, string(s.Symptom))
	}
	return strings.ReplaceAll(text, `, node: ""}`, "}") + "\n  symptoms: [" + strings.Join(symptoms, ", ") + "]\n"
}

// SchemaJSON returns Schema as its file holds it.
func SchemaJSON() ([]byte, error) {
	text, err := json.MarshalIndent(Schema(), "", "  ")
	return append(text, '\n'), err
}
