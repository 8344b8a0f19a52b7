package ember

import (
	"slices"
	"sync"
	"time"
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
type ManualClock struct {
	mu     sync.Mutex
	now    time.Time
	timers []*manualTimer // soonest first
}

type manualTimer struct {
	at time.Time
	f  func()
}

// NewManualClock returns a clock that stands at start.
func NewManualClock(start time.Time) *ManualClock { return &ManualClock{now: start.Round(0)} }

// Now returns the clock's time.
func (c *ManualClock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now
}

// AfterFunc calls f from the Advance that passes d. If d is not positive, it calls f at once in a new goroutine.
func (c *ManualClock) AfterFunc(d time.Duration, f func()) (stop func() bool) {
	if d <= 0 {
		go f()
		return func() bool { return false }
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	t := &manualTimer{c.now.Add(d), f}
	i, _ := slices.BinarySearchFunc(c.timers, t.at, func(other *manualTimer, at time.Time) int {
		if other.at.After(at) {
			return 1
		}
		return -1
	})
	c.timers = slices.Insert(c.timers, i, t)
	return func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		i := slices.Index(c.timers, t)
		if i >= 0 {
			c.timers = slices.Delete(c.timers, i, i+1)
		}
		return i >= 0
	}
}

// Advance moves the clock by d in one jump, then runs the timers that are due, in
// order. So on a store that is otherwise idle, what has expired is deleted when it returns.
func (c *ManualClock) Advance(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now = c.now.Add(d)
	for len(c.timers) > 0 && !c.timers[0].at.After(c.now) {
		t := c.timers[0]
		c.timers = slices.Delete(c.timers, 0, 1)
		func() {
			c.mu.Unlock()
			defer c.mu.Lock()
			t.f()
		}()
	}
}
