package server

var stringCommands = []command{
	{name: "get", arity: 2, flags: flagReadOnly | flagFast, keys: keyAt(1, keyRO|keyAccess),
		run: cmdGet, syntax: "key", summary: "Gives the string at a key."},
	{name: "set", arity: -3, flags: flagWrite | flagDenyOOM, keys: keyAt(1, keyRW|keyAccess|keyUpdate|keyVariable),
		run: cmdSet, syntax: "key value", summary: "Makes a key a string, whatever it held."},
}

func cmdGet(c *call) error { return c.reply.bulk(c.db.Get(c.args.next())) }

func cmdSet(c *call) error {
	key, value := c.args.next(), c.args.next()
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.ok(c.db.Set(key, value))
}
