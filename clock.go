package ember

import (
	"time"

	"github.com/ember/ember/internal/clock"
)

// A Clock gives a store its time and its timers. It must be safe for concurrent use.
type Clock interface {
	// Now returns the current time.
	Now() time.Time
	// AfterFunc calls f once d has passed, and never before it has returned
	// itself. Stop prevents that if it can, and reports whether it did.
	AfterFunc(d time.Duration, f func()) (stop func() bool)
}

// A ManualClock is a [Clock] for tests, which moves only when told to.
type ManualClock struct{ virtual clock.Virtual }

// NewManualClock returns a clock that stands at start.
func NewManualClock(start time.Time) *ManualClock { return &ManualClock{clock.Frozen(start)} }

// Now returns the clock's time.
func (c *ManualClock) Now() time.Time { return c.virtual.Now() }

// AfterFunc calls f from the Advance that passes d. If d is not positive, f does not wait for one.
func (c *ManualClock) AfterFunc(d time.Duration, f func()) (stop func() bool) {
	return c.virtual.AfterFunc(d, f)
}

// Advance moves the clock by d in one jump, then runs the timers that are due, in
// order. So on a store that is otherwise idle, what has expired is deleted when it returns.
func (c *ManualClock) Advance(d time.Duration) { c.virtual.Advance(d) }
