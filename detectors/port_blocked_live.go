package detectors

import "github.com/falterlab/falter/detectors/evidence"

func portBlockedLive(*evidence.Bundle) Verdict { return Verdict{} }
