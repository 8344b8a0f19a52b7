// Package evict decides which keys a full store gives up. It keeps no list of
// keys, and so needs no lock on a read: each key has a 32-bit mark, and to evict,
// the engine scores a sample of marks and takes the lowest.
//
// Time is counted in ticks. One passes whenever about a 64th of the keys are
// new, so the policies behave the same at any size and any rate of requests.
//
// # By recency
//
// Under the LRU and LRM policies a mark is the tick of the last use. A second of
// the clock is also a tick, and a short history turns ticks into idle times.
//
// # By frequency
//
// Under the LFU policies a mark is
//
//	31      24 23    21 20             0
//	+---------+--------+---------------+
//	|  count  | weight | tick last used |
//	+---------+--------+---------------+
//
// The count halves with every epoch. From there on this takes the ideas of
// TinyLFU and S3-FIFO, but with only one queue, which reads never touch:
//
//   - A new key waits in a short window. On leaving it, it must be worth more than
//     the worst key of a sample, or it is the one to go. So a write is always
//     stored, and yet a scan passes through and displaces nothing.
//   - An evicted key leaves its count behind as a ghost, and resumes from it. So
//     keys compete on how often they are wanted, not on how often they were found.
//   - Among equals the older stays. So a loop larger than the store hits on the part that fits.
//   - A key cannot score more than its idle time makes credible. So when the hot
//     set moves, old counts give way long before they have decayed.
//   - A large string counts for less, by its weight, as it takes the room of several.
package evict

// A Policy is one of Redis's maxmemory policies.
type Policy uint8

// The policies, in the order of the root package's.
const (
	NoEviction Policy = iota
	AllKeysLFU
	AllKeysLRU
	AllKeysLRM
	AllKeysRandom
	VolatileLFU
	VolatileLRU
	VolatileLRM
	VolatileRandom
	VolatileTTL
)

// Volatile reports whether the policy evicts only keys with a deadline.
func (p Policy) Volatile() bool { return p >= VolatileLFU }

// ByFrequency reports whether marks count uses.
func (p Policy) ByFrequency() bool { return p == AllKeysLFU || p == VolatileLFU }

// ByRecency reports whether the policy evicts what was used, or modified, longest ago.
func (p Policy) ByRecency() bool { return p == AllKeysLRU || p == VolatileLRU || p.byModification() }

func (p Policy) byModification() bool { return p == AllKeysLRM || p == VolatileLRM }
