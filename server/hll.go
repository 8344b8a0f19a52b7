package server

var hllCommands = []command{
	{name: "pfadd", arity: -2, flags: flagWrite | flagDenyOOM | flagFast, keys: keyAt(1, keyRW|keyInsert),
		run: cmdPFAdd, syntax: "key [element...]", summary: "Takes elements into a HyperLogLog."},
	{name: "pfcount", arity: -2, flags: flagReadOnly, keys: keyRange(1, -1, 1, keyRW|keyAccess),
		run: cmdPFCount, syntax: "key...", summary: "Estimates how many distinct elements some HyperLogLogs have seen."},
	{name: "pfmerge", arity: -2, flags: flagWrite | flagDenyOOM, keys: keyAt(1, keyRW|keyAccess|keyInsert).and(keyRange(2, -1, 1, keyRO|keyAccess)),
		run: cmdPFMerge, syntax: "destkey [sourcekey...]", summary: "Takes HyperLogLogs into another."},
}

func cmdPFAdd(c *call) error   { return c.reply.bool(c.db.PFAdd(c.args.next(), c.args.rest()...)) }
func cmdPFCount(c *call) error { return c.reply.int64(c.db.PFCount(c.args.rest()...)) }
func cmdPFMerge(c *call) error { return c.reply.ok(c.db.PFMerge(c.args.next(), c.args.rest()...)) }
