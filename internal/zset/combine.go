package zset

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// Aggregate says how the weighted scores of one member are combined.
type Aggregate uint8

// The aggregates. Count sums the weights, whatever the scores.
const (
	Sum Aggregate = iota
	Min
	Max
	Count
)

func (a Aggregate) weigh(score, weight float64) float64 {
	if a == Count {
		return weight
	}
	return float64(score * weight) // the conversion forbids a fused multiply-add
}

// fold combines two scores. Unlike the built-in min and max, it passes over a
// NaN in next, and does not tell -0 from 0.
func (a Aggregate) fold(total, next float64) float64 {
	switch {
	case a == Sum || a == Count:
		return zeroIfNaN(total + next)
	case a == Min && next < total, a == Max && next > total:
		return next
	}
	return total
}

func zeroIfNaN(f float64) float64 {
	if math.IsNaN(f) {
		return 0
	}
	return f
}

// smallestFirst sorts the sources. That saves lookups, and it is the order in
// which Redis adds scores up, on which the last bit of a sum depends.
func smallestFirst(sources []Source) {
	slices.SortStableFunc(sources, func(a, b Source) int { return cmp.Compare(a.Len(), b.Len()) })
}

// Union returns the members of any source, as views and in order. It reorders sources.
func Union(sources []Source, a Aggregate) []Entry {
	smallestFirst(sources)
	expected := 0
	for _, source := range sources[max(len(sources)-2, 0):] {
		expected += source.Len()
	}
	if expected == 0 {
		return nil
	}
	totals := newTally(expected)
	for _, source := range sources {
		totals.addAll(source, a)
	}
	return Sorted(totals.entries)
}

// common returns those of a batch's members that the others have too, with all their scores folded in.
func common(batch []Entry, others []Source, a Aggregate) []Entry {
	var scores [batchSize]float64
	for ; len(others) > 0 && len(batch) > 0; others = others[1:] {
		found := others[0].lookUp(batch, &scores)
		for left := found; left != 0; left &= left - 1 {
			i := bits.TrailingZeros64(left)
			batch[i].Score = a.fold(batch[i].Score, a.weigh(scores[i], others[0].Weight))
		}
		batch = keep(batch, found)
	}
	return batch
}

// keep keeps those entries of a batch whose bits are set, in place.
func keep(batch []Entry, which uint64) []Entry {
	n := 0
	for which &= 1<<len(batch) - 1; which != 0; which &= which - 1 {
		batch[n] = batch[bits.TrailingZeros64(which)]
		n++
	}
	return batch[:n]
}

// gather appends batch to entries, of which there will be at most so many. It grows them faster than append would.
func gather(entries, batch []Entry, most int) []Entry {
	if need := len(entries) + len(batch); need > cap(entries) {
		entries = append(make([]Entry, 0, max(need, min(4*len(entries), most))), entries...)
	}
	return append(entries, batch...)
}

// Intersection returns the members of every source, as views and in order. It reorders sources.
func Intersection(sources []Source, a Aggregate) (entries []Entry) {
	smallestFirst(sources)
	r := reader{source: sources[0]}
	for batch := r.weighed(a); len(batch) > 0; batch = r.weighed(a) {
		entries = gather(entries, common(batch, sources[1:], a), sources[0].Len())
	}
	return Sorted(entries)
}

// IntersectionLen returns how many members are in every source, or limit if that is less. It reorders sources.
func IntersectionLen(sources []Source, limit int) (n int) {
	smallestFirst(sources)
	r := reader{source: sources[0]}
	for batch := r.next(); len(batch) > 0; batch = r.next() {
		if n += len(common(batch, sources[1:], Min)); n >= limit {
			break
		}
	}
	return min(n, limit)
}

// Difference returns the members of the first source that are in no other, as
// views and in order. It ignores weights, and reorders the other sources.
func Difference(sources []Source) (entries []Entry) {
	// Each member is looked up in every source that is larger than the first.
	// Several others are cheaper to merge once, and then take one lookup together.
	first, others := sources[0], sources[1:]
	smallestFirst(others)
	smaller, _ := slices.BinarySearchFunc(others, first.Len(), func(s Source, n int) int { return cmp.Compare(s.Len(), n) })
	var merged tally
	if smaller > 1 {
		merged = newTally(others[smaller-1].Len())
		for _, other := range others[:smaller] {
			merged.addAll(other, Min)
		}
		others = others[smaller:]
	}
	var scores [batchSize]float64
	r := reader{source: first}
	for batch := r.next(); len(batch) > 0; batch = r.next() {
		if len(merged.entries) > 0 {
			batch = slices.DeleteFunc(batch, func(e Entry) bool { return merged.has(e.Member) })
		}
		for i := 0; i < len(others) && len(batch) > 0; i++ {
			batch = keep(batch, ^others[i].lookUp(batch, &scores))
		}
		entries = gather(entries, batch, first.Len())
	}
	return Sorted(entries)
}
