// Package seqlock is a reader-writer lock that can also be read past.
//
// A reader of data that is loaded atomically takes no lock: it notes the
// lock's state, reads, and checks that no writer has come by. So a hot key does
// not move a cache line between cores.
//
// One word is both the lock and that version. A write therefore costs two atomic
// operations, where a sync.RWMutex and a counter beside it cost six, a quarter of a Set.
//
//	63            27 26        3     2        1       0
//	+---------------+-----------+--------+--------+--------+
//	|    version    |  readers  | asleep | queued | writer |
//	+---------------+-----------+--------+--------+--------+
//
// Those who find it taken line up on a sync.Mutex, and so get its fairness. Only
// the first in line waits on the word. It sets "queued", which sends newcomers to the line too.
package seqlock

import (
	"sync"
	"sync/atomic"
)

const (
	writer = 1 << iota
	queued
	asleep
	oneReader

	oneVersion = 1 << 27
	readers    = oneVersion - oneReader

	// spins is about as long as a command holds the lock.
	spins = 300
)

// A Lock is held by one writer or any number of readers. The zero value is unlocked. It is not reentrant.
type Lock struct {
	state atomic.Uint64
	line  sync.Mutex
	// bed is a semaphore for the first in line. A channel would tie the lock to one synctest bubble.
	bed sync.Mutex
}

// A Stamp is the state of a lock at the start of a read that does not take it.
type Stamp uint64

// Stamp begins a read without the lock.
func (l *Lock) Stamp() Stamp { return Stamp(l.state.Load()) }

// Unwritten reports whether no writer has held the lock at any time since s was taken.
func (l *Lock) Unwritten(s Stamp) bool {
	return (l.state.Load()^uint64(s)&^writer)&^(readers|queued|asleep) == 0
}

// TryLock locks for writing if it can do so at once.
func (l *Lock) TryLock() bool {
	s := l.state.Load() &^ (oneVersion - 1)
	return l.state.CompareAndSwap(s, s|writer)
}

// Lock locks for writing.
func (l *Lock) Lock() {
	if !l.TryLock() {
		l.wait(writer|readers, writer)
	}
}

// Unlock ends a write.
func (l *Lock) Unlock() {
	if l.state.Add(oneVersion-writer)&asleep != 0 {
		l.wake()
	}
}

// TryRLock locks for reading if it can do so at once.
func (l *Lock) TryRLock() bool {
	s := l.state.Load() &^ (writer | queued)
	return l.state.CompareAndSwap(s, s+oneReader)
}

// RLock locks for reading.
func (l *Lock) RLock() {
	if !l.TryRLock() {
		l.wait(writer, oneReader)
	}
}

// RUnlock ends a read.
func (l *Lock) RUnlock() {
	if l.state.Add(^uint64(oneReader-1))&(asleep|readers) == asleep {
		l.wake()
	}
}

// wait adds claim to the state once that has none of the bits of obstacles.
func (l *Lock) wait(obstacles, claim uint64) {
	for range spins {
		if s := l.state.Load(); s&(obstacles|queued) == 0 && l.state.CompareAndSwap(s, s+claim) {
			return
		}
	}
	l.line.Lock()
	defer l.line.Unlock()
	l.state.Or(queued)
	for tries := 0; ; tries++ {
		s := l.state.Load()
		if s&obstacles == 0 && l.state.CompareAndSwap(s, s+claim-queued) {
			return
		}
		if s&obstacles != 0 && tries > spins {
			l.sleep(s)
		}
	}
}

// sleep waits for a holder to leave, unless the state is no longer s.
func (l *Lock) sleep(s uint64) {
	l.bed.Lock()
	if l.state.CompareAndSwap(s, s|asleep) {
		l.bed.Lock() // until wake unlocks it
	}
	l.bed.Unlock()
}

func (l *Lock) wake() {
	if l.state.And(^uint64(asleep))&asleep != 0 {
		l.bed.Unlock()
	}
}
