package detectors

var _ = registerSymptom(Symptom{
	ID:   APIServerUnreachable,
	Live: apiServerUnreachableLive,
})
