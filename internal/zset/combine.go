package zset

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/ember/ember/internal/hashtable"
)

// Scored is what can be combined: a *Set, or a plain set whose scores are all 1.
type Scored interface {
	Len() int
	Score(member string) (score float64, ok bool)
	All() iter.Seq2[string, float64]
}

// Source is one input of a union or intersection.
type Source struct {
	Scored
	Weight float64
}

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

// Union returns the members of any source, in order. It reorders sources.
func Union(sources []Source, a Aggregate, salt uint64) []Entry {
	smallestFirst(sources)
	totals := hashtable.New(salt, sources[len(sources)-1].Len(), scoreSize)
	for _, source := range sources {
		for member, score := range source.All() {
			score = zeroIfNaN(a.weigh(score, source.Weight))
			p := totals.Find(member)
			if p.Found() {
				score = a.fold(decode(p.Value()), score)
			}
			var buf [scoreSize]byte
			totals.Put(p, member, string(encode(&buf, score)))
		}
	}
	entries := make([]Entry, 0, totals.Len())
	for member, score := range totals.All() {
		entries = append(entries, Entry{member, decode(score)})
	}
	Sort(entries)
	return entries
}

// Common yields the members of every source, in no order. It reorders sources.
func Common(sources []Source, a Aggregate) iter.Seq2[string, float64] {
	smallestFirst(sources)
	return func(yield func(string, float64) bool) {
	members:
		for member, score := range sources[0].All() {
			total := zeroIfNaN(a.weigh(score, sources[0].Weight))
			for _, other := range sources[1:] {
				score, ok := other.Score(member)
				if !ok {
					continue members
				}
				total = a.fold(total, a.weigh(score, other.Weight))
			}
			if !yield(member, total) {
				return
			}
		}
	}
}

// Intersection returns the members of every source, as views and in order. It reorders sources.
func Intersection(sources []Source, a Aggregate) (entries []Entry) {
	for member, score := range Common(sources, a) {
		entries = append(entries, Entry{member, score})
	}
	Sort(entries)
	return entries
}

// Difference returns the members of the first source that are in no other, as
// views and in order. It ignores weights.
func Difference(sources []Source, salt uint64) (entries []Entry) {
	// Each member is looked up in every source that is larger than the first.
	// The others are cheaper to merge once, and then take one lookup together.
	first := sources[0]
	var large []Source
	merged := hashtable.New(salt, 0, 0)
	for _, other := range sources[1:] {
		if other.Len() >= first.Len() || len(sources) == 2 {
			large = append(large, other)
			continue
		}
		for member := range other.All() {
			merged.Add(member, "")
		}
	}
	for member, score := range first.All() {
		has := func(other Source) bool { _, ok := other.Score(member); return ok }
		if (merged.Len() == 0 || !merged.Has(member)) && !slices.ContainsFunc(large, has) {
			entries = append(entries, Entry{member, score})
		}
	}
	Sort(entries)
	return entries
}
