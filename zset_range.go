package ember

import (
	"math"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/zset"
)

// A Range selects members of a sorted set. Start with [ByRank], [ByScore] or
// [ByLex], and refine it with the methods:
//
//	ByRank(0, 9).Rev()                                // the top ten
//	ByScore(since, math.Inf(1)).ExcludeLo().Limit(0, 20)
//	ByLex("m", "").UnboundedHi()                      // from "m" on
//
// The zero Range is every member, lowest score first.
type Range struct {
	by      rangeKind
	reverse bool
	limited bool
	lo, hi  rangeEnd

	offset, count int
}

type rangeKind uint8

const (
	byNothing rangeKind = iota
	byRank
	byScore
	byLex
)

type rangeEnd struct {
	rank      int
	score     float64
	member    string
	excluded  bool
	unbounded bool
}

// ByRank selects the ranks from start to stop, both included. Rank 0 is the
// lowest score, or the highest under [Range.Rev], and -1 is the other end.
func ByRank(start, stop int) Range {
	return Range{by: byRank, lo: rangeEnd{rank: start}, hi: rangeEnd{rank: stop}}
}

// ByScore selects the scores from lo to hi, both included. Either may be infinite.
func ByScore(lo, hi float64) Range {
	return Range{by: byScore, lo: rangeEnd{score: lo}, hi: rangeEnd{score: hi}}
}

// ByLex selects the members from lo to hi in byte order, both included. They are
// plain members, without Redis's "[" or "(". It is for sets whose scores are all
// equal: with others, as in Redis, which members it selects is unspecified.
func ByLex(lo, hi string) Range {
	return Range{by: byLex, lo: rangeEnd{member: lo}, hi: rangeEnd{member: hi}}
}

// Rev goes from the highest score to the lowest. Unlike in Redis, lo and hi do not change places.
func (r Range) Rev() Range {
	r.reverse = true
	return r
}

// Limit skips offset members and keeps the next count, or the rest if count is
// negative. A negative offset selects nothing. Skipping takes no time.
func (r Range) Limit(offset, count int) Range {
	r.limited, r.offset, r.count = true, offset, count
	return r
}

// ExcludeLo leaves out what equals the range's first argument. It is Redis's "(".
func (r Range) ExcludeLo() Range {
	r.lo.excluded = true
	return r
}

// ExcludeHi leaves out what equals the range's second argument.
func (r Range) ExcludeHi() Range {
	r.hi.excluded = true
	return r
}

// UnboundedLo ignores the range's first argument. It is Redis's "-".
func (r Range) UnboundedLo() Range {
	r.lo.unbounded = true
	return r
}

// UnboundedHi ignores the range's second argument. It is Redis's "+".
func (r Range) UnboundedHi() Range {
	r.hi.unbounded = true
	return r
}

var errNaNBound = invalid("a range ends at NaN", "ERR min or max is not a float")

// span returns the ranks of z that r selects.
func (r *Range) span(z *zset.Set) (zset.Span, error) {
	if math.IsNaN(r.lo.score) || math.IsNaN(r.hi.score) {
		return zset.Span{}, errNaNBound
	}
	n := z.Len()
	from, to := 0, n
	if n > 0 && r.by != byNothing {
		if !r.lo.unbounded {
			from = r.lo.cut(z, r.by, r.lo.excluded)
		}
		if !r.hi.unbounded {
			to = r.hi.cut(z, r.by, !r.hi.excluded)
		}
		to = max(from, to)
	}
	if r.by == byRank && r.reverse {
		from, to = n-to, n-from
	}
	if r.limited {
		if r.offset < 0 || r.offset >= to-from {
			return zset.Span{}, nil
		}
		kept := to - from - r.offset
		if r.count >= 0 {
			kept = min(kept, r.count)
		}
		if from += r.offset; r.reverse {
			from = to - r.offset - kept
		}
		to = from + kept
	}
	return zset.Span{From: from, To: to}, nil
}

// cut returns how many members come before the end or, with orEqual, not after it.
func (end *rangeEnd) cut(z *zset.Set, by rangeKind, orEqual bool) int {
	switch by {
	case byScore:
		return z.ScoreRank(end.score, orEqual)
	case byLex:
		return z.LexRank(end.member, orEqual)
	}
	rank := end.rank
	if rank < 0 {
		rank += z.Len()
	}
	if orEqual && rank < z.Len() {
		rank++
	}
	return max(0, min(rank, z.Len()))
}

// ZRange returns the members in a range, with their scores. It serves ZREVRANGE,
// ZRANGEBYSCORE and the rest of that family.
func (c Commands) ZRange(key string, r Range) (members []Z, err error) {
	err = c.readZSet(key, func(z *zset.Set) error {
		span, err := r.span(z)
		members = zset.As[Z](z.Copy(nil, span, r.reverse))
		return err
	})
	return members, err
}

// ZCount returns how many members are in a range, without visiting them. It serves ZLEXCOUNT too.
func (c Commands) ZCount(key string, r Range) (n int, err error) {
	err = c.readZSet(key, func(z *zset.Set) error {
		span, err := r.span(z)
		n = span.Len()
		return err
	})
	return n, err
}

// ZRangeStore replaces dest with the members of src in a range, and returns how
// many there are. If there are none, dest is deleted.
func (c Commands) ZRangeStore(dest, src string, r Range) (n int, err error) {
	err = c.keys(dest, src).Write(func(e *engine.Edit) error {
		z, err := e.ZSet(src)
		if err != nil {
			return err
		}
		span, err := r.span(z)
		if err != nil {
			return err
		}
		if err = e.StoreZRange(dest, z, span, r.reverse, r.by == byRank); err == nil {
			n = span.Len()
		}
		return err
	})
	return n, err
}

// ZRemRange removes the members in a range, and returns how many there were. It
// serves ZREMRANGEBYRANK, ZREMRANGEBYSCORE and ZREMRANGEBYLEX.
func (c Commands) ZRemRange(key string, r Range) (removed int, err error) {
	err = c.write(key, func(e *engine.Edit) error {
		z, err := e.OpenZSet(key)
		if err != nil {
			return err
		}
		span, err := r.span(z.Contents())
		if removed = span.Len(); removed > 0 {
			z.RemoveRange(span)
			z.Notify(r.by.removal())
		}
		return err
	})
	return removed, err
}

func (by rangeKind) removal() event.Op {
	switch by {
	case byScore:
		return event.ZRemRangeByScore
	case byLex:
		return event.ZRemRangeByLex
	}
	return event.ZRemRangeByRank
}
