package detectors

var _ = register(Detector{
	Cause: SSHDDown,
	Live:  sshdDownLive,
})
