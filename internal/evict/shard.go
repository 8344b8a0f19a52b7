package evict

import (
	"unsafe"

	"github.com/ember/ember/internal/heap"
	"github.com/ember/ember/internal/relaxed"
)

// A Shard is what an LFU policy keeps for one shard beside the marks. The
// shard's lock guards it, and the zero value is ready.
type Shard struct {
	bytes int64

	// window is a ring of the newest keys, oldest first.
	window     []Newcomer
	head, size int

	// Bar is what the worst key of the last sample was worth: a newcomer that is worth no more loses without a contest.
	Bar uint32

	// ghosts are the counts of evicted keys. Each has one place, by its hash, until another takes it.
	//
	//	15            6 5     4 3     0
	//	+--------------+-------+-------+
	//	| fingerprint  | epoch | uses  |
	//	+--------------+-------+-------+
	ghosts []uint16
}

// A Newcomer is a key in the window: its hash, with its database in four bits that place nothing.
type Newcomer uint64

const dbShift = 8

// DB returns the key's database.
func (n Newcomer) DB() int { return int(n >> dbShift & 15) }

// Size returns the heap bytes of s.
func (s *Shard) Size() int64 { return s.bytes }

func (s *Shard) measure() { s.bytes = heap.Size(8*len(s.window)) + heap.Size(2*len(s.ghosts)) }

// Enter puts a new key in the window of a shard that has so many keys. If the window is full, its oldest key stays without a contest.
func (s *Shard) Enter(db int, hash uint64, keys int) {
	if want := keys/windowShare + 2; len(s.window) < want || len(s.window) > 2*want {
		s.resize(want + want/4)
	}
	if s.size == len(s.window) {
		s.pop()
	}
	s.window[s.wrap(s.head+s.size)] = Newcomer(hash&^(15<<dbShift) | uint64(db)<<dbShift)
	s.size++
}

// Leave takes the oldest key out of the window, unless that would leave it less than half full.
func (s *Shard) Leave() (n Newcomer, ok bool) {
	if s.size <= len(s.window)/2 {
		return 0, false
	}
	return s.pop(), true
}

// Leaving returns the key that Leave will return after i others, if it is in the window already.
func (s *Shard) Leaving(i int) (n Newcomer, ok bool) {
	if i >= s.size {
		return 0, false
	}
	return s.window[s.wrap(s.head+i)], true
}

// ExpectGhost starts to fetch the place of a key's ghost.
func (s *Shard) ExpectGhost(hash uint64) {
	if s.ghosts != nil {
		ghost, _ := s.ghost(hash)
		relaxed.Prefetch(unsafe.Pointer(ghost))
	}
}

func (s *Shard) wrap(i int) int {
	if i >= len(s.window) {
		return i - len(s.window)
	}
	return i
}

func (s *Shard) pop() Newcomer {
	n := s.window[s.head]
	s.head, s.size = s.wrap(s.head+1), s.size-1
	return n
}

func (s *Shard) resize(n int) {
	for s.size > n {
		s.pop()
	}
	window, size := make([]Newcomer, n), s.size
	for i := range size {
		window[i] = s.pop()
	}
	s.window, s.head, s.size = window, 0, size
	s.measure()
}

// ghost uses bits of the hash that placing the key hardly did.
func (s *Shard) ghost(hash uint64) (ghost *uint16, fingerprint uint16) {
	return &s.ghosts[uint64(uint32(hash)&^(15<<dbShift))*uint64(len(s.ghosts))>>32], uint16(hash>>32) << 6
}

func (s *Shard) bury(hash uint64, count, now uint32, keys int) {
	if want := max(keys, 4) * ghostsPerKey; len(s.ghosts) < want || len(s.ghosts) > 3*want {
		s.ghosts = make([]uint16, want+want/2)
		s.measure()
	}
	if uses := min(count/oneUse, 15); uses > 0 {
		ghost, fingerprint := s.ghost(hash)
		*ghost = fingerprint | uint16(now>>epochBits&3<<4|uses)
	}
}

// recall returns the count that a key left behind, decayed, or 0.
func (s *Shard) recall(hash uint64, now uint32) uint32 {
	if s.ghosts == nil {
		return 0
	}
	ghost, fingerprint := s.ghost(hash)
	old := *ghost
	if old&^63 != fingerprint {
		return 0
	}
	*ghost = 0
	return uint32(old&15) * oneUse >> ((now>>epochBits - uint32(old>>4)) & 3)
}

// Forget gives back the memory of a shard that has lost most of its keys.
func (s *Shard) Forget(keys int) {
	if len(s.ghosts) > 8*ghostsPerKey*max(keys, 4) || len(s.window) > keys/4+8 {
		*s = Shard{}
	}
}
