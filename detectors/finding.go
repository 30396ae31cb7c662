package detectors

import "github.com/falterlab/falter/detectors/evidence"

// ReportSchema is the version of a Report's JSON form.
const ReportSchema = 1

// Report is the answer to one diagnosis.
type Report struct {
	Schema int `json:"schema"`
	// Findings are settled by the evidence.
	Findings []Finding `json:"findings"`
	// Symptoms holds only what no finding explains.
	Symptoms []OpenSymptom   `json:"symptoms"`
	Skipped  []evidence.Skip `json:"skipped"`
	// Notes say what is on its way, and so is no failure yet.
	Notes []string `json:"notes,omitempty"`
	// Checks is set for evidence from before an install.
	Checks   []Check  `json:"checks,omitempty"`
	Examined Examined `json:"examined,omitzero"`
}

// Examined says how much evidence stands behind a report.
type Examined struct {
	Logs   int      `json:"logs,omitempty"`
	Lines  int      `json:"lines,omitempty"`
	Hosts  []string `json:"hosts,omitempty"`
	Clouds []string `json:"clouds,omitempty"`
	// Clusters names the kubeconfigs that were used.
	Clusters []string `json:"clusters,omitempty"`
}

// Clean reports whether nothing was found.
func (r Report) Clean() bool { return len(r.Findings) == 0 && len(r.Symptoms) == 0 }

// Finding is a cause that the evidence settles.
type Finding struct {
	Cause Cause `json:"cause"`
	// Node is where the fix belongs; empty when it belongs to no node.
	Node    string `json:"node,omitempty"`
	Summary string `json:"summary"`
	// Explanation says in plain words why this breaks a cluster. Diagnose fills it in.
	Explanation string  `json:"explanation,omitempty"`
	Evidence    []Quote `json:"evidence"`
	Fix         []Step  `json:"fix"`
	// independent is set when no other cause can have brought this about.
	independent bool
}

// OpenSymptom is a failure that shows while its cause does not.
type OpenSymptom struct {
	Symptom SymptomID `json:"symptom"`
	Summary string    `json:"summary,omitempty"`
	// Candidates are the causes that fit, likeliest first.
	Candidates []Cause `json:"candidates"`
	Evidence   []Quote `json:"evidence"`
	// Next holds the step that would settle each candidate, in the same order.
	Next []Step `json:"next"`
}

// Quote is one piece of evidence, as its source showed it.
type Quote struct {
	Source string `json:"source"`
	Line   int    `json:"line,omitempty"`
	Text   string `json:"text"`
}

// Step is one thing to do, and the machine to do it on.
type Step struct {
	// Where is a node's name, or a description where the evidence gives none.
	Where  string `json:"where"`
	Via    Via    `json:"via"`
	Effect Effect `json:"effect,omitempty"`
	Why    string `json:"why"`
	// Command is for a POSIX shell, as root on a node. Values from evidence are quoted.
	Command string `json:"command"`
}

// Via is how a person gets to the place of a step.
type Via string

// The ways to the place of a step.
const (
	ViaSSH      Via = "ssh"
	ViaConsole  Via = "console"  // the node cannot be entered by SSH
	ViaOperator Via = "operator" // the user's own workstation
	ViaCloud    Via = "cloud"    // a cloud's command line or web console
)

// Effect is what running a step's command does. The lab runs the steps that repair or destroy.
type Effect string

// The effects of a step.
const (
	Inspects Effect = "inspects" // changes nothing
	Repairs  Effect = "repairs"  // mends the cause when run as it stands
	Destroys Effect = "destroys" // as Repairs, and deletes data
	Manual   Effect = "manual"   // a person must choose a value, or act outside a shell
)
