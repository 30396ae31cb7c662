// Package detectors names the cause of a failed Kubernetes provisioning.
// Evidence goes in and findings come out; nothing here does I/O or reads the clock.
package detectors

import (
	"cmp"
	"slices"

	"github.com/falterlab/falter/detectors/internal/cluster"
)

// Cause is the stable id of a root cause.
type Cause string

// SymptomID is the stable id of a failure as a user first sees it.
type SymptomID string

// Page is the text of `falter explain`, in Markdown.
type Page struct {
	// Title is one line, without a full stop.
	Title string
	// What says in two or three sentences what it is and why it stops a cluster.
	What string
	// LookAlikes says how to tell it from what resembles it.
	LookAlikes string
	// Fix says how to mend it or, for a symptom, how to go on.
	Fix string
}

// Detector is everything falter knows about one cause.
type Detector struct {
	Cause Cause
	Page  Page
	// Explains lists the symptoms that a finding of this cause accounts for.
	Explains []SymptomID
	// Hides lists the causes that can be mere consequences of this one.
	Hides []Cause
	// Check is the one command that tells whether this is the cause.
	Check Step
	// Messages are the log messages that settle this cause, or hint at it.
	Messages []Message
	// ClearedBy lists the successes that clear any of the messages.
	ClearedBy []Ref
	// Local is set when the fix belongs on the machine whose log shows the message.
	Local bool
	// Fix gives the steps for a finding that was settled by a message with no Fix of its own.
	Fix func(Facts) []Step
	// Live judges the facts from hosts, the cluster and clouds.
	Live func(*scene) Verdict
	// OnNode judges each machine that was entered. Its finding is that machine's, unless it names another.
	OnNode func(*scene, *cluster.Node) *Finding
	// Measured is set when OnNode sees every form of the cause, so that a machine's own log adds nothing.
	Measured bool
}

// Verdict is what live evidence says about a cause. The zero value says nothing.
type Verdict struct {
	Findings []Finding
	// RuledOut is set when the evidence shows that the cause is absent now, whatever logs say.
	RuledOut bool
}

// together makes one Live of judges that look at different evidence. A finding outranks a ruling out.
func together(judges ...func(*scene) Verdict) func(*scene) Verdict {
	return func(b *scene) Verdict {
		var all Verdict
		for _, judge := range judges {
			verdict := judge(b)
			all.Findings = append(all.Findings, verdict.Findings...)
			all.RuledOut = all.RuledOut || verdict.RuledOut
		}
		all.RuledOut = all.RuledOut && len(all.Findings) == 0
		return all
	}
}

// Symptom is everything falter knows about one symptom.
type Symptom struct {
	ID   SymptomID
	Page Page
	// Candidates are the causes that can lie behind it, likeliest first.
	Candidates []Cause
	// Checks replace the Check of a candidate where this symptom calls for a sharper one.
	// They are templates, as for steps.
	Checks map[Cause]Step
	// Hides lists the vaguer symptoms that follow from this one.
	Hides []SymptomID
	// Messages are the log messages that show the symptom or, as hints, only rank its candidates.
	Messages []Message
	// ClearedBy lists the successes that clear any of the messages.
	ClearedBy []Ref
	// Live judges the facts from hosts, the cluster and clouds.
	Live func(*scene) Observation
}

// Observation is what live evidence says about a symptom. The zero value says nothing.
type Observation struct {
	// Shown is the evidence that the symptom is there now.
	Shown   []Quote
	Summary string
	// Nodes are the machines that show it.
	Nodes []string
	// Favors are the candidates that the evidence points to, likeliest first.
	Favors []Cause
	// Absent is set when the evidence shows that the symptom is gone, whatever logs say.
	Absent bool
}

var (
	allDetectors []*Detector
	allSymptoms  []*Symptom
)

// register adds a cause from its own file, so that a new cause edits no shared list.
func register(d Detector) *Detector {
	allDetectors = append(allDetectors, &d)
	return &d
}

func registerSymptom(s Symptom) *Symptom {
	allSymptoms = append(allSymptoms, &s)
	return &s
}

// All returns every detector, ordered by cause.
func All() []*Detector {
	return slices.SortedFunc(slices.Values(allDetectors), func(a, b *Detector) int { return cmp.Compare(a.Cause, b.Cause) })
}

// Symptoms returns every symptom, ordered by id.
func Symptoms() []*Symptom {
	return slices.SortedFunc(slices.Values(allSymptoms), func(a, b *Symptom) int { return cmp.Compare(a.ID, b.ID) })
}
