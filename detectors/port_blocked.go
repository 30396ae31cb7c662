package detectors

var _ = register(Detector{
	Cause: PortBlocked,
	Live:  portBlockedLive,
})
