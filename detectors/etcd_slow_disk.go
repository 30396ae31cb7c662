package detectors

var _ = register(Detector{
	Cause: EtcdSlowDisk,
	Live:  etcdSlowDiskLive,
})
