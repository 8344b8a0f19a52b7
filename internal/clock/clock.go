// Package clock has the system's clock, with a cheap way to read milliseconds, and one that tests can move.
package clock

import "time"

// A Clock tells the time and runs timers.
type Clock interface {
	Now() time.Time
	AfterFunc(d time.Duration, f func()) (stop func() bool)
}

// System is the Clock of package time.
type System struct{}

// Now returns the current time.
func (System) Now() time.Time { return time.Now() }

// AfterFunc calls f in its own goroutine after d, unless stop is called first.
func (System) AfterFunc(d time.Duration, f func()) (stop func() bool) {
	return time.AfterFunc(d, f).Stop
}
