package clock

import (
	"sync"
	"sync/atomic"
	"time"
)

// Millis returns the cheapest function that reads c in Unix milliseconds.
func Millis(c Clock) func() int64 {
	if _, ok := c.(System); !ok {
		return func() int64 { return c.Now().UnixMilli() }
	}
	f := &fast{start: time.Now()}
	f.offset.Store(f.start.UnixNano())
	// Time in a synctest bubble has no monotonic reading, and nothing to do with the processor's.
	if bubbled := f.start == f.start.Round(0); bubbled || !hasTicks { //nolint:staticcheck // == tells the readings apart
		return f.millis
	}
	return (&remembered{fast: f}).millis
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

func (f *fast) millis() int64 { return f.nanos() / int64(time.Millisecond) }

func (f *fast) nanos() int64 {
	elapsed := time.Since(f.start)
	if (elapsed - time.Duration(f.checked.Load())).Abs() > checkEvery {
		// A pause between time.Now's two readings lowers a sample, so take the greater of two.
		offset := max(f.sample(), f.sample())
		if time.Duration(offset-f.offset.Load()).Abs() > tolerance {
			f.offset.Store(offset)
		}
		f.checked.Store(int64(elapsed))
	}
	return f.offset.Load() + int64(elapsed)
}

func (f *fast) sample() int64 {
	now := time.Now()
	return now.UnixNano() - int64(now.Sub(f.start))
}

// Even that reading is half of a Get of a key with a deadline. remembered repeats the last
// answer while the processor's counter, which costs far less, proves that it is still that millisecond.
type remembered struct {
	fast   *fast
	mu     sync.Mutex // of writers, who store answer before until
	answer atomic.Int64
	until  atomic.Uint64 // the tick up to which answer holds
}

const (
	// slowestTick is that of a counter at 500 MHz, so its true rate need not be known.
	slowestTick = 2 * time.Nanosecond
	// margin is for a reading of the counter that the processor makes early, and for cores that disagree a little.
	margin = 20 * time.Microsecond
)

func (r *remembered) millis() int64 {
	// A counter that was set back, as by a suspend, is far from until too.
	tick := ticks()
	if r.until.Load()-tick < uint64(time.Millisecond/slowestTick) {
		return r.answer.Load()
	}
	if !r.mu.TryLock() {
		return r.fast.millis()
	}
	defer r.mu.Unlock()
	now := time.Duration(r.fast.nanos())
	if left := time.Millisecond - now%time.Millisecond - margin; left > 0 {
		r.answer.Store(now.Milliseconds())
		r.until.Store(tick + uint64(left/slowestTick))
	}
	return now.Milliseconds()
}
