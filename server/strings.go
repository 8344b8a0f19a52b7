package server

import (
	"errors"
	"slices"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/errs"
)

const (
	conditionSyntax = "IFEQ ifeq-value|IFNE ifne-value|IFDEQ ifdeq-digest|IFDNE ifdne-digest"
	expirySyntax    = "EX seconds|PX milliseconds|EXAT unix-time-seconds|PXAT unix-time-milliseconds"
)

var stringCommands = []command{
	{name: "append", arity: 3, flags: flagWrite | flagDenyOOM | flagFast, keys: keyAt(1, keyRW|keyInsert),
		run: cmdAppend, syntax: "key value", summary: "Adds bytes to the end of a string."},
	{name: "decr", arity: 2, flags: flagWrite | flagDenyOOM | flagFast, keys: keyAt(1, keyRW|keyAccess|keyUpdate),
		run: cmdDecr, syntax: "key", summary: "Takes 1 from the integer at a key."},
	{name: "decrby", arity: 3, flags: flagWrite | flagDenyOOM | flagFast, keys: keyAt(1, keyRW|keyAccess|keyUpdate),
		run: cmdDecrBy, syntax: "key decrement", summary: "Takes an integer from the one at a key."},
	{name: "delex", arity: -2, flags: flagWrite | flagFast, keys: keyAt(1, keyRW|keyDelete|keyVariable),
		run: cmdDelEx, findKeys: delExKeys, syntax: "key [" + conditionSyntax + "]",
		summary: "Deletes a key, if its value or digest is as given."},
	{name: "digest", arity: 2, flags: flagReadOnly | flagFast, keys: keyAt(1, keyRO|keyAccess),
		run: cmdDigest, syntax: "key", summary: "Gives the XXH3 hash of a string."},
	{name: "get", arity: 2, flags: flagReadOnly | flagFast, keys: keyAt(1, keyRO|keyAccess),
		run: cmdGet, syntax: "key", summary: "Gives the string at a key."},
	{name: "getdel", arity: 2, flags: flagWrite | flagFast, keys: keyAt(1, keyRW|keyAccess|keyDelete),
		run: cmdGetDel, syntax: "key", summary: "Gives a string and deletes it."},
	{name: "getex", arity: -2, flags: flagWrite | flagFast, keys: keyAt(1, keyRW|keyAccess|keyUpdate),
		run: cmdGetEx, syntax: "key [" + expirySyntax + "|PERSIST]", summary: "Gives a string and changes its deadline."},
	{name: "getrange", arity: 4, flags: flagReadOnly, keys: keyAt(1, keyRO|keyAccess),
		run: cmdGetRange, syntax: "key start end", summary: "Gives a part of a string."},
	{name: "getset", arity: 3, flags: flagWrite | flagDenyOOM | flagFast, keys: keyAt(1, keyRW|keyAccess|keyUpdate),
		run: cmdGetSet, syntax: "key value", summary: "Is SET with GET."},
	{name: "incr", arity: 2, flags: flagWrite | flagDenyOOM | flagFast, keys: keyAt(1, keyRW|keyAccess|keyUpdate),
		run: cmdIncr, syntax: "key", summary: "Adds 1 to the integer at a key."},
	{name: "incrby", arity: 3, flags: flagWrite | flagDenyOOM | flagFast, keys: keyAt(1, keyRW|keyAccess|keyUpdate),
		run: cmdIncrBy, syntax: "key increment", summary: "Adds an integer to the one at a key."},
	{name: "incrbyfloat", arity: 3, flags: flagWrite | flagDenyOOM | flagFast, keys: keyAt(1, keyRW|keyAccess|keyUpdate),
		run: cmdIncrByFloat, syntax: "key increment", summary: "Adds any number to the one at a key."},
	{name: "increx", arity: -2, flags: flagWrite | flagDenyOOM | flagFast, keys: keyAt(1, keyRW|keyAccess|keyUpdate),
		run: cmdIncrEx, syntax: "key [BYFLOAT float|BYINT integer] [SATURATE] [LBOUND lowerbound] [UBOUND upperbound] [" + expirySyntax + "|PERSIST] [ENX]",
		summary: "Adds to a number within bounds, and changes its deadline."},
	{name: "lcs", arity: -3, flags: flagReadOnly, keys: keyRange(1, 2, 1, keyRO|keyAccess),
		run: cmdLCS, syntax: "key1 key2 [LEN] [IDX] [MINMATCHLEN min-match-len] [WITHMATCHLEN]",
		summary: "Finds a longest common subsequence of two strings."},
	{name: "mget", arity: -2, flags: flagReadOnly | flagFast, keys: keyRange(1, -1, 1, keyRO|keyAccess),
		tips: "request_policy:multi_shard",
		run:  cmdMGet, syntax: "key...", summary: "Gives the strings at several keys."},
	{name: "mset", arity: -3, flags: flagWrite | flagDenyOOM, keys: keyRange(1, -1, 2, keyOW|keyUpdate),
		tips: "request_policy:multi_shard response_policy:all_succeeded",
		run:  cmdMSet, syntax: "<key value>...", summary: "Sets several keys at once."},
	{name: "msetex", arity: -4, flags: flagWrite | flagDenyOOM, keys: keysCounted(1, 2, keyOW|keyUpdate),
		tips: "request_policy:multi_shard response_policy:all_succeeded",
		run:  cmdMSetEx, syntax: "numkeys <key value>... [NX|XX] [" + expirySyntax + "|KEEPTTL]",
		summary: "Sets several keys at once, with one condition and deadline."},
	{name: "msetnx", arity: -3, flags: flagWrite | flagDenyOOM, keys: keyRange(1, -1, 2, keyOW|keyInsert),
		run: cmdMSetNX, syntax: "<key value>...", summary: "Sets several keys at once, if none of them exists."},
	{name: "psetex", arity: 4, flags: flagWrite | flagDenyOOM, keys: keyAt(1, keyOW|keyUpdate),
		run: inMillis.cmdSetEx, syntax: "key milliseconds value", summary: "Is SET with PX."},
	{name: "set", arity: -3, flags: flagWrite | flagDenyOOM | flagQuick, keys: keyAt(1, keyRW|keyAccess|keyUpdate|keyVariable),
		run: cmdSet, findKeys: setKeys, syntax: "key value [NX|XX|" + conditionSyntax + "] [GET] [" + expirySyntax + "|KEEPTTL]",
		summary: "Makes a key a string, whatever it held."},
	{name: "setex", arity: 4, flags: flagWrite | flagDenyOOM, keys: keyAt(1, keyOW|keyUpdate),
		run: inSeconds.cmdSetEx, syntax: "key seconds value", summary: "Is SET with EX."},
	{name: "setnx", arity: 3, flags: flagWrite | flagDenyOOM | flagFast, keys: keyAt(1, keyOW|keyInsert),
		run: cmdSetNX, syntax: "key value", summary: "Sets a key that does not exist."},
	{name: "setrange", arity: 4, flags: flagWrite | flagDenyOOM, keys: keyAt(1, keyRW|keyUpdate),
		run: cmdSetRange, syntax: "key offset value", summary: "Overwrites a part of a string."},
	{name: "strlen", arity: 2, flags: flagReadOnly | flagFast, keys: keyAt(1, keyRO),
		run: cmdStrLen, syntax: "key", summary: "Gives the length of a string in bytes."},
	{name: "substr", arity: 4, flags: flagReadOnly, keys: keyAt(1, keyRO|keyAccess),
		run: cmdGetRange, syntax: "key start end", summary: "Is the old name of GETRANGE."},
}

func cmdGet(c *call) error    { return c.reply.bulk(c.db.Get(c.args.next())) }
func cmdGetDel(c *call) error { return c.reply.bulk(c.db.GetDel(c.args.next())) }
func cmdMGet(c *call) error   { return c.reply.optionals(c.db.MGet(c.args.rest()...)) }
func cmdStrLen(c *call) error { return c.reply.int(c.db.StrLen(c.args.next())) }
func cmdDigest(c *call) error { return c.reply.bulk(c.db.Digest(c.args.next())) }
func cmdAppend(c *call) error { return c.reply.int(c.db.Append(c.args.next(), c.args.next())) }

func cmdGetRange(c *call) error {
	key, start, end := c.args.next(), c.args.int64(), c.args.int64()
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.bulk(c.db.GetRange(key, start, end))
}

func cmdSetRange(c *call) error {
	key, offset, value := c.args.next(), c.args.int64(), c.args.next()
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.int(c.db.SetRange(key, offset, value))
}

// cmdDelEx looks at the key before it refuses a condition, as Redis does.
func cmdDelEx(c *call) error {
	key := c.args.next()
	switch c.args.left() {
	case 0:
		return c.reply.bool(c.db.DelEx(key, ember.Condition{}))
	case 2:
		if compare := comparisonOf(c.args.option()); compare != nil {
			return c.reply.bool(c.db.DelEx(key, compare(c.args.next())))
		}
		// An empty digest gets as far as finding a string, and is then refused.
		deleted, err := c.db.DelEx(key, ember.IfDigest(""))
		if errors.Is(err, ember.ErrInvalid) {
			return refusal("ERR Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE")
		}
		return c.reply.bool(deleted, err)
	}
	return c.cmd.wrongArity()
}

func delExKeys(args []string) []keyRef {
	if slices.ContainsFunc(args[2:], isComparison) {
		return []keyRef{{1, keyRW | keyDelete}}
	}
	return []keyRef{{1, keyRM | keyDelete}}
}

func cmdLCS(c *call) error {
	keyA, keyB := c.args.next(), c.args.next()
	var onlyLen, indexes, withLen bool
	var minLen int
	for c.args.more() {
		switch c.args.option() {
		case "LEN":
			onlyLen = true
		case "IDX":
			indexes = true
		case "WITHMATCHLEN":
			withLen = true
		case "MINMATCHLEN":
			minLen = c.args.int()
		default:
			c.args.fail(errSyntax)
		}
	}
	if onlyLen && indexes {
		c.args.fail(refusal("ERR If you want both the length and indexes, please just use IDX."))
	}
	switch {
	case c.args.err != nil: // Redis checks the keys first
		_, errA := c.db.StrLen(keyA)
		_, errB := c.db.StrLen(keyB)
		if errors.Is(errors.Join(errA, errB), ember.ErrWrongType) {
			return errs.NotStrings
		}
		return c.args.err
	case onlyLen:
		return c.reply.int(c.db.LCSLen(keyA, keyB))
	case !indexes:
		return c.reply.bulk(c.db.LCS(keyA, keyB))
	}
	matches, length, err := c.db.LCSIdx(keyA, keyB, minLen)
	c.reply.Map(2)
	c.reply.Bulk("matches")
	c.reply.Array(len(matches))
	for _, m := range matches {
		c.reply.lcsMatch(m, withLen)
	}
	c.reply.intField("len", int64(length))
	return err
}

func (r *reply) lcsMatch(m ember.LCSMatch, withLen bool) {
	if withLen {
		r.Array(3)
	} else {
		r.Array(2)
	}
	r.intPair(int64(m.A), int64(m.A+m.Len-1))
	r.intPair(int64(m.B), int64(m.B+m.Len-1))
	if withLen {
		r.Int(int64(m.Len))
	}
}

func (r *reply) intPair(a, b int64) {
	r.Array(2)
	r.Int(a)
	r.Int(b)
}
