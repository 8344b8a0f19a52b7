package server

import (
	"math"
	"time"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/engine"
)

var dumpCommands = []command{
	{name: "dump", arity: 2, flags: flagReadOnly, acl: aclKeyspace, keys: keyAt(1, keyRO|keyAccess), tips: changeable,
		run: cmdDump, syntax: "key", summary: "Encodes a key's value for RESTORE."},
	{name: "restore", arity: -4, flags: flagWrite | flagDenyOOM, acl: aclKeyspace | aclDangerous, keys: keyAt(1, keyOW|keyUpdate),
		run: cmdRestore, syntax: "key ttl serialized-value [REPLACE] [ABSTTL] [IDLETIME seconds] [FREQ frequency]",
		summary: "Creates a key from what DUMP gave."},
	{name: "migrate", arity: -6, flags: flagWrite, acl: aclKeyspace | aclDangerous, tips: changeable,
		keys:     keyAt(3, migrated).and(keySpecs{{use: migrated | keyIncomplete, index: -2, keyword: "KEYS", last: -1, step: 1}}),
		findKeys: migrateKeys, secret: migrateSecret, run: cmdMigrate,
		syntax:  `host port <key|""> destination-db timeout [COPY] [REPLACE] [AUTH password|AUTH2 username password] [KEYS key...]`,
		summary: "Moves or copies keys to another server."},
}

func cmdDump(c *call) error { return c.reply.nullOr(c.reply.bulk(c.db.Dump(c.args.next()))) }

func cmdRestore(c *call) error {
	key, _, payload := c.args.next(), c.args.next(), c.args.next()
	o, form := restoreOptions(&c.args)
	if err := c.args.end(); err != nil {
		return err
	}
	c.args.at = 2
	if ttl := c.args.int64(); ttl < 0 {
		c.args.fail(refusal("ERR Invalid TTL value, must be >= 0"))
	} else if ttl > 0 {
		o.Expiry = form.expiry(c, ttl, math.MaxInt64)
	}
	if c.args.err == nil {
		return c.reply.ok(c.db.RestoreWith(key, payload, o))
	}
	// Redis looks at the key before the TTL.
	return c.scope().Read(key, func(v engine.View) error {
		if !o.Replace && v.Quiet().Entry(key) != nil {
			return ember.ErrKeyExists
		}
		return c.args.err
	})
}

func restoreOptions(a *arguments) (o ember.RestoreOptions, form timeForm) {
	form = inMillis
	for idle, counted := false, false; a.more(); {
		switch option := a.option(); {
		case option == "REPLACE":
			o.Replace = true
		case option == "ABSTTL":
			form = atMillis
		case option == "IDLETIME" && !counted:
			seconds := a.int64()
			if seconds < 0 {
				a.fail(refusal("ERR Invalid IDLETIME value, must be >= 0"))
			}
			idle, o.Usage = true, ember.IdleFor(time.Duration(min(seconds, math.MaxInt32))*time.Second)
		case option == "FREQ" && !idle:
			n := a.int64()
			if n < 0 || n > math.MaxUint8 {
				a.fail(refusal("ERR Invalid FREQ value, must be >= 0 and <= 255"))
			}
			counted, o.Usage = true, ember.UsedTimes(uint8(n))
		default:
			a.fail(errSyntax)
		}
	}
	return o, form
}
