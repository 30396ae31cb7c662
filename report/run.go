// Package report writes diagnoses and the results of scenario runs for people and programs.
package report

import "github.com/falterlab/falter/detectors"

// RunSchema is the version of a Run's JSON form.
const RunSchema = 1

// Run is the outcome of `falter run`: one result for each repetition of each scenario.
type Run struct {
	Schema int `json:"schema"`
	// Shard is set when the run is one part of a suite (--shard).
	Shard   Shard    `json:"shard,omitzero"`
	Results []Result `json:"results"`
	// MissingShards names the parts that Merge did not get.
	MissingShards []string `json:"missingShards,omitempty"`
	// Baseline is set once the run has been compared with an earlier one.
	Baseline *Comparison `json:"baseline,omitempty"`
}

// Shard is part Index of Count, as in `--shard 1/4`. Index counts from 1.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// Status is how a scenario ended.
type Status string

// The ends of a scenario.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"  // the fault, the diagnosis or the fix was not as the scenario says
	Skipped Status = "skipped" // this backend, image or host cannot run it
	Errored Status = "error"   // the lab itself did not work
)

// Result is one life of one scenario.
type Result struct {
	Scenario string  `json:"scenario"`
	Fidelity string  `json:"fidelity"`
	Backend  string  `json:"backend"`
	Status   Status  `json:"status"`
	Reason   string  `json:"reason"`
	Seconds  float64 `json:"seconds"`
	// Expected is what the scenario says must be found.
	Expected []Expected              `json:"expected"`
	Findings []Finding               `json:"findings"`
	Symptoms []detectors.OpenSymptom `json:"symptoms"`
	// Allowed are findings that the host brought with it (--allow): reported, and not judged.
	Allowed []detectors.Finding `json:"allowed,omitempty"`
	Steps   []TimedStep         `json:"steps"`
	// EvidenceDir is where the logs and the diagnosis were kept, if they were.
	EvidenceDir string `json:"evidenceDir,omitempty"`
	// Lab names the lab, if it was left standing.
	Lab string `json:"lab,omitempty"`
	// Reproduce is the command that runs a scenario that did not pass again.
	Reproduce string `json:"reproduce,omitempty"`
}

// Expected is a cause that a scenario injects.
type Expected struct {
	Cause detectors.Cause `json:"cause"`
	Node  string          `json:"node,omitempty"`
}

// Finding is a finding, and how the lab mended its cause.
type Finding struct {
	detectors.Finding
	FixedBy FixedBy `json:"fixedBy,omitempty"`
}

// FixedBy is how the lab mended a cause.
type FixedBy string

// The ways in which the lab mends a cause.
const (
	ByCommand FixedBy = "command" // the finding's own command ran
	ByLifting FixedBy = "lifted"  // the fix is not a command that the lab can run
)

// DiagnoseStep is the name of the step in which the detectors run. A failed result that has
// neither this step nor a finding is left out of the confusion table.
const DiagnoseStep = "diagnose"

// TimedStep is one step of a scenario's life.
type TimedStep struct {
	Name    string  `json:"name"`
	Seconds float64 `json:"seconds"`
}
