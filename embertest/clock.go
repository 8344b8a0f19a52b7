package embertest

import (
	"slices"
	"sync"
	"time"
)

// Now returns the time on the fake's clock, which TTLs, TIME, stream IDs and the timeouts
// of blocking commands all follow. Unless frozen, it flows with the real one.
func (f *Fake) Now() time.Time { return f.clock.Now() }

// Advance jumps the clock forward by d. Keys whose deadlines it reaches expire, and blocked
// clients time out.
func (f *Fake) Advance(d time.Duration) {
	if d < 0 {
		f.tb.Helper()
		f.tb.Fatalf("embertest: cannot advance the clock by %v", d)
	}
	f.clock.advance(d)
}

// Freeze stops the clock, so that only Advance moves it.
func (f *Fake) Freeze() { f.clock.setFrozen(true) }

// Thaw lets a frozen clock flow on from where it stands.
func (f *Fake) Thaw() { f.clock.setFrozen(false) }

// A clock is the system's, with jumps and pauses. The zero value tells the real time.
type clock struct {
	mu       sync.Mutex
	frozen   bool
	at       time.Time // the time, when frozen or when last thawed
	thawed   time.Time // the real time of that; zero if the clock was never touched
	timers   []*timer  // by due time
	alarm    *time.Timer
	sounding int // the number of goroutines that are running timers
}

type timer struct {
	due time.Time
	f   func()
}

func (c *clock) Now() time.Time {
	now, _ := c.read()
	return now
}

func (c *clock) read() (now time.Time, frozen bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now(), c.frozen
}

func (c *clock) now() time.Time {
	switch {
	case c.frozen:
		return c.at
	case c.thawed.IsZero():
		return time.Now()
	}
	return c.at.Add(time.Since(c.thawed))
}

func (c *clock) AfterFunc(d time.Duration, f func()) (stop func() bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := &timer{due: c.now().Add(d), f: f}
	i, _ := slices.BinarySearchFunc(c.timers, t, func(a, b *timer) int {
		if a.due.After(b.due) {
			return 1
		}
		return -1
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

func (c *clock) setFrozen(frozen bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.at, c.thawed, c.frozen = c.now(), time.Now(), frozen
	c.setAlarm()
}

// advance moves the clock, and runs the timers that are then due before it returns.
func (c *clock) advance(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.at, c.thawed = c.now().Add(d), time.Now()
	c.sounding++
	for len(c.timers) > 0 && !c.timers[0].due.After(c.now()) {
		t := c.timers[0]
		c.timers = slices.Delete(c.timers, 0, 1)
		c.mu.Unlock()
		t.f()
		c.mu.Lock()
	}
	c.sounding--
	c.setAlarm()
}

// setAlarm arms the one real timer for the first of the clock's own.
func (c *clock) setAlarm() {
	if c.alarm != nil {
		c.alarm.Stop()
	}
	if len(c.timers) == 0 || c.sounding > 0 {
		return
	}
	if wait := c.timers[0].due.Sub(c.now()); wait <= 0 || !c.frozen {
		c.alarm = time.AfterFunc(wait, func() { c.advance(0) })
	}
}
