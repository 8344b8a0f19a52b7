package server

import (
	"cmp"
	"math"
	"slices"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/number"
	"github.com/ember/ember/internal/resp"
)

// An expiryOption is the option of a string command that says what becomes of the deadline.
type expiryOption struct {
	form    timeForm // zero unless a time was given
	time    string
	untimed bool // KEEPTTL or PERSIST, whichever the command has
}

func (o *expiryOption) timed() bool { return o.form != timeForm{} }

// read takes an option that has just been read, with its argument, and fails unless it is a time or
// the word untimed. As in Redis an option may be repeated, and only its last argument is looked at.
func (o *expiryOption) read(a *arguments, option, untimed string) {
	switch form, isTime := timeFormOf(option); {
	case isTime && !o.untimed && (!o.timed() || o.form == form):
		o.form, o.time = form, a.next()
	case option == untimed && !o.timed():
		o.untimed = true
	default:
		a.fail(errSyntax)
	}
}

// expiry returns what the option means, given what its untimed word does. It may fail the arguments.
func (o *expiryOption) expiry(c *call, untimed ember.Expiry) ember.Expiry {
	switch {
	case o.untimed:
		return untimed
	case !o.timed():
		return ember.Expiry{}
	}
	n, ok := number.ParseInt(o.time)
	if !ok {
		c.args.fail(errNotInteger)
	}
	if n <= 0 {
		c.args.fail(c.cmd.badExpiry())
	}
	return o.form.expiry(c, n, math.MaxInt64)
}

// comparisonOf returns what makes the condition that an option names, or nil.
func comparisonOf(option string) func(operand string) ember.Condition {
	switch option {
	case "IFEQ":
		return ember.IfEqual
	case "IFNE":
		return ember.IfNotEqual
	case "IFDEQ":
		return ember.IfDigest
	case "IFDNE":
		return ember.IfNotDigest
	}
	return nil
}

func isComparison(arg string) bool { return comparisonOf(new(resp.Keyword).Upper(arg)) != nil }

// A setRequest is the options of SET or MSETEX.
type setRequest struct {
	ember.SetOptions                 // whose If is NX or XX, if one was given
	comparison       ember.Condition // IFEQ or its like, if one was given
}

// setOptions reads the options of SET. Those of MSETEX are the same, but for the ones that read the old value.
func (c *call) setOptions(mayRead bool) (q setRequest) {
	var expiry expiryOption
	var compared string // the comparison, as it was spelled
	for a := &c.args; a.more(); {
		word := a.all[a.at]
		option := a.option()
		switch compare := comparisonOf(option); {
		case option == "NX" && q.If != ember.IfExists():
			q.If = ember.IfAbsent()
		case option == "XX" && q.If != ember.IfAbsent():
			q.If = ember.IfExists()
		case mayRead && compare != nil && q.If == always() && (compared == "" || isWord(word, compared)):
			q.comparison, compared = compare(a.next()), word
		case mayRead && option == "GET":
			q.Get = true
		default:
			expiry.read(a, option, "KEEPTTL")
		}
	}
	q.Expiry = expiry.expiry(c, ember.KeepTTL())
	return q
}

func always() ember.Condition { return ember.Condition{} }

func cmdSet(c *call) error {
	key, value := c.args.next(), c.args.next()
	if !c.args.more() {
		return c.reply.ok(c.db.Set(key, value))
	}
	q := c.setOptions(true)
	if q.If != always() && q.comparison != always() {
		return c.setIfBoth(key, value, q)
	}
	q.If = cmp.Or(q.If, q.comparison)
	return c.set(key, value, q.SetOptions)
}

// setIfBoth is SET with NX or XX after a comparison. Redis lets that order through, against its syntax, and asks for both.
func (c *call) setIfBoth(key, value string, q setRequest) error {
	return c.transact(false, func() error {
		c.args.fail(c.scope().Read(key, func(v engine.View) error {
			if exists := v.Quiet().Entry(key) != nil; exists == (q.If == ember.IfExists()) {
				q.If = q.comparison
			}
			return nil
		}))
		return c.set(key, value, q.SetOptions)
	})
}

func cmdGetSet(c *call) error {
	return c.set(c.args.next(), c.args.next(), ember.SetOptions{Get: true})
}

func (f timeForm) cmdSetEx(c *call) error {
	key, ttl := c.args.next(), expiryOption{form: f, time: c.args.next()}
	return c.set(key, c.args.next(), ember.SetOptions{Expiry: ttl.expiry(c, ember.Expiry{})})
}

func (c *call) set(key, value string, o ember.SetOptions) error {
	if err := c.args.end(); err != nil {
		return err
	}
	result, err := c.db.SetWith(key, value, o)
	if o.Get && result.Old.Found {
		return c.reply.bulk(result.Old.Value, err)
	}
	return c.reply.okOrNull(result.Stored && !o.Get, err)
}

func setKeys(args []string) []keyRef {
	switch {
	case slices.ContainsFunc(args[3:], func(arg string) bool { return isWord(arg, "GET") }):
		return []keyRef{{1, keyRW | keyAccess | keyUpdate}}
	case slices.ContainsFunc(args[3:], isComparison):
		return []keyRef{{1, keyRW | keyUpdate}}
	}
	return []keyRef{{1, keyOW | keyUpdate}}
}

func cmdSetNX(c *call) error {
	return c.reply.bool(c.db.SetNX(c.args.next(), c.args.next(), ember.NoExpiry))
}

func cmdGetEx(c *call) error {
	key := c.args.next()
	var option expiryOption
	for c.args.more() {
		option.read(&c.args, c.args.option(), "PERSIST")
	}
	if c.args.err != nil {
		return c.args.err
	}
	expiry := option.expiry(c, ember.Persist())
	if c.args.err == nil {
		return c.reply.bulk(c.db.GetEx(key, expiry))
	}
	// Redis looks at the key before the time.
	if _, err := c.db.Get(key); err != nil {
		return c.reply.nullOr(err)
	}
	return c.args.err
}

// mset stores keys and values that alternate in words.
func (c *call) mset(words []string, o ember.SetOptions) (stored bool, err error) {
	if len(words)%2 != 0 {
		return false, c.cmd.wrongArity()
	}
	pairs := make([]ember.Pair, 0, len(words)/2)
	for pair := range slices.Chunk(words, 2) {
		pairs = append(pairs, ember.Pair{Key: pair[0], Value: pair[1]})
	}
	return c.db.MSetEx(pairs, o.Expiry, o.If)
}

func cmdMSet(c *call) error { return c.reply.okOrNull(c.mset(c.args.rest(), ember.SetOptions{})) }

func cmdMSetNX(c *call) error {
	return c.reply.bool(c.mset(c.args.rest(), ember.SetOptions{If: ember.IfAbsent()}))
}

func cmdMSetEx(c *call) error {
	n := int(c.args.int64In(1, math.MaxInt32, refusal("ERR invalid numkeys value")))
	if n > c.args.left()/2 {
		return refusal("ERR wrong number of key-value pairs")
	}
	words, q := c.args.take(2*n), c.setOptions(false)
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.bool(c.mset(words, q.SetOptions))
}
