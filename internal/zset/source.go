package zset

import (
	"math/bits"

	"github.com/ember/ember/internal/packed"
	"github.com/ember/ember/internal/set"
)

// Source is one input of a union or the like: a sorted set, or else a plain set
// whose scores are all 1. With neither it is empty.
type Source struct {
	Sorted *Set
	Plain  *set.Set
	Weight float64
}

// Len returns the number of members.
func (s Source) Len() int { return s.Sorted.Len() + s.Plain.Len() }

// A reader goes through a source a batch at a time. It is no iterator, so that its batch can stay on the stack.
type reader struct {
	source Source
	done   int
	pos    packed.Pos // in a small sorted set
	plain  []string   // what is left of a page of a plain set's members
	cursor uint64     // of the next page
	buf    [batchSize]Entry
}

// next returns some entries for the caller to change, or none at the end.
func (r *reader) next() []Entry {
	batch := r.buf[:min(batchSize, r.source.Len()-r.done)]
	switch sorted := r.source.Sorted; {
	case len(batch) == 0:
	case !sorted.Small():
		sorted.tree.Read(batch, r.done)
	case sorted != nil:
		r.pos = sorted.readSmall(batch, r.pos)
	default:
		for len(r.plain) == 0 {
			r.plain, r.cursor = r.source.Plain.Scan(r.cursor, 4*batchSize)
		}
		batch = batch[:min(len(batch), len(r.plain))]
		for i := range batch {
			batch[i] = Entry{Member: r.plain[i], Score: 1}
		}
		r.plain = r.plain[len(batch):]
	}
	r.done += len(batch)
	return batch
}

// weighed is next with the scores that a combination starts from.
func (r *reader) weighed(a Aggregate) []Entry {
	batch := r.next()
	for i := range batch {
		batch[i].Score = zeroIfNaN(a.weigh(batch[i].Score, r.source.Weight))
	}
	return batch
}

// lookUp sets scores[i] and bit i of found for each batch[i] whose member the source has.
func (s Source) lookUp(batch []Entry, scores *[batchSize]float64) (found uint64) {
	switch {
	case !s.Sorted.Small():
		var members, values [batchSize]string
		found = s.Sorted.index.GetAll(membersOf(members[:], batch), values[:])
		for left := found; left != 0; left &= left - 1 {
			i := bits.TrailingZeros64(left)
			scores[i] = decode(values[i])
		}
	case s.Sorted != nil:
		found = s.Sorted.lookUpSmall(batch, scores)
	case s.Plain != nil:
		for i, e := range batch {
			if scores[i] = 1; s.Plain.Has(e.Member) {
				found |= 1 << i
			}
		}
	}
	return found
}

// lookUpSmall passes over a small set once, and compares each member with those of the batch that end as it does.
func (s *Set) lookUpSmall(batch []Entry, scores *[batchSize]float64) (found uint64) {
	var ending [64]uint32 // a bit for each entry of the batch
	bucket := func(member string) *uint32 {
		if member == "" {
			return &ending[0]
		}
		return &ending[member[len(member)-1]%64]
	}
	for i, e := range batch {
		*bucket(e.Member) |= 1 << i
	}
	var pos packed.Pos
	for range s.Len() {
		var member, encoded string
		member, encoded, pos = s.small.NextPair(pos)
		for alike := *bucket(member); alike != 0; alike &= alike - 1 {
			if i := bits.TrailingZeros32(alike); batch[i].Member == member {
				scores[i], found = decode(encoded), found|1<<i
			}
		}
	}
	return found
}
