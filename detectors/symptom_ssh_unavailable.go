package detectors

var _ = registerSymptom(Symptom{
	ID:   SSHUnavailable,
	Live: sshUnavailableLive,
})
