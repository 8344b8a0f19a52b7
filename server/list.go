package server

import (
	"context"
	"errors"
	"math"

	"github.com/ember/ember"
)

var listCommands = []command{
	{name: "blmove", arity: 6, flags: flagWrite | flagDenyOOM | flagBlocking, keys: keyAt(1, keyRW|keyAccess|keyDelete).and(keyAt(2, keyRW|keyInsert)),
		run: cmdBLMove, syntax: "source destination <LEFT|RIGHT> <LEFT|RIGHT> timeout",
		summary: "Moves an element between lists, waiting for one if need be."},
	{name: "blmpop", arity: -5, flags: flagWrite | flagBlocking, keys: keysCounted(2, 1, keyRW|keyAccess|keyDelete),
		run: cmdBLMPop, syntax: "timeout numkeys key... <LEFT|RIGHT> [COUNT count]",
		summary: "Pops elements from the first list that has any, waiting if none does."},
	{name: "blpop", arity: -3, flags: flagWrite | flagBlocking, keys: keyRange(1, -2, 1, keyRW|keyAccess|keyDelete),
		run: cmdBLPop, syntax: "key... timeout", summary: "Pops at the left of the first list that has an element, waiting if none does."},
	{name: "brpop", arity: -3, flags: flagWrite | flagBlocking, keys: keyRange(1, -2, 1, keyRW|keyAccess|keyDelete),
		run: cmdBRPop, syntax: "key... timeout", summary: "Pops at the right of the first list that has an element, waiting if none does."},
	{name: "brpoplpush", arity: 4, flags: flagWrite | flagDenyOOM | flagBlocking, keys: keyAt(1, keyRW|keyAccess|keyDelete).and(keyAt(2, keyRW|keyInsert)),
		run: cmdBRPopLPush, syntax: "source destination timeout", summary: "BLMOVE from the right to the left."},
	{name: "lindex", arity: 3, flags: flagReadOnly, keys: keyAt(1, keyRO|keyAccess),
		run: cmdLIndex, syntax: "key index", summary: "Returns the element at an index."},
	{name: "linsert", arity: 5, flags: flagWrite | flagDenyOOM, keys: keyAt(1, keyRW|keyInsert),
		run: cmdLInsert, syntax: "key <BEFORE|AFTER> pivot element", summary: "Adds an element next to the first that equals a pivot."},
	{name: "llen", arity: 2, flags: flagReadOnly | flagFast, keys: keyAt(1, keyRO),
		run: cmdLLen, syntax: "key", summary: "Counts a list's elements."},
	{name: "lmove", arity: 5, flags: flagWrite | flagDenyOOM, keys: keyAt(1, keyRW|keyAccess|keyDelete).and(keyAt(2, keyRW|keyInsert)),
		run: cmdLMove, syntax: "source destination <LEFT|RIGHT> <LEFT|RIGHT>", summary: "Pops an element from one list and pushes it to another."},
	{name: "lmpop", arity: -4, flags: flagWrite, keys: keysCounted(1, 1, keyRW|keyAccess|keyDelete),
		run: cmdLMPop, syntax: "numkeys key... <LEFT|RIGHT> [COUNT count]", summary: "Pops elements from the first list that has any."},
	{name: "lpop", arity: -2, flags: flagWrite | flagFast, keys: keyAt(1, keyRW|keyAccess|keyDelete),
		run: cmdLPop, syntax: "key [count]", summary: "Removes and returns elements at the left."},
	{name: "lpos", arity: -3, flags: flagReadOnly, keys: keyAt(1, keyRO|keyAccess),
		run: cmdLPos, syntax: "key element [RANK rank] [COUNT num-matches] [MAXLEN len]",
		summary: "Finds the indexes of an element."},
	{name: "lpush", arity: -3, flags: flagWrite | flagDenyOOM | flagFast, keys: keyAt(1, keyRW|keyInsert),
		run: cmdLPush, syntax: "key element...", summary: "Adds elements at the left."},
	{name: "lpushx", arity: -3, flags: flagWrite | flagDenyOOM | flagFast, keys: keyAt(1, keyRW|keyInsert),
		run: cmdLPushX, syntax: "key element...", summary: "Adds elements at the left, if the list exists."},
	{name: "lrange", arity: 4, flags: flagReadOnly, keys: keyAt(1, keyRO|keyAccess),
		run: cmdLRange, syntax: "key start stop", summary: "Returns the elements between two indexes."},
	{name: "lrem", arity: 4, flags: flagWrite, keys: keyAt(1, keyRW|keyDelete),
		run: cmdLRem, syntax: "key count element", summary: "Removes elements that equal the one given."},
	{name: "lset", arity: 4, flags: flagWrite | flagDenyOOM, keys: keyAt(1, keyRW|keyUpdate),
		run: cmdLSet, syntax: "key index element", summary: "Overwrites the element at an index."},
	{name: "ltrim", arity: 4, flags: flagWrite, keys: keyAt(1, keyRW|keyDelete),
		run: cmdLTrim, syntax: "key start stop", summary: "Keeps only the elements between two indexes."},
	{name: "rpop", arity: -2, flags: flagWrite | flagFast, keys: keyAt(1, keyRW|keyAccess|keyDelete),
		run: cmdRPop, syntax: "key [count]", summary: "Removes and returns elements at the right."},
	{name: "rpoplpush", arity: 3, flags: flagWrite | flagDenyOOM, keys: keyAt(1, keyRW|keyAccess|keyDelete).and(keyAt(2, keyRW|keyInsert)),
		run: cmdRPopLPush, syntax: "source destination", summary: "LMOVE from the right to the left."},
	{name: "rpush", arity: -3, flags: flagWrite | flagDenyOOM | flagFast, keys: keyAt(1, keyRW|keyInsert),
		run: cmdRPush, syntax: "key element...", summary: "Adds elements at the right."},
	{name: "rpushx", arity: -3, flags: flagWrite | flagDenyOOM | flagFast, keys: keyAt(1, keyRW|keyInsert),
		run: cmdRPushX, syntax: "key element...", summary: "Adds elements at the right, if the list exists."},
}

func cmdLPush(c *call) error  { return c.reply.int(c.db.LPush(c.args.next(), c.args.rest()...)) }
func cmdRPush(c *call) error  { return c.reply.int(c.db.RPush(c.args.next(), c.args.rest()...)) }
func cmdLPushX(c *call) error { return c.reply.int(c.db.LPushX(c.args.next(), c.args.rest()...)) }
func cmdRPushX(c *call) error { return c.reply.int(c.db.RPushX(c.args.next(), c.args.rest()...)) }
func cmdLLen(c *call) error   { return c.reply.int(c.db.LLen(c.args.next())) }

func cmdLPop(c *call) error { return popList(c, ember.Commands.LPop, ember.Commands.LPopCount) }
func cmdRPop(c *call) error { return popList(c, ember.Commands.RPop, ember.Commands.RPopCount) }

func popList(c *call, one func(ember.Commands, string) (string, error), many func(ember.Commands, string, int) ([]string, error)) error {
	key := c.args.next()
	if !c.args.more() {
		return c.reply.bulk(one(c.db, key))
	}
	if c.args.left() > 1 {
		return c.cmd.wrongArity()
	}
	count := c.args.atLeast(0, errNegative)
	if err := c.args.end(); err != nil {
		return err
	}
	values, err := many(c.db, key, count)
	if err == nil && values == nil {
		c.reply.NullArray()
		return nil
	}
	return c.reply.strings(values, err)
}

func cmdLIndex(c *call) error {
	key, index := c.args.next(), c.args.int()
	if err := c.args.end(); err != nil {
		return c.reply.nullOr(listErrorBefore(err, func() (int, error) { return c.db.LLen(key) }))
	}
	return c.reply.bulk(c.db.LIndex(key, index))
}

func cmdLSet(c *call) error {
	key, index, value := c.args.next(), c.args.int(), c.args.next()
	if err := c.args.end(); err != nil {
		// Pushing nothing looks at the key as a write does.
		return listErrorBefore(err, func() (int, error) { return c.db.RPushX(key) })
	}
	return c.reply.ok(c.db.LSet(key, index, value))
}

// listErrorBefore returns what is wrong with a list's key, or else bad: Redis looks at the key before it reads an index.
func listErrorBefore(bad error, length func() (int, error)) error {
	switch n, err := length(); {
	case err != nil:
		return err
	case n == 0:
		return ember.ErrNotFound
	}
	return bad
}

func cmdLRange(c *call) error {
	key, start, stop := c.args.next(), c.args.int(), c.args.int()
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.strings(c.db.LRange(key, start, stop))
}

func cmdLTrim(c *call) error {
	key, start, stop := c.args.next(), c.args.int(), c.args.int()
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.ok(c.db.LTrim(key, start, stop))
}

func cmdLRem(c *call) error {
	key, count, value := c.args.next(), c.args.atLeast(-math.MaxInt64, nil), c.args.next()
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.int(c.db.LRem(key, count, value))
}

func cmdLInsert(c *call) error {
	key, side, pivot, value := c.args.next(), c.args.listEnd("BEFORE", "AFTER"), c.args.next(), c.args.next()
	if err := c.args.end(); err != nil {
		return err
	}
	length, err := c.db.LInsert(key, side, pivot, value)
	if errors.Is(err, ember.ErrNotFound) {
		length, err = -1, nil
	}
	return c.reply.int(length, err)
}

func cmdLPos(c *call) error {
	const errRank refusal = "ERR RANK can't be zero: use 1 to start from the first match, 2 from the second ... " +
		"or use negative to start from the end of the list"
	key, value := c.args.next(), c.args.next()
	o, many := ember.LPosOptions{Count: 1}, false
	for c.args.more() {
		switch option := c.args.option(); {
		case !c.args.more():
			c.args.fail(errSyntax)
		case option == "RANK":
			if o.Rank = c.args.atLeast(-math.MaxInt64, nil); o.Rank == 0 {
				c.args.fail(errRank)
			}
		case option == "COUNT":
			o.Count, many = c.args.atLeast(0, refusal("ERR COUNT can't be negative")), true
		case option == "MAXLEN":
			o.MaxLen = c.args.atLeast(0, refusal("ERR MAXLEN can't be negative"))
		default:
			c.args.fail(errSyntax)
		}
	}
	if err := c.args.end(); err != nil {
		return err
	}
	indexes, err := c.db.LPosWith(key, value, o)
	if err != nil {
		return err
	}
	if many {
		c.reply.Array(len(indexes))
	} else if indexes == nil {
		c.reply.Null()
	}
	for _, i := range indexes {
		c.reply.Int(int64(i))
	}
	return nil
}

// listEnd reads one of two words for the ends of a list.
func (a *arguments) listEnd(left, right string) ember.ListEnd {
	if a.either(left, right) {
		return ember.Left
	}
	return ember.Right
}

func (a *arguments) leftOrRight() ember.ListEnd { return a.listEnd("LEFT", "RIGHT") }

func cmdLMove(c *call) error {
	source, dest, from, to := c.args.next(), c.args.next(), c.args.leftOrRight(), c.args.leftOrRight()
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.bulk(c.db.LMove(source, dest, from, to))
}

func cmdRPopLPush(c *call) error {
	return c.reply.bulk(c.db.LMove(c.args.next(), c.args.next(), ember.Right, ember.Left))
}

func cmdBLMove(c *call) error {
	return blockingMove(c, c.args.next(), c.args.next(), c.args.leftOrRight(), c.args.leftOrRight())
}

func cmdBRPopLPush(c *call) error {
	return blockingMove(c, c.args.next(), c.args.next(), ember.Right, ember.Left)
}

func blockingMove(c *call, source, dest string, from, to ember.ListEnd) error {
	timeout := c.args.timeout()
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.bulk(c.db.BLMove(c.wait(timeout), source, dest, from, to))
}

func cmdBLPop(c *call) error { return blockingListPop(c, ember.Commands.BLPop) }
func cmdBRPop(c *call) error { return blockingListPop(c, ember.Commands.BRPop) }

func blockingListPop(c *call, pop func(ember.Commands, context.Context, ...string) (string, string, error)) error {
	keys, timeout := c.args.take(c.args.left()-1), c.args.timeout()
	if err := c.args.end(); err != nil {
		return err
	}
	key, value, err := pop(c.db, c.wait(timeout), keys...)
	if err != nil {
		return c.reply.nullArrayOr(err)
	}
	c.reply.Array(2)
	c.reply.field(key, value)
	return nil
}

func cmdLMPop(c *call) error {
	keys, end, count := mpop(&c.args, (*arguments).leftOrRight)
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.poppedList(c.db.LMPop(end, count, keys...))
}

func cmdBLMPop(c *call) error {
	keys, end, count, timeout := blockingMPop(&c.args, (*arguments).leftOrRight)
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.poppedList(c.db.BLMPop(c.wait(timeout), end, count, keys...))
}

func (r *reply) poppedList(key string, values []string, err error) error {
	if err != nil {
		return r.nullArrayOr(err)
	}
	r.Array(2)
	r.Bulk(key)
	r.Strings(values)
	return nil
}
