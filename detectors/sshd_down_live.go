package detectors

import "github.com/falterlab/falter/detectors/evidence"

func sshdDownLive(*evidence.Bundle) Verdict { return Verdict{} }
