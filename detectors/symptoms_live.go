package detectors

import "github.com/falterlab/falter/detectors/evidence"

func etcdSlowLive(*evidence.Bundle) Observation { return Observation{} }

func sshUnavailableLive(*evidence.Bundle) Observation { return Observation{} }

func apiServerUnreachableLive(*evidence.Bundle) Observation { return Observation{} }
