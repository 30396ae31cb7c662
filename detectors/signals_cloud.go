package detectors

import "strings"

// mayHold makes a Regexp that never rules a record out: it takes the facts of whichever parts
// the record has, in this order. A paste that is cut short still counts.
func mayHold(parts ...string) string { return `^(?:.*?` + strings.Join(parts, `)?(?:.*?`) + `)?` }

var cloudBuilt = signal(Message{Name: "cloud-built", Phrases: []string{
	"Apply complete! Resources", `" region is ready`, "Created [https://container.googleapis.com", "kubeconfig entry generated for",
}})

// cloudProvisioned lists the signs that a run against a cloud went on to finish.
var cloudProvisioned = []Ref{cloudBuilt, clusterBuilt}

// machineLaunched shows that Karpenter got a machine after all, as it usually does on a second try.
var machineLaunched = signal(Message{Name: "machine-launched", Phrases: []string{"launched nodeclaim", "launched machine", "launched new instance", "Launched instance: "}})

// noNewNodes lists the symptoms of anything that keeps a cloud from making a machine.
var noNewNodes = []SymptomID{NodesMissing, PodUnschedulable}

// groupErrors prints why an AWS or Google group of nodes fails to grow.
const groupErrors = `aws autoscaling describe-scaling-activities --max-items 20 | falter diagnose -  # GKE: gcloud compute instance-groups managed list-errors GROUP --zone ZONE; AKS: az monitor activity-log list --status Failed`
