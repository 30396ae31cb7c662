package scenarios

import (
	"encoding/json"
	"fmt"

	"github.com/falterlab/falter/harness/faults"
)

// Moment is when a fault goes in.
type Moment string

// The moments, in order.
const (
	BeforeBoot  Moment = "before-boot"
	BeforeInit  Moment = "before-init"
	BeforeJoin  Moment = "before-join"
	Running     Moment = "running"     // before the last check: that every node is Ready, and a pod runs
	Provisioned Moment = "provisioned" // after it, so that no provisioner's log shows the fault
)

// Fault is one entry of a scenario's faults: `when`, and one key that names its kind.
type Fault struct {
	When Moment
	Kind string
	faults.Fault
}

// UnmarshalJSON reads an entry that has passed the schema.
func (f *Fault) UnmarshalJSON(data []byte) error {
	var entry map[string]json.RawMessage
	if err := json.Unmarshal(data, &entry); err != nil {
		return err
	}
	if err := json.Unmarshal(entry["when"], &f.When); err != nil {
		return err
	}
	for _, kind := range faults.Kinds() {
		if settings, given := entry[kind.Key]; given {
			f.Kind, f.Fault = kind.Key, kind.New()
			return json.Unmarshal(settings, f.Fault)
		}
	}
	return fmt.Errorf("a fault has no kind: %s", data)
}
