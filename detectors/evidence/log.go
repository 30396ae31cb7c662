package evidence

import "time"

// Pattern tells the log reader which lines the detectors care about.
//
// It is matched against the clean text of one record.
//
// A record is one line as its program wrote it. Lines that a terminal, a mail program, Terraform
// or YAML wrapped are joined again; other lines never are. An escaped line break (\n) is a
// space inside a logger's record, which is one that starts with a time or is JSON with a "level".
// Anywhere else, as in the output that Ansible quotes, it ends a record like a real one.
//
// The clean text keeps the record's prefix (time, host, unit, klog header), so do not anchor with ^.
// Docker's and CRI's envelopes are dropped, and journald's JSON reads as journalctl prints it,
// and each line that Ansible quotes starts with the task's "fatal: [host]: ".
// Other JSON stays as it is written. Escapes of any depth are resolved and no backslash is left:
// err="Get \"x\"" reads err="Get "x"". Colour codes, HTML entities, Markdown's quote marks, links
// and ** are gone, quotes are straight, and each run of white space is one space.
//
// Where a wrapped line may or may not have lost a space at the break, the reader tries both.
// Of a huge record, Regexp and Unless see 8 KiB either side of the phrase.
type Pattern struct {
	ID string
	// Phrases are literals, of which a record must hold one. Only their letters and digits are
	// searched for at first, so a phrase needs at least 3 of those, and 12 or more keep the search
	// fast. The clean text must then hold the phrase itself, without regard to case.
	Phrases []string
	// Regexp, if set, must match too. Its named groups become the sighting's fields, except
	// that the group "took" is a Go duration, which is summed up in Sighting.Took.
	Regexp string
	// Unless, if set, is a regular expression that rules a record out.
	Unless string
}

// Log is what one file or stream showed.
type Log struct {
	Source string `json:"source"`
	// Node is the machine that the log came from, where that is known.
	Node      string     `json:"node,omitempty"`
	Lines     int        `json:"lines"`
	Sightings []Sighting `json:"sightings,omitempty"`
}

// Sighting sums up the records of one log that match one pattern with the same fields.
type Sighting struct {
	Pattern string            `json:"pattern"`
	Fields  map[string]string `json:"fields,omitempty"`
	Count   int               `json:"count"`
	First   Line              `json:"first"`
	Last    Line              `json:"last"`
	Took    Durations         `json:"took,omitzero"`
	// Mixed is set when there were too many different fields to keep apart. The sighting then
	// sums up all the remaining records, and Fields are those of the last.
	Mixed bool `json:"mixed,omitempty"`
}

// Line is one record of a log.
type Line struct {
	// Number counts from 1, and is where the record starts in the input as given.
	Number int `json:"number"`
	// Part orders the matching records that start in one line, as in Ansible's output.
	Part int `json:"part,omitempty"`
	// Text is the clean text. Of a long record it keeps the start and what surrounds the phrase.
	Text string `json:"text"`
	// Time is zero when the record has none, and in year 0 when its format gives no year.
	Time time.Time `json:"time,omitzero"`
}

// Before reports whether l comes before another record of the same log.
func (l Line) Before(other Line) bool {
	return l.Number < other.Number || l.Number == other.Number && l.Part < other.Part
}

// Durations sums up the "took" values of a sighting.
type Durations struct {
	Min   time.Duration `json:"min"`
	Max   time.Duration `json:"max"`
	Total time.Duration `json:"total"`
}
