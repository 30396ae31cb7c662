package detectors

import "github.com/falterlab/falter/detectors/evidence"

func etcdSlowDiskLive(*evidence.Bundle) Verdict { return Verdict{} }
