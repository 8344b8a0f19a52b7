package engine

import (
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/evict"
	"github.com/ember/ember/internal/keyspace"
)

// A Limit bounds the heap that an engine's data takes. It holds only while the engine leads.
type Limit struct {
	// Bytes is the bound, or 0 for none.
	Bytes  int64
	Policy evict.Policy
}

// memory shares the limit out among the shards. Each is granted a little more
// than it has, so most writes touch nothing shared, and the grants' sum is never under the truth.
type memory struct {
	// These change only while every shard is locked.
	Limit
	active    bool
	slack     int64
	idleTimes bool

	shown   atomic.Pointer[Limit] // for those who hold no lock
	_       [64]byte
	granted atomic.Int64
	// stuck means that a volatile policy has found no key with a deadline.
	stuck atomic.Bool
	// pinned is what a volatile policy cannot evict, to within each shard's slack.
	pinned atomic.Int64
}

// slackShift makes a grant's slack a 16384th of the limit. Twice that in each of 64 shards leaves under 1% unused.
const slackShift = 14

// usage is how keys' marks are kept. In era 0 they are not.
type usage struct {
	*evict.Tracker
	era    keyspace.Era
	policy evict.Policy
}

func (u *usage) stop() {
	if u.Tracker != nil {
		u.Stop()
	}
}

func (s *shard) bytes() int64 { return s.data.Bytes() + s.lfu.Size() }

func (s *shard) pinnedBytes() int64 { return s.bytes() - s.data.TimedBytes() }

// Limit returns the memory limit.
func (g *Engine) Limit() Limit { return *g.memory.shown.Load() }

// SetLimit changes the memory limit, and evicts down to it: at once, or as a transaction commits.
func (sc Scope) SetLimit(limit Limit) error {
	return sc.exclusively(func(e *Edit) error {
		e.g.memory.Limit = limit
		e.g.applyLimit()
		return nil
	})
}

// TrackIdleTimes keeps marks even under a policy that needs none, so that IdleTime can answer.
func (g *Engine) TrackIdleTimes() error {
	return g.exclusively(func() {
		g.memory.idleTimes = true
		g.applyLimit()
	})
}

// lazyKeys is the size from which a shard that is shared with a fork gets marks
// for idle times only as it is written, so that a fork stays free to make.
const lazyKeys = 1024

// applyLimit brings the marks and the grants in line with the limit. All shards are held.
func (g *Engine) applyLimit() {
	m, old := &g.memory, g.usage.Load()
	needed := g.leading && (m.Policy.ByFrequency() || m.Policy.ByRecency())
	wanted := needed || g.leading && m.idleTimes
	if wanted != (old.era != 0) || wanted && old.policy != m.Policy {
		next := &usage{policy: m.Policy}
		if wanted {
			next.Tracker, next.era = evict.NewTracker(m.Policy, g.clock), keyspace.Era(rand.Uint64()|1)
		}
		for s := range g.each(allShards) {
			s.data.SetEra(next.era, needed || s.data.Keys() < lazyKeys)
			s.lfu = evict.Shard{}
		}
		g.usage.Store(next)
		old.stop()
	}

	m.active, m.slack = g.leading && m.Bytes > 0, m.Bytes>>slackShift
	m.shown.Store(new(m.Limit))
	m.stuck.Store(false)
	var granted, pinned int64
	for s := range g.each(allShards) {
		s.granted, s.pinned = s.bytes(), s.pinnedBytes()
		granted, pinned = granted+s.granted, pinned+s.pinned
	}
	m.granted.Store(granted)
	m.pinned.Store(pinned)
}

// overhead is about what a key takes beside its text: an entry's head, its rounding and its slot.
const overhead = 48

// AdmitBytes is Admit for a command that has checked its lengths itself, and adds about n bytes.
func (e *Edit) AdmitBytes(n int64) error {
	if !e.g.memory.active || e.overdraws {
		return nil
	}
	return e.admit(n + overhead)
}

// AdmitOver is AdmitBytes for a value that is to replace whatever is at key, and so can have its room.
func (e *Edit) AdmitOver(key string, n int64) error {
	m := &e.g.memory
	if !m.active || e.overdraws {
		return nil
	}
	n, e.openSize = n+int64(len(key))+overhead, 0
	err := e.admit(n)
	if err == nil || n > m.Bytes {
		return err
	}
	// A volatile policy has already counted on the room of a key with a deadline.
	if old := e.Quiet().Entry(key); old != nil && (old.Deadline() == 0 || !m.Policy.Volatile()) {
		return e.admit(n - old.Size())
	}
	return err
}

// AdmitKey is Admit for a command that only moves data to key, and so works on a full store.
func (e *Edit) AdmitKey(key string) error {
	if m := &e.g.memory; m.active && !e.overdraws && int64(len(key))+overhead > m.Bytes {
		return errs.OutOfMemory
	}
	return nil
}

func (e *Edit) admit(n int64) error {
	m, opened := &e.g.memory, e.openSize
	if e.openSize = 0; n+opened > m.Bytes {
		return errs.OutOfMemory
	}
	if m.Policy != evict.NoEviction && !m.stuck.Load() {
		if m.Policy.Volatile() {
			return e.admitBesidePinned(n, opened)
		}
		return nil
	}
	used := m.granted.Load()
	for s := range e.g.each(e.held) {
		used += s.bytes() - s.granted
	}
	if used+n > m.Bytes {
		return errs.OutOfMemory
	}
	return nil
}

// admitBesidePinned refuses a write that would not fit even if every other key with a deadline
// were evicted. It errs by a 64th towards admitting, so that a store which fills slowly evicts them all first.
func (e *Edit) admitBesidePinned(n, opened int64) error {
	m := &e.g.memory
	if last := e.written.last; last != nil && last.Deadline() != 0 {
		n += opened
	}
	n += m.pinned.Load()
	for s := range e.g.each(e.held) {
		n += s.pinnedBytes() - s.pinned
	}
	if n-m.Bytes/64 > m.Bytes {
		return errs.OutOfMemory
	}
	return nil
}

// settlePinned brings the shard's part of the sum up to date, if it is off by more than the slack.
func (m *memory) settlePinned(s *shard) {
	if change := s.pinnedBytes() - s.pinned; change > m.slack || change < -m.slack {
		s.pinned += change
		m.pinned.Add(change)
	}
}

// fit settles the grants of the edit's shards. In a command, a shard that cannot
// get more first evicts from itself. It reports whether the store is still over its limit.
func (e *Edit) fit() (over bool) {
	m := &e.g.memory
	if e.due != keyspace.Never && m.stuck.Load() {
		m.stuck.Store(false)
	}
	if len(e.written.earlier) > 1 && m.Policy != evict.NoEviction {
		slices.Sort(e.written.earlier)
	}
	for s := range e.g.each(e.held) {
		if m.Policy.Volatile() {
			m.settlePinned(s)
		}
		need := s.bytes() - s.granted
		if need > 0 && m.granted.Load()+need+m.slack > m.Bytes {
			if e.mayEvict && m.Policy != evict.NoEviction {
				e.evictNear(s)
			}
			// There is no slack to be had.
			if need = s.bytes() - s.granted; need > 0 {
				s.granted += need
				m.granted.Add(need)
				continue
			}
		}
		if need < -2*m.slack {
			s.lfu.Forget(s.data.Keys())
			need = s.bytes() - s.granted
		}
		if need > 0 || need < -2*m.slack {
			s.granted += need + m.slack
			m.granted.Add(need + m.slack)
		}
	}
	return m.Policy != evict.NoEviction && m.granted.Load() > m.Bytes && !m.stuck.Load()
}

var (
	errNoFrequency = errs.Case(errs.Invalid, "frequencies are tracked only under an LFU policy",
		"ERR An LFU maxmemory policy is not selected, access frequency not tracked. Please note that when switching between policies at runtime LRU and LFU data will take some time to adjust.")
	errNoIdleTime = errs.Case(errs.Invalid, "idle times are tracked only under an LRU or LRM policy, or by a server",
		"ERR An LFU maxmemory policy is selected, idle time not tracked. Please note that when switching between policies at runtime LRU and LFU data will take some time to adjust.")
)

// markOf returns the mark of key, without counting that as a use.
func (v View) markOf(key string) (u *usage, mark uint32, err error) {
	if v.Touching(false).Entry(key) == nil {
		return nil, 0, errs.NotFound
	}
	if _, m := v.find(key); m != nil {
		mark = m.Load()
	}
	return v.g.usage.Load(), mark, nil
}

// Frequency returns about how often key has been used lately.
func (v View) Frequency(key string) (int, error) {
	u, mark, err := v.markOf(key)
	switch {
	case err != nil:
		return 0, err
	case u.era == 0 || !u.policy.ByFrequency():
		return 0, errNoFrequency
	}
	return u.Frequency(mark), nil
}

// IdleTime returns how long ago key was used.
func (v View) IdleTime(key string) (time.Duration, error) {
	u, mark, err := v.markOf(key)
	switch {
	case err != nil:
		return 0, err
	case u.era == 0 || u.policy.ByFrequency():
		return 0, errNoIdleTime
	}
	return u.IdleTime(mark), nil
}
