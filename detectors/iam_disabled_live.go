package detectors

import "github.com/falterlab/falter/detectors/evidence"

func iamDisabledLive(*evidence.Bundle) Verdict { return Verdict{} }
