package server

import (
	"math"
	"slices"
	"strconv"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/number"
)

// zaddOptions are the words that may follow the key of ZADD.
type zaddOptions struct{ nx, xx, gt, lt, ch, incr bool }

func (a *arguments) zaddOptions() (o zaddOptions) {
	for ; a.more(); a.at++ {
		word := a.all[a.at]
		if word == "" || word[0] <= '9' {
			return o // the usual case: a score
		}
		switch a.scratch.Upper(word) {
		case "NX":
			o.nx = true
		case "XX":
			o.xx = true
		case "GT":
			o.gt = true
		case "LT":
			o.lt = true
		case "CH":
			o.ch = true
		case "INCR":
			o.incr = true
		default:
			return o
		}
	}
	return o
}

func (o zaddOptions) condition() ember.ZAddCondition {
	switch {
	case o.nx:
		return ember.ZAddNX
	case o.xx && o.gt:
		return ember.ZAddXXGT
	case o.xx && o.lt:
		return ember.ZAddXXLT
	case o.xx:
		return ember.ZAddXX
	case o.gt:
		return ember.ZAddGT
	case o.lt:
		return ember.ZAddLT
	}
	return ember.ZAddAlways
}

func (o zaddOptions) counted(result ember.ZAddResult, err error) (int, error) {
	if o.ch {
		return result.Added + result.Updated, err
	}
	return result.Added, err
}

func cmdZAdd(c *call) error {
	key, o := c.args.next(), c.args.zaddOptions()
	switch left := c.args.left(); {
	case left == 0 || left%2 != 0:
		return errSyntax
	case o.nx && o.xx:
		return refusal("ERR XX and NX options at the same time are not compatible")
	case o.nx && (o.gt || o.lt) || o.gt && o.lt:
		return refusal("ERR GT, LT, and/or NX options at the same time are not compatible")
	case o.incr && left > 2:
		return refusal("ERR INCR option supports a single increment-element pair")
	}
	members := slices.Grow(make([]ember.Z, 0, 4), c.args.left()/2)
	for c.args.more() {
		members = append(members, ember.Z{Score: c.args.float(), Member: c.args.next()})
	}
	if c.args.err != nil {
		return c.args.err
	}
	if !o.incr {
		return c.reply.int(o.counted(c.db.ZAddWith(key, o.condition(), members...)))
	}
	score, done, err := c.db.ZIncrByWith(key, o.condition(), members[0].Score, members[0].Member)
	if err == nil && !done {
		err = ember.ErrNotFound
	}
	return c.reply.double(score, err)
}

func cmdZIncrBy(c *call) error {
	// Redis reads ZADD's options here too, and then finds too few words.
	key, o := c.args.next(), c.args.zaddOptions()
	if o != (zaddOptions{}) {
		return errSyntax
	}
	delta, member := c.args.float(), c.args.next()
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.double(c.db.ZIncrBy(key, delta, member))
}

func cmdZRem(c *call) error   { return c.reply.int(c.db.ZRem(c.args.next(), c.args.rest()...)) }
func cmdZCard(c *call) error  { return c.reply.int(c.db.ZCard(c.args.next())) }
func cmdZScore(c *call) error { return c.reply.double(c.db.ZScore(c.args.next(), c.args.next())) }

func cmdZMScore(c *call) error {
	scores, err := c.db.ZMScore(c.args.next(), c.args.rest()...)
	c.reply.Array(len(scores))
	for _, score := range scores {
		if score.Found {
			c.reply.Double(score.Value)
		} else {
			c.reply.Null()
		}
	}
	return err
}

func cmdZRank(rankOf func(c ember.Commands, key, member string) (int, float64, error)) func(*call) error {
	return func(c *call) error {
		key, member := c.args.next(), c.args.next()
		if c.args.left() > 1 {
			return c.cmd.wrongArity()
		}
		withScore := c.args.accept("WITHSCORE")
		if err := c.args.end(); err != nil {
			return err
		}
		switch rank, score, err := rankOf(c.db, key, member); {
		case !withScore:
			return c.reply.nullOr(c.reply.int(rank, err))
		case err != nil:
			return c.reply.nullArrayOr(err)
		default:
			c.reply.Array(2)
			c.reply.Int(int64(rank))
			c.reply.Double(score)
			return nil
		}
	}
}

func cmdZRandMember(c *call) error {
	key := c.args.next()
	if !c.args.more() {
		z, err := c.db.ZRandMember(key)
		return c.reply.bulk(z.Member, err)
	}
	count, withScores := c.args.picks("WITHSCORES")
	if err := c.args.end(); err != nil {
		return err
	}
	members, err := c.db.ZRandMemberN(key, count)
	c.reply.scored(members, withScores)
	return err
}

func cmdZScan(c *call) error { return c.scanValue("", ember.Commands.ZCard, c.scanSortedSet) }

func (c *call) scanSortedSet(key string, cursor uint64, q scanQuery) error {
	page, next, err := c.db.ZScanPage(key, cursor, q.ScanOptions)
	page = keepMatching(q, page, func(z ember.Z) string { return z.Member })
	c.reply.cursor(next)
	c.reply.Array(2 * len(page))

	// Here alone Redis prints the scores of a large set with 17 digits. Whole numbers look the same either way.
	large := false
	if slices.ContainsFunc(page, func(z ember.Z) bool { return z.Score != math.Trunc(z.Score) || math.Abs(z.Score) >= 1e17 }) {
		encoding, _ := c.db.ObjectEncoding(key)
		large = encoding == "skiplist"
	}
	var scratch [32]byte
	for _, z := range page {
		if c.reply.Bulk(z.Member); large && !math.IsInf(z.Score, 0) {
			c.reply.BulkBytes(strconv.AppendFloat(scratch[:0], z.Score, 'g', 17, 64))
		} else {
			c.reply.BulkBytes(number.AppendFloat(scratch[:0], z.Score))
		}
	}
	return err
}

// scored writes members, and their scores if those are wanted: flat in RESP2, and in pairs in RESP3.
func (r *reply) scored(members []ember.Z, withScores bool) {
	switch {
	case !withScores:
		r.Array(len(members))
		for _, z := range members {
			r.Bulk(z.Member)
		}
	case r.RESP3:
		r.pairedScored(members)
	default:
		r.flatScored(members)
	}
}

func (r *reply) flatScored(members []ember.Z) {
	r.Array(2 * len(members))
	for _, z := range members {
		r.scoredMember(z)
	}
}

func (r *reply) pairedScored(members []ember.Z) {
	r.Array(len(members))
	for _, z := range members {
		r.Array(2)
		r.scoredMember(z)
	}
}

func (r *reply) scoredMember(z ember.Z) {
	r.Bulk(z.Member)
	r.Double(z.Score)
}
