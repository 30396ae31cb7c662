package report

import (
	"slices"

	"github.com/falterlab/falter/detectors"
)

// Topic is the page of one cause or symptom.
type Topic struct {
	ID string
	detectors.Page
	IsSymptom bool
	// Related holds the symptoms of a cause, or the causes of a symptom, likeliest first.
	Related []string
	// Check is the one command that tells whether a cause is present.
	Check detectors.Step
}

// Topics returns every cause and then every symptom, each ordered by id.
func Topics() []Topic {
	var topics []Topic
	for _, d := range detectors.All() {
		check := d.Check
		if check.Command != "" {
			check = detectors.Facts{"node": "the failing node"}.Step(check)
		}
		topics = append(topics, Topic{ID: string(d.Cause), Page: d.Page, Related: names(d.Explains), Check: check})
	}
	for _, s := range detectors.Symptoms() {
		topics = append(topics, Topic{ID: string(s.ID), Page: s.Page, IsSymptom: true, Related: names(s.Candidates)})
	}
	return topics
}

// FindTopic returns the page of a cause or symptom.
func FindTopic(id string) (Topic, bool) {
	topics := Topics()
	if i := slices.IndexFunc(topics, func(t Topic) bool { return t.ID == id }); i >= 0 {
		return topics[i], true
	}
	return Topic{}, false
}

func names[ID ~string](ids []ID) []string {
	var out []string
	for _, id := range ids {
		out = append(out, string(id))
	}
	return out
}
