package ember

import (
	"cmp"
	"iter"
	"math"
	"strings"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/zset"
)

// A Z is a member of a sorted set, with its score. A sorted set is ordered by
// score, and then by the bytes of the member. A score may be infinite, but not NaN.
type Z struct {
	Member string
	Score  float64
}

// A ZAddCondition says which members [Commands.ZAddWith] and [Commands.ZIncrByWith] may add or change.
type ZAddCondition uint8

// The conditions, by their names in Redis.
const (
	ZAddAlways ZAddCondition = iota
	ZAddNX                   // NX: add, but never change
	ZAddXX                   // XX: change, but never add
	ZAddGT                   // GT: add, or raise a score
	ZAddLT                   // LT: add, or lower a score
	ZAddXXGT                 // only raise a score
	ZAddXXLT                 // only lower a score
)

func (c ZAddCondition) adds() bool {
	return c != ZAddXX && c != ZAddXXGT && c != ZAddXXLT
}

// allows reports whether a member that was looked up may get a score.
func (c ZAddCondition) allows(old *zset.Place, score float64) bool {
	switch {
	case !old.Found:
		return c.adds()
	case c == ZAddGT || c == ZAddXXGT:
		return score > old.Score
	case c == ZAddLT || c == ZAddXXLT:
		return score < old.Score
	}
	return c != ZAddNX
}

// check returns an error unless c and members are fit for a ZADD.
func (c ZAddCondition) check(members ...Z) (bytes int64, err error) {
	if c > ZAddXXLT {
		return 0, errBadCondition
	}
	for _, z := range members {
		if math.IsNaN(z.Score) {
			return 0, errNaN
		}
		if len(z.Member) > engine.MaxString {
			return 0, ErrTooLarge
		}
		bytes += int64(len(z.Member)) + 8
	}
	return bytes, nil
}

// ZAddResult counts what [Commands.ZAddWith] did. Redis's CH option replies with the sum.
type ZAddResult struct {
	Added   int // members that were new
	Updated int // members whose score changed
}

// ZAdd gives members their scores in the sorted set at key, creating it if
// needed, and returns how many were new.
func (c Commands) ZAdd(key string, members ...Z) (added int, err error) {
	result, err := c.ZAddWith(key, ZAddAlways, members...)
	return result.Added, err
}

// ZAddWith is [Commands.ZAdd] for those members that meet a condition.
func (c Commands) ZAddWith(key string, when ZAddCondition, members ...Z) (result ZAddResult, err error) {
	bytes, err := when.check(members...)
	if err != nil {
		return result, err
	}
	err = c.write(key, func(e *engine.Edit) error {
		z, err := e.OpenZSet(key)
		if err != nil || !z.Exists() && !when.adds() {
			return err
		}
		if err := e.AdmitBytes(bytes); err != nil {
			return err
		}
		z.Expect(len(members))
		for _, m := range members {
			z.Contents().TouchFor(m.Member, m.Score)
			switch old := z.Contents().Find(m.Member); {
			case !when.allows(old, m.Score):
			case !old.Found:
				z.Put(old, m.Member, m.Score)
				result.Added++
			case old.Score != m.Score:
				z.Put(old, m.Member, m.Score)
				result.Updated++
			}
		}
		if result != (ZAddResult{}) {
			z.Notify(event.ZAdd)
		}
		return nil
	})
	return result, err
}

var errNaNScore = errs.Case(errs.Overflow, "the score would be NaN", "ERR resulting score is not a number (NaN)")

// ZIncrBy adds delta to the score of member, which is 0 if it is absent, and
// returns the sum. Adding opposite infinities gives ErrOverflow.
func (c Commands) ZIncrBy(key string, delta float64, member string) (float64, error) {
	score, _, err := c.ZIncrByWith(key, ZAddAlways, delta, member)
	return score, err
}

// ZIncrByWith is [Commands.ZIncrBy] if the member and the sum meet a condition,
// and reports whether they did. It is ZADD with INCR.
func (c Commands) ZIncrByWith(key string, when ZAddCondition, delta float64, member string) (score float64, done bool, err error) {
	bytes, err := when.check(Z{member, delta})
	if err != nil {
		return 0, false, err
	}
	err = c.write(key, func(e *engine.Edit) error {
		z, err := e.OpenZSet(key)
		if err != nil || !z.Exists() && !when.adds() {
			return err
		}
		if err := e.AdmitBytes(bytes); err != nil {
			return err
		}
		z.Expect(1)
		old, sum := z.Contents().Find(member), delta
		if old.Found {
			sum += old.Score
		}
		if math.IsNaN(sum) && when != ZAddNX {
			return errNaNScore
		}
		if done = when.allows(old, sum); !done {
			return nil
		}
		if score = sum; !old.Found || sum != old.Score {
			z.Put(old, member, sum)
			z.Notify(event.ZIncr)
		}
		return nil
	})
	return score, done, err
}

// ZRem removes members, and returns how many were there. An emptied set is deleted.
func (c Commands) ZRem(key string, members ...string) (removed int, err error) {
	err = c.write(key, func(e *engine.Edit) error {
		z, err := e.OpenZSet(key)
		if err != nil {
			return err
		}
		for _, member := range members {
			if z.Remove(member) {
				removed++
			}
		}
		if removed > 0 {
			z.Notify(event.ZRem)
		}
		return nil
	})
	return removed, err
}

// readZSet runs fn on the sorted set at key, which reads as empty if the key is absent.
func (c Commands) readZSet(key string, fn func(*zset.Set) error) error {
	return c.read(key, func(v engine.View) error {
		z, err := v.ZSet(key)
		if err != nil {
			return err
		}
		return fn(z)
	})
}

// ZCard returns the number of members.
func (c Commands) ZCard(key string) (n int, err error) {
	err = c.readZSet(key, func(z *zset.Set) error {
		n = z.Len()
		return nil
	})
	return n, err
}

// ZScore returns the score of member, or ErrNotFound.
func (c Commands) ZScore(key, member string) (score float64, err error) {
	err = c.readZSet(key, func(z *zset.Set) error {
		var ok bool
		if score, ok = z.Score(member); !ok {
			return ErrNotFound
		}
		return nil
	})
	return score, err
}

// ZMScore returns the score of each member.
func (c Commands) ZMScore(key string, members ...string) (scores []Optional[float64], err error) {
	err = c.readZSet(key, func(z *zset.Set) error {
		scores = make([]Optional[float64], len(members))
		z.Prefetch(members)
		for i, member := range members {
			scores[i].Value, scores[i].Found = z.Score(member)
		}
		return nil
	})
	return scores, err
}

// ZRank returns the rank of member, which is 0 for the lowest score, or ErrNotFound.
func (c Commands) ZRank(key, member string) (int, error) {
	rank, _, err := c.zrank(key, member, false)
	return rank, err
}

// ZRevRank returns the rank of member, which is 0 for the highest score, or ErrNotFound.
func (c Commands) ZRevRank(key, member string) (int, error) {
	rank, _, err := c.zrank(key, member, true)
	return rank, err
}

// ZRankWithScore is [Commands.ZRank] that also returns the score.
func (c Commands) ZRankWithScore(key, member string) (rank int, score float64, err error) {
	return c.zrank(key, member, false)
}

// ZRevRankWithScore is [Commands.ZRevRank] that also returns the score.
func (c Commands) ZRevRankWithScore(key, member string) (rank int, score float64, err error) {
	return c.zrank(key, member, true)
}

func (c Commands) zrank(key, member string, reverse bool) (rank int, score float64, err error) {
	err = c.readZSet(key, func(z *zset.Set) error {
		var ok bool
		if rank, score, ok = z.Rank(member); !ok {
			return ErrNotFound
		}
		if reverse {
			rank = z.Len() - 1 - rank
		}
		return nil
	})
	return rank, score, err
}

// ZRandMember returns a member, each with the same chance, or ErrNotFound.
func (c Commands) ZRandMember(key string) (picked Z, err error) {
	err = c.read(key, func(v engine.View) error {
		z, err := v.ZSet(key)
		if z.Len() == 0 {
			return cmp.Or(err, ErrNotFound)
		}
		e := z.At(v.Rand().IntN(z.Len()))
		picked = Z{strings.Clone(e.Member), e.Score}
		return nil
	})
	return picked, err
}

// ZRandMemberN returns count distinct members at random, or all if there are no
// more. A negative count picks -count times, so a member may repeat, within the
// limits of [Commands.SRandMemberN].
func (c Commands) ZRandMemberN(key string, count int) (members []Z, err error) {
	err = c.read(key, func(v engine.View) error {
		z, err := v.ZSet(key)
		var picked []Z
		switch {
		case err != nil || z.Len() == 0 || count == 0:
			return err
		case count > 0:
			picked = make([]Z, 0, min(count, z.Len()))
			z.Sample(v.Rand(), cap(picked), func(member string, score float64) { picked = append(picked, Z{member, score}) })
		case count < -maxDrawn:
			return errTooManyMembers
		default:
			picked = make([]Z, -count)
			var bytes int64
			for i := range picked {
				picked[i] = Z(z.At(v.Rand().IntN(z.Len())))
				if bytes += int64(len(picked[i].Member)); bytes > maxDrawnBytes {
					return errTooManyMembers
				}
			}
		}
		members = detachZ(picked)
		return nil
	})
	return members, err
}

// detachZ replaces the views in members with copies, and returns members.
func detachZ(members []Z) []Z {
	zset.Detach(zset.As[zset.Entry](members))
	return members
}

// ZScan iterates over the members of a sorted set, in no useful order, with the
// promises of [Commands.Scan]. For score order, page through [Commands.ZRange].
func (c Commands) ZScan(key string, o ScanOptions) iter.Seq2[Z, error] {
	return pages(o, func(cursor uint64, o ScanOptions) ([]Z, uint64, error) { return c.ZScanPage(key, cursor, o) })
}

// ZScanPage returns one page of [Commands.ZScan] and the cursor of the next, as [Commands.ScanPage] does.
func (c Commands) ZScanPage(key string, cursor uint64, o ScanOptions) (page []Z, next uint64, err error) {
	count, err := o.count()
	if err != nil {
		return nil, 0, err
	}
	err = c.readZSet(key, func(z *zset.Set) error {
		next = z.Scan(cursor, count, func(member string, score float64) {
			if o.matches(member) {
				if page == nil {
					page = make([]Z, 0, min(z.Len(), min(count, 1000)*5/4))
				}
				page = append(page, Z{member, score})
			}
		})
		detachZ(page)
		return nil
	})
	return page, next, err
}
