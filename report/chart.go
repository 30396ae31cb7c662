package report

import (
	"math"
	"time"
)

// The plot area of a chart, in the units of its SVG.
const (
	plotLeft, plotRight = 70.0, 780.0
	plotTop, plotBottom = 12.0, 162.0
)

// chart shows latencies over time against a limit. Its vertical scale is logarithmic, since
// a good disk and a bad one differ by a factor of a thousand.
type chart struct {
	Title, Caption string
	Levels         []level
	Limit          level
	// Start and End label the time axis.
	Start, End string
	Dots       []dot
	Bands      []band

	// low and high are powers of ten, of nanoseconds.
	low, high float64
}

type level struct {
	Y     float64
	Label string
}

// dot is one measurement.
type dot struct {
	X, Y  float64
	Over  bool
	Label string
}

// band is many measurements, of which only the extremes and the mean are known.
type band struct {
	X, Y, Width, Height float64
	MeanY               float64
	Label               string
}

func newChart(fastest, slowest, limit time.Duration) chart {
	c := chart{
		low:  math.Floor(magnitude(min(fastest, limit)) - 0.1),
		high: math.Ceil(magnitude(max(slowest, limit)) + 0.1),
	}
	for power := c.low; power <= c.high; power++ {
		d := time.Duration(math.Pow(10, power))
		c.Levels = append(c.Levels, level{c.y(d), d.String()})
	}
	c.Limit = level{c.y(limit), "limit " + limit.String()}
	return c
}

func magnitude(d time.Duration) float64 {
	return math.Log10(float64(min(max(d, time.Microsecond), 24*time.Hour)))
}

func (c chart) y(d time.Duration) float64 {
	return tenths(plotBottom - (plotBottom-plotTop)*(magnitude(d)-c.low)/(c.high-c.low))
}

// plotX places a moment on a time axis of the given length.
func plotX(elapsed, length time.Duration) float64 {
	if length <= 0 {
		return (plotLeft + plotRight) / 2
	}
	return tenths(plotLeft + (plotRight-plotLeft)*float64(elapsed)/float64(length))
}

func tenths(x float64) float64 { return math.Round(x*10) / 10 }

// brief rounds a duration to three digits.
func brief(d time.Duration) string {
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit).String()
}
