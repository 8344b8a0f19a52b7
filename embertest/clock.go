package embertest

import "time"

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
	f.clock.Advance(d)
}

// Freeze stops the clock, so that only Advance moves it.
func (f *Fake) Freeze() { f.clock.SetFrozen(true) }

// Thaw lets a frozen clock flow on from where it stands.
func (f *Fake) Thaw() { f.clock.SetFrozen(false) }
