package detectors

var _ = register(Detector{
	Cause: IAMDisabled,
	Live:  iamDisabledLive,
})
