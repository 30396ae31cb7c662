package evidence

import "time"

// Pattern tells the log reader which lines the detectors care about.
//
// It is matched against a record's clean text: unwrapped, free of colour codes and of
// JSON and Markdown escapes, with straight quotes and single spaces.
type Pattern struct {
	ID string
	// Phrases are literals, compared without regard to case. A record must hold one of them.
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
}

// Line is one record of a log.
type Line struct {
	// Number counts from 1, and is where the record starts in the input as given.
	Number int    `json:"number"`
	Text   string `json:"text"`
	// Time is zero when the record has none, and in year 0 when its format gives no year.
	Time time.Time `json:"time,omitzero"`
}

// Durations sums up the "took" values of a sighting.
type Durations struct {
	Min   time.Duration `json:"min"`
	Max   time.Duration `json:"max"`
	Total time.Duration `json:"total"`
}
