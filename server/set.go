package server

import (
	"math"

	"github.com/ember/ember"
)

var (
	combinedSets = keyRange(1, -1, 1, keyRO|keyAccess)
	storedSets   = keyAt(1, keyOW|keyUpdate).and(keyRange(2, -1, 1, keyRO|keyAccess))
)

var setCommands = []command{
	{name: "sadd", arity: -3, flags: flagWrite | flagDenyOOM | flagFast, keys: keyAt(1, keyRW|keyInsert),
		run: cmdSAdd, syntax: "key member...", summary: "Adds members to a set."},
	{name: "srem", arity: -3, flags: flagWrite | flagFast, keys: keyAt(1, keyRW|keyDelete),
		run: cmdSRem, syntax: "key member...", summary: "Takes members out of a set."},
	{name: "smove", arity: 4, flags: flagWrite | flagFast, keys: keyAt(1, keyRW|keyAccess|keyDelete).and(keyAt(2, keyRW|keyInsert)),
		run: cmdSMove, syntax: "source destination member", summary: "Takes a member out of a set and adds it to another."},
	{name: "scard", arity: 2, flags: flagReadOnly | flagFast, keys: keyAt(1, keyRO),
		run: cmdSCard, syntax: "key", summary: "Counts a set's members."},
	{name: "sismember", arity: 3, flags: flagReadOnly | flagFast, keys: keyAt(1, keyRO),
		run: cmdSIsMember, syntax: "key member", summary: "Tells whether a set has a member."},
	{name: "smismember", arity: -3, flags: flagReadOnly | flagFast, keys: keyAt(1, keyRO|keyAccess),
		run: cmdSMIsMember, syntax: "key member...", summary: "Tells which of some members a set has."},
	{name: "smembers", arity: 2, flags: flagReadOnly, keys: keyAt(1, keyRO|keyAccess), tips: anyOrder,
		run: cmdSMembers, syntax: "key", summary: "Lists a set's members."},
	{name: "sscan", arity: -3, flags: flagReadOnly, keys: keyAt(1, keyRO|keyAccess), tips: changeable,
		run: cmdSScan, syntax: "key cursor [MATCH pattern] [COUNT count]", summary: "Lists a set's members a page at a time."},
	{name: "spop", arity: -2, flags: flagWrite | flagFast, keys: keyAt(1, keyRW|keyAccess|keyDelete), tips: changeable,
		run: cmdSPop, syntax: "key [count]", summary: "Takes random members out of a set."},
	{name: "srandmember", arity: -2, flags: flagReadOnly, keys: keyAt(1, keyRO|keyAccess), tips: changeable,
		run: cmdSRandMember, syntax: "key [count]", summary: "Picks random members of a set."},

	{name: "sinter", arity: -2, flags: flagReadOnly, keys: combinedSets, tips: anyOrder,
		run: cmdSInter, syntax: "key...", summary: "Lists the members that sets have in common."},
	{name: "sunion", arity: -2, flags: flagReadOnly, keys: combinedSets, tips: anyOrder,
		run: cmdSUnion, syntax: "key...", summary: "Lists the members that any of some sets has."},
	{name: "sdiff", arity: -2, flags: flagReadOnly, keys: combinedSets, tips: anyOrder,
		run: cmdSDiff, syntax: "key...", summary: "Lists the members of a set that other sets lack."},
	{name: "sintercard", arity: -3, flags: flagReadOnly, keys: keysCounted(1, 1, keyRO|keyAccess),
		run: cmdSInterCard, syntax: "numkeys key... [LIMIT limit]", summary: "Counts the members that sets have in common."},
	{name: "sinterstore", arity: -3, flags: flagWrite | flagDenyOOM, keys: storedSets,
		run: cmdSInterStore, syntax: "destination key...", summary: "Makes a set of what SINTER would list."},
	{name: "sunionstore", arity: -3, flags: flagWrite | flagDenyOOM, keys: storedSets,
		run: cmdSUnionStore, syntax: "destination key...", summary: "Makes a set of what SUNION would list."},
	{name: "sdiffstore", arity: -3, flags: flagWrite | flagDenyOOM, keys: storedSets,
		run: cmdSDiffStore, syntax: "destination key...", summary: "Makes a set of what SDIFF would list."},
}

func cmdSAdd(c *call) error { return c.reply.int(c.db.SAdd(c.args.next(), c.args.rest()...)) }

func cmdSRem(c *call) error { return c.reply.int(c.db.SRem(c.args.next(), c.args.rest()...)) }

func cmdSMove(c *call) error {
	return c.reply.bool(c.db.SMove(c.args.next(), c.args.next(), c.args.next()))
}

func cmdSCard(c *call) error { return c.reply.int(c.db.SCard(c.args.next())) }

func cmdSIsMember(c *call) error { return c.reply.bool(c.db.SIsMember(c.args.next(), c.args.next())) }

func cmdSMIsMember(c *call) error {
	found, err := c.db.SMIsMember(c.args.next(), c.args.rest()...)
	c.reply.Array(len(found))
	for _, has := range found {
		_ = c.reply.bool(has, nil)
	}
	return err
}

func cmdSMembers(c *call) error { return c.reply.members(c.db.SMembers(c.args.next())) }

func cmdSScan(c *call) error { return c.scanValue("", ember.Commands.SCard, c.scanSet) }

func (c *call) scanSet(key string, cursor uint64, q scanQuery) error {
	members, next, err := c.db.SScanPage(key, cursor, q.ScanOptions)
	c.reply.cursor(next)
	return c.reply.strings(keepMatching(q, members, func(member string) string { return member }), err)
}

func cmdSPop(c *call) error {
	key := c.args.next()
	switch c.args.left() {
	case 0:
		return c.reply.bulk(c.db.SPop(key))
	case 1:
		count := c.args.atLeast(0, errNegative)
		if err := c.args.end(); err != nil {
			return err
		}
		return c.reply.members(c.db.SPopN(key, count))
	}
	return errSyntax
}

func cmdSRandMember(c *call) error {
	key := c.args.next()
	switch c.args.left() {
	case 0:
		return c.reply.bulk(c.db.SRandMember(key))
	case 1:
		count := c.args.atLeast(-math.MaxInt64, nil)
		if err := c.args.end(); err != nil {
			return err
		}
		return c.reply.strings(c.db.SRandMemberN(key, count))
	}
	return errSyntax
}

func cmdSInter(c *call) error { return c.reply.members(c.db.SInter(c.args.rest()...)) }

func cmdSUnion(c *call) error { return c.reply.members(c.db.SUnion(c.args.rest()...)) }

func cmdSDiff(c *call) error { return c.reply.members(c.db.SDiff(c.args.rest()...)) }

func cmdSInterCard(c *call) error {
	n := c.args.atLeast(1, refusal("ERR numkeys should be greater than 0"))
	if n > c.args.left() {
		c.args.fail(refusal("ERR Number of keys can't be greater than number of args"))
	}
	keys, limit := c.args.take(n), 0
	for c.args.left() > 1 && c.args.accept("LIMIT") {
		limit = c.args.atLeast(0, refusal("ERR LIMIT can't be negative"))
	}
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.int(c.db.SInterCard(limit, keys...))
}

func cmdSInterStore(c *call) error {
	return c.reply.int(c.db.SInterStore(c.args.next(), c.args.rest()...))
}

func cmdSUnionStore(c *call) error {
	return c.reply.int(c.db.SUnionStore(c.args.next(), c.args.rest()...))
}

func cmdSDiffStore(c *call) error {
	return c.reply.int(c.db.SDiffStore(c.args.next(), c.args.rest()...))
}
