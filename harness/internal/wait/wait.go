// Package wait waits on conditions, under deadlines that one setting scales.
package wait

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"
)

// ScaleVariable multiplies every deadline of the lab, for slow or emulated machines.
const ScaleVariable = "FALTER_TIME_SCALE"

// Scale returns the value of ScaleVariable; 1 when it is not set.
func Scale() (float64, error) {
	text := os.Getenv(ScaleVariable)
	if text == "" {
		return 1, nil
	}
	if scale, err := strconv.ParseFloat(text, 64); err == nil && scale >= 0.1 && scale <= 1000 {
		return scale, nil
	}
	return 1, fmt.Errorf("%s is %q: give a number from 0.1 to 1000", ScaleVariable, text)
}

// Scaled returns a deadline, scaled.
func Scaled(d time.Duration) time.Duration {
	scale, _ := Scale()
	return time.Duration(float64(d) * scale)
}

// Within returns a context that ends after a scaled deadline, with a cause that says so.
func Within(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, Scaled(d), fmt.Errorf("no end after %s", Scaled(d)))
}

type finalError struct{ error }

// Final marks an error after which the condition cannot come true.
func Final(err error) error { return finalError{err} }

// Until checks a condition at each interval until it returns nil. When ctx ends first, it returns
// the condition's last error that was not due to that.
func Until(ctx context.Context, interval time.Duration, condition func() error) error {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	var last error
	for {
		err := condition()
		if err == nil {
			return nil
		}
		if final, ok := errors.AsType[finalError](err); ok {
			return final.error
		}
		if ctx.Err() == nil || last == nil {
			last = err
		}
		select {
		case <-ctx.Done():
			return last
		case <-ticker.C:
		}
	}
}
