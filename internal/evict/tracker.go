package evict

import (
	"cmp"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ember/ember/internal/clock"
	"github.com/ember/ember/internal/relaxed"
)

// A Tracker keeps the marks of one store under one policy. It is safe for concurrent use.
// Two uses of a key that race may count as one.
type Tracker struct {
	policy Policy
	tick   atomic.Uint32

	// The clock is read once in a second that has any use, when a timer has
	// cleared current. So a read costs no clock, and an idle store no timer.
	current atomic.Bool
	clock   clock.Clock
	mu      sync.Mutex
	history []moment
	stop    func() bool
}

// A moment is the first tick of some second.
type moment struct {
	tick uint32
	at   time.Time
}

// maxHistory is how many moments are kept. Beyond it, older idle times get coarser.
const maxHistory = 1024

// NewTracker returns a tracker for which a zero mark is a key last used now.
func NewTracker(p Policy, c clock.Clock) *Tracker {
	return &Tracker{policy: p, clock: c, history: []moment{{0, c.Now()}}}
}

// Stop cancels the tracker's timer for good.
func (t *Tracker) Stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stop != nil {
		t.stop()
	}
	t.history = nil
}

// Tick notes that a 64th of the keys have been replaced.
func (t *Tracker) Tick() { t.tick.Add(1) }

// Read notes that a key was read.
func (t *Tracker) Read(mark *atomic.Uint32) {
	if !t.policy.byModification() {
		t.Used(mark)
	}
}

// Used notes that a key was written. A mark that would not change is not
// stored, so that the hottest keys do not move a cache line between cores.
func (t *Tracker) Used(mark *atomic.Uint32) {
	old := mark.Load()
	var next uint32
	if t.policy.ByFrequency() {
		next = frequency(old).used(t.tick.Load())
	} else {
		next = t.stamp()
	}
	if next != old {
		relaxed.Store(mark, next)
	}
}

// Stored notes that a key was given a value: a string of the given size, or with 0 a collection.
// If the key is new, it resumes from its ghost in s.
func (t *Tracker) Stored(mark *atomic.Uint32, isNew bool, size int64, hash uint64, s *Shard) {
	if !t.policy.ByFrequency() {
		t.Used(mark)
		return
	}
	now, old := t.tick.Load(), mark.Load()
	f := frequency(old)
	if isNew {
		f = arrival(s.recall(hash, now), now)
	} else {
		f = frequency(f.used(now))
	}
	if next := uint32(f.weighing(size)); next != old {
		relaxed.Store(mark, next)
	}
}

// Evicted notes that the key with this mark and hash is gone, from a shard that has so many keys.
func (t *Tracker) Evicted(mark uint32, hash uint64, s *Shard, keys int) {
	if now := t.tick.Load(); t.policy.ByFrequency() {
		s.bury(hash, frequency(mark).count(now), now, keys)
	}
}

// A Scorer ranks marks at one instant.
type Scorer struct {
	byFrequency bool
	now         uint32
}

// Scorer returns the ranking as of now.
func (t *Tracker) Scorer() Scorer { return Scorer{t.policy.ByFrequency(), t.tick.Load()} }

// Score returns how much a key is worth keeping.
func (s Scorer) Score(mark uint32) uint32 {
	if s.byFrequency {
		return frequency(mark).score(s.now)
	}
	return ^(s.now - mark)
}

// Worth returns what a contest under an LFU policy goes by: the score, with no regard to how new the key is.
func (s Scorer) Worth(mark uint32) uint32 { return frequency(mark).worth(s.now) }

// Challenge is Worth for a key that leaves the window. The use that brought it in hardly counts, as every key has had one.
func (s Scorer) Challenge(mark uint32) uint32 {
	return frequency(mark - min(mark>>countShift, oneUse-1)<<countShift).worth(s.now)
}

// Frequency returns about how often a key has been used lately.
func (t *Tracker) Frequency(mark uint32) int {
	return int(frequency(mark).count(t.tick.Load())+oneUse-1) / oneUse
}

// IdleTime returns how long ago a key was used, to about a second.
func (t *Tracker) IdleTime(mark uint32) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := t.tick.Load()
	after := sort.Search(len(t.history), func(i int) bool { return now-t.history[i].tick < now-mark })
	used := t.history[max(after-1, 0)].at
	if after == 0 {
		used = used.Add(-time.Duration(-mark) * time.Second)
	}
	return max(t.clock.Now().Sub(used), 0)
}

// SetIdleTime makes a key as idle as the one whose last use is nearest to so many seconds ago.
// A time before the tracker's start is kept exactly, as a tick below 0 for each second, up to 34 years.
func (t *Tracker) SetIdleTime(mark *atomic.Uint32, seconds int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.policy.ByFrequency() || t.history == nil {
		return
	}
	used := t.clock.Now().Add(-time.Duration(min(seconds, 1<<30)) * time.Second)
	if early := t.history[0].at.Sub(used); early > 0 {
		mark.Store(-uint32((early + time.Second - 1) / time.Second))
		return
	}
	mark.Store(slices.MinFunc(t.history, func(a, b moment) int { return cmp.Compare(a.at.Sub(used).Abs(), b.at.Sub(used).Abs()) }).tick)
}

// SetFrequency makes a key count as used n times lately, or as often as can be counted.
func (t *Tracker) SetFrequency(mark *atomic.Uint32, n uint8) {
	if t.policy.ByFrequency() {
		mark.Store(min(uint32(n)*oneUse, maxCount)<<countShift | mark.Load()&(1<<countShift-1))
	}
}

func (t *Tracker) stamp() uint32 {
	if !t.current.Load() {
		t.startSecond()
	}
	return t.tick.Load()
}

func (t *Tracker) startSecond() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.current.Load() || t.history == nil {
		return
	}
	if len(t.history) == maxHistory {
		t.thin()
	}
	t.history = append(t.history, moment{t.tick.Add(1), t.clock.Now()})
	t.current.Store(true)
	t.stop = t.clock.AfterFunc(time.Second, func() { t.current.Store(false) })
}

// thin drops each moment that follows the one before by less than a 16th of its
// age. An idle time is then at most that much too long, and a century needs 400 moments.
func (t *Tracker) thin() {
	now, kept := t.clock.Now(), t.history[0]
	t.history = slices.DeleteFunc(t.history, func(m moment) bool {
		if m.tick != kept.tick && m.at.Sub(kept.at) < max(now.Sub(m.at)/16, time.Second) {
			return true
		}
		kept = m
		return false
	})
}
