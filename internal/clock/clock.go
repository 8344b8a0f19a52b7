// Package clock has the system's clock, with a cheap way to read milliseconds, and one that tests can move.
package clock

import (
	"sync/atomic"
	"time"
)

// A Clock tells the time and runs timers.
type Clock interface {
	Now() time.Time
	AfterFunc(d time.Duration, f func()) (stop func() bool)
}

// Millis returns the cheapest function that reads c in Unix milliseconds.
func Millis(c Clock) func() int64 {
	if _, ok := c.(System); !ok {
		return func() int64 { return c.Now().UnixMilli() }
	}
	f := &fast{start: time.Now()}
	f.offset.Store(f.start.UnixNano())
	return f.millis
}

// System is the Clock of package time.
type System struct{}

// Now returns the current time.
func (System) Now() time.Time { return time.Now() }

// AfterFunc calls f in its own goroutine after d, unless stop is called first.
func (System) AfterFunc(d time.Duration, f func()) (stop func() bool) {
	return time.AfterFunc(d, f).Stop
}

// time.Now reads two clocks, the wall's and the monotonic one, and costs as
// much as a lookup. fast reads only the second and adds their difference, which
// it checks now and then in case the wall clock was set or the machine slept.
type fast struct {
	start   time.Time
	offset  atomic.Int64 // the wall time, in Unix nanoseconds, less the time since start
	checked atomic.Int64 // the time since start at the last check
}

const (
	checkEvery = 20 * time.Millisecond
	// A smaller difference is noise, and following it would make time run backwards.
	tolerance = 200 * time.Microsecond
)

func (f *fast) millis() int64 {
	elapsed := time.Since(f.start)
	if (elapsed - time.Duration(f.checked.Load())).Abs() > checkEvery {
		// A pause between time.Now's two readings lowers a sample, so take the greater of two.
		offset := max(f.sample(), f.sample())
		if time.Duration(offset-f.offset.Load()).Abs() > tolerance {
			f.offset.Store(offset)
		}
		f.checked.Store(int64(elapsed))
	}
	return (f.offset.Load() + int64(elapsed)) / int64(time.Millisecond)
}

func (f *fast) sample() int64 {
	now := time.Now()
	return now.UnixNano() - int64(now.Sub(f.start))
}
