// Package scenarios is the catalogue of failures, one YAML file each, and the loader of such files.
//
// The types are the file format: their tags make the JSON Schema, against which files are checked.
package scenarios

import (
	"io/fs"
	"slices"

	"github.com/falterlab/falter/detectors"
	"github.com/falterlab/falter/harness/cloud"
	"github.com/falterlab/falter/harness/provision"
	"github.com/falterlab/falter/report"
)

// Scenario is one way for a provisioning to fail, and what must be made of it.
type Scenario struct {
	Name     string      `json:"name" jsonschema:"required,format=name" jsonschema_description:"Lower-case letters, digits and dashes."`
	Summary  string      `json:"summary" jsonschema_description:"What goes wrong, in one sentence."`
	Fidelity Fidelity    `json:"fidelity" jsonschema:"enum=real,enum=emulated,enum=replayed" jsonschema_description:"Default: emulated with a cloud, replayed with replay, and else real."`
	Cluster  Cluster     `json:"cluster"`
	Cloud    *cloud.Spec `json:"cloud" jsonschema_description:"An emulated cloud, which makes real nodes."`
	Faults   []Fault     `json:"faults"`
	// Stalls makes a scenario quick without making it depend on the machine's speed.
	Stalls   []provision.Wait `json:"stalls" jsonschema_description:"The provisioner's waits that the faults make endless. It gives up on these early, and is patient with the others."`
	Mended   bool             `json:"mended" jsonschema_description:"Provisioning fails, the faults are lifted and it finishes, all before the diagnosis."`
	Withhold []Access         `json:"withhold" jsonschema:"enum=log,enum=ssh,enum=kubeconfig,enum=cloud" jsonschema_description:"What the diagnosis must do without."`
	Replay   *Replay          `json:"replay" jsonschema_description:"Stored evidence, in place of a lab."`
	Expect   Expect           `json:"expect"`

	// Path is the file that it was loaded from; empty for one of the catalogue.
	Path string `json:"-"`
	// Folder holds the files that it names.
	Folder fs.FS `json:"-"`
}

// Fidelity says how much of a scenario is real.
type Fidelity string

// The fidelities.
const (
	Real     Fidelity = "real"     // real programs fail
	Emulated Fidelity = "emulated" // real nodes, and a cloud or an installer emulated at its wire protocol
	Replayed Fidelity = "replayed" // stored evidence
)

// Access is one of the things that an operator has for a diagnosis.
type Access string

// What an operator has.
const (
	LogAccess        Access = "log"
	SSHAccess        Access = "ssh"
	KubeconfigAccess Access = "kubeconfig"
	CloudAccess      Access = "cloud"
)

// Replay names logs, and at most one bundle, in the scenario file's folder or below it.
type Replay struct {
	Broken []string `json:"broken" jsonschema:"required,minItems=1" jsonschema_description:"Logs and a bundle from the failure, relative to this file."`
	Mended []string `json:"mended" jsonschema_description:"The same from after the fix. Nothing may be found in them."`
}

// Expect is what the user must see, and what the diagnosis must say: all of it, and no more.
type Expect struct {
	Log      string                `json:"log" jsonschema:"format=regex" jsonschema_description:"A pattern in the provisioner's log or in a node's logs."`
	Findings []Finding             `json:"findings"`
	Symptoms []detectors.SymptomID `json:"symptoms" jsonschema_description:"The symptoms that no finding explains."`
}

// Finding is a cause that must be named.
type Finding struct {
	Cause   detectors.Cause `json:"cause" jsonschema:"required"`
	Node    string          `json:"node" jsonschema:"format=node" jsonschema_description:"Where the fix belongs. Leave it out for a cause that belongs to no node."`
	Says    string          `json:"says" jsonschema:"format=regex" jsonschema_description:"A pattern in the finding's summary or evidence."`
	FixedBy report.FixedBy  `json:"fixedBy" jsonschema:"enum=command,enum=lifted" jsonschema_description:"Default: by the finding's command if it has one, and else by lifting the faults."`
}

// Silent reports whether the diagnosis must find nothing.
func (e Expect) Silent() bool { return len(e.Findings) == 0 && len(e.Symptoms) == 0 }

// Causes lists the causes that must be named, each once.
func (e Expect) Causes() []detectors.Cause {
	causes := []detectors.Cause{}
	for _, finding := range e.Findings {
		if !slices.Contains(causes, finding.Cause) {
			causes = append(causes, finding.Cause)
		}
	}
	return causes
}
