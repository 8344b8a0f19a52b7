package evict

import "math/bits"

// These were chosen on the traces in bench/, where a change of any by half moves the mean hit ratio by about a point or less.
const (
	epochBits    = 8    // an epoch is 256 ticks, in which four times the keys are replaced
	windowShare  = 32   // the window is 2% to 4% of the keys
	safeTicks    = 3    // a little longer than a key spends in the window
	ghostsPerKey = 2    // at least, and up to three
	credibility  = 3072 // a key idle for an epoch and a half counts as used once
	maxWeight    = 4    // a string of 1 KB or more needs 16 times the uses of a small one
)

const (
	oneUse   = 8 // what a use adds to a count, which so survives three halvings
	maxCount = 255

	tickBits   = 21
	tickMask   = 1<<tickBits - 1
	weightMask = 7 << tickBits
	countShift = 24
	tieBits    = 12
)

// A frequency is a mark under an LFU policy.
type frequency uint32

func arrival(ghost, now uint32) frequency {
	return frequency(min(ghost+oneUse, maxCount)<<countShift | now&tickMask)
}

// age returns the ticks since the last use. Another core may just have stored a tick that is ahead of now.
func (f frequency) age(now uint32) uint32 {
	return uint32(max(int32((now-uint32(f))<<(32-tickBits))>>(32-tickBits), 0))
}

// count returns the count, halved for each epoch that has begun since the last use.
func (f frequency) count(now uint32) uint32 {
	epochs := (uint32(f)&(1<<epochBits-1) + f.age(now)) >> epochBits
	return uint32(f) >> countShift >> epochs
}

func (f frequency) used(now uint32) uint32 {
	if (uint32(f)^now)&tickMask == 0 { // the usual case for a key that is used often
		return min(uint32(f)>>countShift+oneUse, maxCount)<<countShift | uint32(f)&(1<<countShift-1)
	}
	return min(f.count(now)+oneUse, maxCount)<<countShift | uint32(f)&weightMask | now&tickMask
}

// weighing returns f with the weight of a string of that size: one for each doubling from 128 bytes.
func (f frequency) weighing(size int64) frequency {
	return f&^weightMask | frequency(min(uint32(bits.Len64(uint64(size>>7))), maxWeight))<<tickBits
}

// worth is the count, as far as the idle time makes it credible, less the weight.
func (f frequency) worth(now uint32) uint32 {
	age, count := f.age(now), f.count(now)
	if count*age > credibility {
		count = credibility / age
	}
	if count >= maxCount/2 {
		return count << maxWeight
	}
	return count << maxWeight >> (uint32(f) & weightMask >> tickBits)
}

// score is the worth, but for a key that may still be in the window, and for ties.
func (f frequency) score(now uint32) uint32 {
	age, worth := f.age(now), f.worth(now)
	if age < safeTicks {
		return 1<<30 | worth<<tieBits | (safeTicks - age)
	}
	return worth<<tieBits | min(age, 1<<tieBits-1)
}
