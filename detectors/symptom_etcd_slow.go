package detectors

var _ = registerSymptom(Symptom{
	ID:   EtcdSlow,
	Live: etcdSlowLive,
})
