package clock

import (
	"slices"
	"sync"
	"time"
)

// A Virtual is a Clock for tests. It can jump, and in between it is either frozen or flows with the system's.
// The zero value is frozen at the zero time.
type Virtual struct {
	mu       sync.Mutex
	flowing  bool
	at       time.Time // the time at the last change
	changed  time.Time // when that was, on the system's clock
	timers   []*timer  // soonest first
	alarm    *time.Timer
	sounding int // the number of goroutines that are running timers
}

type timer struct {
	due time.Time
	f   func()
}

// Frozen returns a clock that stands at t.
func Frozen(t time.Time) Virtual { return Virtual{at: t.Round(0)} }

// Flowing returns a clock that starts out with the system's.
func Flowing() Virtual {
	now := time.Now()
	return Virtual{flowing: true, at: now, changed: now}
}

// Now returns the clock's time.
func (c *Virtual) Now() time.Time {
	now, _ := c.Read()
	return now
}

// Read returns the clock's time, and whether it stands still.
func (c *Virtual) Read() (now time.Time, frozen bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now(), !c.flowing
}

func (c *Virtual) now() time.Time {
	if c.flowing {
		return c.at.Add(time.Since(c.changed))
	}
	return c.at
}

// AfterFunc calls f from the Advance that passes d, or from another goroutine if d passes without one.
func (c *Virtual) AfterFunc(d time.Duration, f func()) (stop func() bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := &timer{c.now().Add(d), f}
	i, _ := slices.BinarySearchFunc(c.timers, t, func(other, t *timer) int {
		if other.due.After(t.due) {
			return 1
		}
		return -1 // so that timers which are due together run in the order of their making
	})
	c.timers = slices.Insert(c.timers, i, t)
	c.setAlarm()
	return func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		i := slices.Index(c.timers, t)
		if i >= 0 {
			c.timers = slices.Delete(c.timers, i, i+1)
			c.setAlarm()
		}
		return i >= 0
	}
}

// SetFrozen stops the clock, or lets it flow on from where it stands.
func (c *Virtual) SetFrozen(frozen bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.jump(0)
	c.flowing = !frozen
	c.setAlarm()
}

func (c *Virtual) jump(d time.Duration) {
	now := time.Now()
	if c.flowing {
		c.at = c.at.Add(now.Sub(c.changed))
	}
	c.at, c.changed = c.at.Add(d), now
}

// Advance moves the clock by d, and runs the timers that are then due, in order, before it returns.
func (c *Virtual) Advance(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.jump(d)
	for len(c.timers) > 0 && !c.timers[0].due.After(c.now()) {
		c.runFirst()
	}
	c.setAlarm()
}

// runFirst lets go of the lock meanwhile, since a timer may use the clock.
func (c *Virtual) runFirst() {
	t := c.timers[0]
	c.timers = slices.Delete(c.timers, 0, 1)
	c.sounding++
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		c.sounding--
	}()
	t.f()
}

// setAlarm arms the one real timer for the first of the clock's own, unless an Advance is about to see to that.
func (c *Virtual) setAlarm() {
	if c.alarm != nil {
		c.alarm.Stop()
	}
	if len(c.timers) == 0 || c.sounding > 0 {
		return
	}
	if wait := c.timers[0].due.Sub(c.now()); wait <= 0 || c.flowing {
		c.alarm = time.AfterFunc(wait, func() { c.Advance(0) })
	}
}
