package engine

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/ember/ember/internal/keyspace"
)

// The reaper deletes what expires unread. It has one timer, armed for the next
// deadline, so an idle store uses no CPU.
type reaper struct {
	next atomic.Int64 // the earliest deadline that it knows of; lowered under mu

	mu      sync.Mutex
	stop    func() bool // stops the timer, if one is armed
	running bool
	stopped bool
	last    int64          // when the last pass started
	pause   int64          // how long after that the next may
	active  sync.WaitGroup // timers that have been neither stopped nor run to their end
}

const (
	// slotsPerMilli paces the passes, which look at every directory slot of a
	// table with something due: 1M keys are gone over at most every 8 ms.
	slotsPerMilli = 256
	// longestSleep keeps a far deadline within a time.Duration.
	longestSleep = int64(365 * 24 * time.Hour / time.Millisecond)
)

// arm makes sure of a pass by the time due.
func (g *Engine) arm(due int64) {
	r := &g.reaper
	r.mu.Lock()
	defer r.mu.Unlock()
	if due < r.next.Load() {
		r.next.Store(due)
		g.setTimer()
	}
}

// setTimer replaces the timer with one for the next deadline. The reaper is locked.
func (g *Engine) setTimer() {
	r := &g.reaper
	if r.stop != nil && r.stop() {
		r.active.Done()
	}
	r.stop = nil
	if due := r.next.Load(); due != keyspace.Never && !r.running && !r.stopped {
		now := g.millis()
		resume := min(r.last, now) + r.pause // the clock may have been set back
		sleep := min(max(due, resume, now), now+longestSleep) - now
		r.active.Add(1)
		r.stop = g.clock.AfterFunc(time.Duration(sleep)*time.Millisecond, g.onTimer)
	}
}

// onTimer reaps in the timer's goroutine, so that a manual clock's Advance
// returns with the work done. But Advance may be called inside a transaction,
// so a pass that would have to wait for a lock moves to a goroutine of its own.
func (g *Engine) onTimer() {
	for s := range g.each(allShards) {
		if !s.mu.TryLock() {
			go func() {
				defer g.reaper.active.Done()
				g.reapNow()
			}()
			return
		}
		s.mu.Unlock()
	}
	defer g.reaper.active.Done()
	g.reapNow()
}

// reapNow makes a pass over every shard, or asks for another if one is under way, and arms the timer for the next.
func (g *Engine) reapNow() {
	r := &g.reaper
	r.mu.Lock()
	if r.running {
		// It may have passed some shards while the engine followed, or at an earlier time.
		r.next.Store(min(g.millis(), r.next.Load()))
		r.mu.Unlock()
		return
	}
	r.running = true
	r.next.Store(keyspace.Never)
	r.mu.Unlock()

	now, next, slots := g.millis(), int64(keyspace.Never), 0
	for i := range g.shards {
		due, n := g.reapShard(i, now)
		next, slots = min(next, due), slots+n
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	r.running, r.last, r.pause = false, now, int64(slots/slotsPerMilli)
	r.next.Store(min(next, r.next.Load()))
	g.setTimer()
}

// reapShard deletes what is due by now, a segment to a commit so that nobody waits long. It returns Shard.NextDue.
func (g *Engine) reapShard(i int, now int64) (next int64, slots int) {
	s := &g.shards[i]
	var due []*keyspace.Entry
	for {
		s.mu.RLock()
		next, slots = s.data.NextDue()
		s.mu.RUnlock()
		if next > now {
			return next, slots
		}
		ok := g.runUpkeep(1<<i, func(e *Edit) {
			e.now = max(now, g.millis())
			for e.db = 0; e.db < keyspace.Databases; e.db++ {
				due = s.data.Due(e.db, now, due[:0])
				for _, entry := range due {
					e.reap(entry)
				}
			}
			e.due = keyspace.Never // this pass will see to it
		})
		if !ok {
			return keyspace.Never, 0
		}
	}
}

// reap deletes an entry that is due, or the parts of it that are.
func (e *Edit) reap(entry *keyspace.Entry) {
	key := entry.Key()
	if e.current(e.db, key).Entry == nil {
		return
	}
	entry.Value().(expiring).reap(e, key)
	if rest := e.current(e.db, key).Entry; rest != nil {
		e.put(rest) // schedules it again
	}
}

func (g *Engine) stopReaper() {
	r := &g.reaper
	r.mu.Lock()
	r.stopped = true
	g.setTimer()
	r.mu.Unlock()
	r.active.Wait()
}
