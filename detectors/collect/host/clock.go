package host

import (
	"errors"
	"time"

	"github.com/falterlab/falter/detectors/evidence"
)

// The host reads its clock at some moment between the start of the round and this parse.
var _ = register(probe{
	name:   "clock",
	script: `date +%s`,
	parse: func(g *gathered, out output) error {
		seconds := parseInt64(out.trimmed())
		if seconds == 0 {
			return errors.New("date printed no time")
		}
		theirs := time.Unix(seconds, 0)
		evidence.HostClock.Set(&g.Host, evidence.Clock{
			AtLeast: time.Until(theirs).Round(time.Millisecond), AtMost: theirs.Add(time.Second).Sub(g.roundBegan).Round(time.Millisecond),
		})
		return nil
	},
})
