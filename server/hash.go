package server

import (
	"cmp"

	"github.com/ember/ember"
)

var hashCommands = []command{
	{name: "hset", arity: -4, flags: flagWrite | flagDenyOOM | flagFast, keys: keyAt(1, keyRW|keyUpdate),
		run: cmdHSet, syntax: "key <field value>...", summary: "Sets fields of a hash, and counts the new ones."},
	{name: "hmset", arity: -4, flags: flagWrite | flagDenyOOM | flagFast, keys: keyAt(1, keyRW|keyUpdate),
		run: cmdHMSet, syntax: "key <field value>...", summary: "Sets fields of a hash."},
	{name: "hsetnx", arity: 4, flags: flagWrite | flagDenyOOM | flagFast, keys: keyAt(1, keyRW|keyInsert),
		run: cmdHSetNX, syntax: "key field value", summary: "Sets a field, if it is absent."},
	{name: "hget", arity: 3, flags: flagReadOnly | flagFast, keys: keyAt(1, keyRO|keyAccess),
		run: cmdHGet, syntax: "key field", summary: "Reads a field."},
	{name: "hmget", arity: -3, flags: flagReadOnly | flagFast, keys: keyAt(1, keyRO|keyAccess),
		run: cmdHMGet, syntax: "key field...", summary: "Reads several fields."},
	{name: "hexists", arity: 3, flags: flagReadOnly | flagFast, keys: keyAt(1, keyRO),
		run: cmdHExists, syntax: "key field", summary: "Tells whether a hash has a field."},
	{name: "hstrlen", arity: 3, flags: flagReadOnly | flagFast, keys: keyAt(1, keyRO),
		run: cmdHStrLen, syntax: "key field", summary: "Counts the bytes of a field's value."},
	{name: "hlen", arity: 2, flags: flagReadOnly | flagFast, keys: keyAt(1, keyRO),
		run: cmdHLen, syntax: "key", summary: "Counts the fields of a hash."},
	{name: "hdel", arity: -3, flags: flagWrite | flagFast, keys: keyAt(1, keyRW|keyDelete),
		run: cmdHDel, syntax: "key field...", summary: "Deletes fields."},
	{name: "hgetdel", arity: -5, flags: flagWrite | flagFast, keys: keyAt(1, keyRW|keyAccess|keyDelete),
		run: cmdHGetDel, syntax: "key " + syntaxFields, summary: "Reads fields and deletes them."},
	{name: "hincrby", arity: 4, flags: flagWrite | flagDenyOOM | flagFast, keys: keyAt(1, keyRW|keyAccess|keyUpdate),
		run: cmdHIncrBy, syntax: "key field increment", summary: "Adds an integer to the number in a field."},
	{name: "hincrbyfloat", arity: 4, flags: flagWrite | flagDenyOOM | flagFast, keys: keyAt(1, keyRW|keyAccess|keyUpdate),
		run: cmdHIncrByFloat, syntax: "key field increment", summary: "Adds a decimal to the number in a field."},
	{name: "hgetall", arity: 2, flags: flagReadOnly, keys: keyAt(1, keyRO|keyAccess), tips: anyOrder,
		run: cmdHGetAll, syntax: "key", summary: "Reads a whole hash."},
	{name: "hkeys", arity: 2, flags: flagReadOnly, keys: keyAt(1, keyRO|keyAccess), tips: anyOrder,
		run: cmdHKeys, syntax: "key", summary: "Lists the fields of a hash."},
	{name: "hvals", arity: 2, flags: flagReadOnly, keys: keyAt(1, keyRO|keyAccess), tips: anyOrder,
		run: cmdHVals, syntax: "key", summary: "Lists the values of a hash."},
	{name: "hrandfield", arity: -2, flags: flagReadOnly, keys: keyAt(1, keyRO|keyAccess), tips: changeable,
		run: cmdHRandField, syntax: "key [count [WITHVALUES]]", summary: "Picks fields at random."},
	{name: "hscan", arity: -3, flags: flagReadOnly, keys: keyAt(1, keyRO|keyAccess), tips: changeable,
		run: cmdHScan, syntax: "key cursor [MATCH pattern] [COUNT count] [NOVALUES]", summary: "Reads one page of a hash."},

	{name: "hgetex", arity: -5, flags: flagWrite | flagFast, keys: keyAt(1, keyRW|keyAccess|keyUpdate),
		run: cmdHGetEx, syntax: "key [" + syntaxFieldExpiry + "|PERSIST] " + syntaxFields, summary: "Reads fields and changes their deadlines."},
	{name: "hsetex", arity: -6, flags: flagWrite | flagDenyOOM | flagFast, keys: keyAt(1, keyRW|keyUpdate),
		run: cmdHSetEx, syntax: "key [FNX|FXX] [" + syntaxFieldExpiry + "|KEEPTTL] FIELDS numfields <field value>...",
		summary: "Sets fields and their deadlines."},
	{name: "hpersist", arity: -5, flags: flagWrite | flagFast, keys: keyAt(1, keyRW|keyUpdate),
		run: cmdHPersist, syntax: "key " + syntaxFields, summary: "Takes away the deadlines of fields."},
	hExpireRow("hexpire", inSeconds, "seconds", "Makes fields expire in some seconds."),
	hExpireRow("hpexpire", inMillis, "milliseconds", "Makes fields expire in some milliseconds."),
	hExpireRow("hexpireat", atSeconds, "unix-time-seconds", "Makes fields expire at a Unix time."),
	hExpireRow("hpexpireat", atMillis, "unix-time-milliseconds", "Makes fields expire at a Unix time in milliseconds."),
	hTTLRow("httl", inSeconds, "Tells the seconds that fields have left."),
	hTTLRow("hpttl", inMillis, "Tells the milliseconds that fields have left."),
	hTTLRow("hexpiretime", atSeconds, "Tells the Unix times at which fields expire."),
	hTTLRow("hpexpiretime", atMillis, "Tells the Unix times in milliseconds at which fields expire."),
}

func cmdHSetNX(c *call) error {
	return c.reply.bool(c.db.HSetNX(c.args.next(), c.args.next(), c.args.next()))
}

func cmdHGet(c *call) error    { return c.reply.bulk(c.db.HGet(c.args.next(), c.args.next())) }
func cmdHMGet(c *call) error   { return c.reply.optionals(c.db.HMGet(c.args.next(), c.args.rest()...)) }
func cmdHExists(c *call) error { return c.reply.bool(c.db.HExists(c.args.next(), c.args.next())) }
func cmdHStrLen(c *call) error { return c.reply.int(c.db.HStrLen(c.args.next(), c.args.next())) }
func cmdHLen(c *call) error    { return c.reply.int(c.db.HLen(c.args.next())) }
func cmdHDel(c *call) error    { return c.reply.int(c.db.HDel(c.args.next(), c.args.rest()...)) }
func cmdHKeys(c *call) error   { return c.reply.strings(c.db.HKeys(c.args.next())) }
func cmdHVals(c *call) error   { return c.reply.strings(c.db.HVals(c.args.next())) }
func cmdHSet(c *call) error    { return c.reply.int(setFields(c)) }

func cmdHMSet(c *call) error {
	_, err := setFields(c)
	return c.reply.ok(err)
}

func setFields(c *call) (added int, err error) {
	key, words := c.args.next(), c.args.rest()
	if len(words)%2 != 0 {
		return 0, c.cmd.wrongArity()
	}
	var few [16]ember.Field
	return c.db.HSetFields(key, appendFields(few[:0], words)...)
}

// appendFields appends words that alternate between fields and values.
func appendFields(fields []ember.Field, words []string) []ember.Field {
	for i := 0; i < len(words); i += 2 {
		fields = append(fields, ember.Field{Name: words[i], Value: words[i+1]})
	}
	return fields
}

func cmdHGetDel(c *call) error {
	key, fields := c.args.next(), c.args.onlyFields()
	if c.args.err != nil {
		return refuseHashWrite(c, key)
	}
	return c.reply.optionals(c.db.HGetDel(key, fields...))
}

// refuseHashWrite returns the arguments' error, unless key has another type: for some commands Redis checks that first.
func refuseHashWrite(c *call, key string) error {
	_, err := c.db.HDel(key)
	return cmp.Or(err, c.args.err)
}

func cmdHIncrBy(c *call) error {
	key, field, delta := c.args.next(), c.args.next(), c.args.int64()
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.int64(c.db.HIncrBy(key, field, delta))
}

func cmdHIncrByFloat(c *call) error {
	return c.reply.bulk(c.wire().HIncrByFloat(c.scope(), c.args.next(), c.args.next(), c.args.next()))
}

func cmdHGetAll(c *call) error {
	fields, err := c.db.HFields(c.args.next())
	c.reply.Map(len(fields))
	c.reply.fields(fields)
	return err
}

// fields writes each field's name and value.
func (r *reply) fields(fields []ember.Field) {
	var size int64
	for _, f := range fields {
		size += int64(len(f.Name) + len(f.Value))
	}
	r.Expect(2*len(fields), size)
	for _, f := range fields {
		r.field(f.Name, f.Value)
	}
}

func cmdHRandField(c *call) error {
	key := c.args.next()
	if !c.args.more() {
		f, err := c.db.HRandField(key)
		return c.reply.bulk(f.Name, err)
	}
	count, withValues := c.args.picks("WITHVALUES")
	if err := c.args.end(); err != nil {
		return err
	}
	fields, err := c.db.HRandFieldN(key, count)
	if !withValues || !c.reply.RESP3 {
		c.reply.flatFields(fields, withValues)
		return err
	}
	c.reply.Array(len(fields))
	for _, f := range fields {
		c.reply.Array(2)
		c.reply.field(f.Name, f.Value)
	}
	return err
}

func cmdHScan(c *call) error { return c.scanValue("NOVALUES", ember.Commands.HLen, c.scanHash) }

func (c *call) scanHash(key string, cursor uint64, q scanQuery) error {
	fields, next, err := c.db.HScanPage(key, cursor, q.ScanOptions)
	c.reply.cursor(next)
	c.reply.flatFields(keepMatching(q, fields, func(f ember.Field) string { return f.Name }), !q.noValues)
	return err
}

// flatFields writes an array of the fields' names, each followed by its value if that is wanted.
func (r *reply) flatFields(fields []ember.Field, withValues bool) {
	if withValues {
		r.Array(2 * len(fields))
		r.fields(fields)
		return
	}
	r.Array(len(fields))
	for _, f := range fields {
		r.Bulk(f.Name)
	}
}
