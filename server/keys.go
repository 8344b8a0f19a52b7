package server

import (
	"errors"
	"math"
	"time"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/errs"
)

const tipsSummed = "request_policy:multi_shard response_policy:agg_sum"

var keyCommands = []command{
	{name: "del", arity: -2, flags: flagWrite, acl: aclKeyspace, keys: keyRange(1, -1, 1, keyRM|keyDelete), tips: tipsSummed,
		run: cmdDel, syntax: "key...", summary: "Deletes keys."},
	{name: "unlink", arity: -2, flags: flagWrite | flagFast, acl: aclKeyspace, keys: keyRange(1, -1, 1, keyRM|keyDelete), tips: tipsSummed,
		run: cmdDel, syntax: "key...", summary: "Deletes keys, as DEL does."},
	{name: "exists", arity: -2, flags: flagReadOnly | flagFast, acl: aclKeyspace, keys: keyRange(1, -1, 1, keyRO), tips: tipsSummed,
		run: cmdExists, syntax: "key...", summary: "Counts the keys that exist."},
	{name: "touch", arity: -2, flags: flagReadOnly | flagFast, acl: aclKeyspace, keys: keyRange(1, -1, 1, keyRO), tips: tipsSummed,
		run: cmdTouch, syntax: "key...", summary: "Marks keys as used, and counts those that exist."},
	{name: "type", arity: 2, flags: flagReadOnly | flagFast, acl: aclKeyspace, keys: keyAt(1, keyRO),
		run: cmdType, syntax: "key", summary: "Names the type of a key."},
	{name: "rename", arity: 3, flags: flagWrite, acl: aclKeyspace, keys: keyAt(1, keyRW|keyAccess|keyDelete).and(keyAt(2, keyOW|keyUpdate)),
		run: cmdRename, syntax: "key newkey", summary: "Gives a key another name, whatever had it."},
	{name: "renamenx", arity: 3, flags: flagWrite | flagFast, acl: aclKeyspace, keys: keyAt(1, keyRW|keyAccess|keyDelete).and(keyAt(2, keyOW|keyInsert)),
		run: cmdRenameNX, syntax: "key newkey", summary: "Gives a key another name, if that is free."},
	{name: "copy", arity: -3, flags: flagWrite | flagDenyOOM, acl: aclKeyspace, keys: keyAt(1, keyRO|keyAccess).and(keyAt(2, keyOW|keyUpdate)),
		run: cmdCopy, syntax: "source destination [DB destination-db] [REPLACE]", summary: "Copies a key, with its deadline."},
	{name: "move", arity: 3, flags: flagWrite | flagFast, acl: aclKeyspace, keys: keyAt(1, keyRW|keyAccess|keyUpdate),
		run: cmdMove, syntax: "key db", summary: "Takes a key to another database."},
	{name: "keys", arity: 2, flags: flagReadOnly, acl: aclKeyspace | aclDangerous, tips: "request_policy:all_shards nondeterministic_output_order",
		run: cmdKeys, syntax: "pattern", summary: "Lists the keys that match a pattern."},
	{name: "scan", arity: -2, flags: flagReadOnly, acl: aclKeyspace, tips: "nondeterministic_output request_policy:special response_policy:special",
		run: cmdScan, syntax: "cursor [MATCH pattern] [COUNT count] [TYPE type]", summary: "Lists one page of the keys."},
	{name: "randomkey", arity: 1, flags: flagReadOnly, acl: aclKeyspace, tips: "request_policy:all_shards response_policy:special nondeterministic_output",
		run: cmdRandomKey, summary: "Picks a key at random."},
	{name: "object", arity: -2, summary: "Tells how a key is held.", subcommands: []command{
		{name: "encoding", arity: 3, flags: flagReadOnly, acl: aclKeyspace, keys: keyAt(2, keyRO), tips: "nondeterministic_output",
			run: cmdObjectEncoding, syntax: "key", summary: "Names the form that a key's value has."},
		{name: "refcount", arity: 3, flags: flagReadOnly, acl: aclKeyspace, keys: keyAt(2, keyRO), tips: "nondeterministic_output",
			run: cmdObjectRefCount, syntax: "key", summary: "Counts the references to a key's value, which is always 1."},
		{name: "freq", arity: 3, flags: flagReadOnly, acl: aclKeyspace, keys: keyAt(2, keyRO), tips: "nondeterministic_output",
			run: cmdObjectFreq, syntax: "key", summary: "Tells how often a key is used, under an LFU policy."},
		{name: "idletime", arity: 3, flags: flagReadOnly, acl: aclKeyspace, keys: keyAt(2, keyRO), tips: "nondeterministic_output",
			run: cmdObjectIdleTime, syntax: "key", summary: "Tells the seconds since a key was last used."},
		helpCommand.in(aclKeyspace),
	}},

	expireRow("expire", inSeconds, "seconds", "Makes a key expire in some seconds."),
	expireRow("pexpire", inMillis, "milliseconds", "Makes a key expire in some milliseconds."),
	expireRow("expireat", atSeconds, "unix-time-seconds", "Makes a key expire at a Unix time."),
	expireRow("pexpireat", atMillis, "unix-time-milliseconds", "Makes a key expire at a Unix time in milliseconds."),
	ttlRow("ttl", inSeconds, "Tells the seconds that a key has left."),
	ttlRow("pttl", inMillis, "Tells the milliseconds that a key has left."),
	ttlRow("expiretime", atSeconds, "Tells the Unix time at which a key expires."),
	ttlRow("pexpiretime", atMillis, "Tells the Unix time in milliseconds at which a key expires."),
	{name: "persist", arity: 2, flags: flagWrite | flagFast, acl: aclKeyspace, keys: keyAt(1, keyRW|keyUpdate),
		run: cmdPersist, syntax: "key", summary: "Takes away the deadline of a key."},
}

// databaseCommands are in Redis's group "server".
var databaseCommands = []command{
	{name: "dbsize", arity: 1, flags: flagReadOnly | flagFast, acl: aclKeyspace, tips: "request_policy:all_shards response_policy:agg_sum",
		run: cmdDBSize, summary: "Counts the keys of the database."},
	{name: "flushdb", arity: -1, flags: flagWrite, acl: aclKeyspace | aclDangerous, tips: onAllShards,
		run: cmdFlush(ember.Commands.FlushDB), syntax: "[ASYNC|SYNC]", summary: "Empties the database."},
	{name: "flushall", arity: -1, flags: flagWrite, acl: aclKeyspace | aclDangerous, tips: onAllShards,
		run: cmdFlush(ember.Commands.FlushAll), syntax: "[ASYNC|SYNC]", summary: "Empties every database."},
	{name: "swapdb", arity: 3, flags: flagWrite | flagFast, acl: aclKeyspace | aclDangerous,
		run: cmdSwapDB, syntax: "index1 index2", summary: "Exchanges the contents of two databases."},
}

func cmdDel(c *call) error       { return c.reply.int(c.db.Del(c.args.rest()...)) }
func cmdExists(c *call) error    { return c.reply.int(c.db.Exists(c.args.rest()...)) }
func cmdTouch(c *call) error     { return c.reply.int(c.db.Touch(c.args.rest()...)) }
func cmdRename(c *call) error    { return c.reply.ok(c.db.Rename(c.args.next(), c.args.next())) }
func cmdRenameNX(c *call) error  { return c.reply.bool(c.db.RenameNX(c.args.next(), c.args.next())) }
func cmdKeys(c *call) error      { return c.reply.strings(c.db.Keys(c.args.next())) }
func cmdRandomKey(c *call) error { return c.reply.bulk(c.db.RandomKey()) }
func cmdDBSize(c *call) error    { return c.reply.int(c.db.DBSize()) }

func cmdType(c *call) error {
	t, err := c.db.Type(c.args.next())
	if errors.Is(err, ember.ErrNotFound) {
		t, err = "none", nil
	}
	c.reply.Status(string(t))
	return err
}

func cmdObjectEncoding(c *call) error { return c.reply.bulk(c.db.ObjectEncoding(c.args.next())) }

func cmdObjectRefCount(c *call) error {
	return c.reply.nullOr(c.reply.int(c.db.ObjectRefCount(c.args.next())))
}

func cmdObjectFreq(c *call) error {
	return c.reply.nullOr(c.reply.int(c.db.ObjectFreq(c.args.next())))
}

func cmdObjectIdleTime(c *call) error {
	idle, err := c.db.ObjectIdleTime(c.args.next())
	return c.reply.nullOr(c.reply.int64(int64(idle/time.Second), err))
}

// database reads the number of a database that exists.
func (a *arguments) database() int {
	db := a.int32()
	if !engine.ValidDB(db) {
		a.fail(errs.BadDB)
	}
	return db
}

func cmdCopy(c *call) error {
	key, dest := c.args.next(), c.args.next()
	db, replace := c.scope().DB(), false
	for c.args.more() {
		if c.args.either("REPLACE", "DB") {
			replace = true
		} else {
			if db = c.args.database(); db != 0 && c.server.node != nil {
				c.args.fail(errs.BadDB)
			}
		}
	}
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.bool(c.db.Copy(key, dest, db, replace))
}

func cmdMove(c *call) error {
	c.args.fail(c.refuseInCluster())
	key, db := c.args.next(), c.args.database()
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.bool(c.db.Move(key, db))
}

func cmdScan(c *call) error {
	cursor, q := c.args.cursor(), c.args.scanOptions("TYPE")
	if err := c.args.end(); err != nil {
		return err
	}
	keys, next, err := c.db.ScanPage(cursor, q.ScanOptions)
	c.reply.cursor(next)
	return c.reply.strings(keepMatching(q, keys, func(key string) string { return key }), err)
}

// cmdFlush takes ASYNC and SYNC alike: the keys go at once, and the collector frees their memory later.
func cmdFlush(flush func(ember.Commands) error) func(*call) error {
	return func(c *call) error {
		if !c.args.flushMode() {
			return errSyntax
		}
		return c.reply.ok(flush(c.db))
	}
}

func cmdSwapDB(c *call) error {
	c.args.fail(c.refuseInCluster())
	a := c.args.int64In(math.MinInt32, math.MaxInt32, refusal("ERR invalid first DB index"))
	b := c.args.int64In(math.MinInt32, math.MaxInt32, refusal("ERR invalid second DB index"))
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.ok(c.db.SwapDB(int(a), int(b)))
}
