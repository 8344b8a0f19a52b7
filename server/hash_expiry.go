package server

import (
	"cmp"
	"math"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/engine"
)

const (
	syntaxFields      = "FIELDS numfields field..."
	syntaxFieldExpiry = "EX seconds|PX milliseconds|EXAT unix-time-seconds|PXAT unix-time-milliseconds"

	errFieldsTwice refusal = "ERR FIELDS keyword specified multiple times"
	errNoFields    refusal = "ERR missing FIELDS argument"
)

// onlyFields reads the rest of a command that takes FIELDS and no option.
func (a *arguments) onlyFields() []string {
	if !a.accept("FIELDS") {
		a.fail(refusal("ERR Mandatory argument FIELDS is missing or not at the right position"))
	}
	if a.int64In(1, math.MaxInt64, refusal("ERR Number of fields must be a positive integer")) != int64(a.left()) {
		a.fail(refusal("ERR The `numfields` parameter must match the number of arguments"))
	}
	return a.rest()
}

// countedFields reads what follows FIELDS where options may come after it: a count, and so many times width words.
func (a *arguments) countedFields(width int64, badCount refusal) []string {
	n := a.int64In(1, math.MaxInt32, badCount) * width
	if n > int64(a.left()) {
		a.fail(refusal("ERR wrong number of arguments"))
	}
	return a.take(int(n))
}

// unknownArgument refuses the word that has just been read.
func (a *arguments) unknownArgument() {
	a.fail(refusal("ERR unknown argument: " + cString(a.all[a.at-1])))
}

// fieldExpiry reads a time for fields.
func (f timeForm) fieldExpiry(c *call) ember.Expiry {
	n := c.args.int64()
	if n < 0 {
		c.args.fail(refusal("ERR invalid expire time, must be >= 0"))
	}
	return f.expiry(c, n, engine.MaxFieldDeadline)
}

func hExpireRow(name string, f timeForm, argument, summary string) command {
	return command{name: name, arity: -6, flags: flagWrite | flagFast, keys: keyAt(1, keyRW|keyUpdate),
		run: f.cmdHExpire, syntax: "key " + argument + " [NX|XX|GT|LT] " + syntaxFields, summary: summary}
}

func (f timeForm) cmdHExpire(c *call) error {
	a := &c.args
	key, x := a.next(), f.fieldExpiry(c)
	var fields []string
	when, clash := ember.ExpireAlways, false
	choose := func(condition ember.ExpireCondition) {
		when, clash = condition, clash || when != ember.ExpireAlways && when != condition
	}
	for a.more() {
		switch a.option() {
		case "FIELDS":
			if fields != nil {
				a.fail(errFieldsTwice)
			} else if a.left() < 2 {
				a.fail(refusal("ERR FIELDS requires at least numfields and one field argument"))
			}
			fields = a.countedFields(1, "ERR Parameter `numFields` should be greater than 0")
		case "NX":
			choose(ember.ExpireNX)
		case "XX":
			choose(ember.ExpireXX)
		case "GT":
			choose(ember.ExpireGT)
		case "LT":
			choose(ember.ExpireLT)
		default:
			a.unknownArgument()
		}
	}
	if fields == nil {
		a.fail(errNoFields)
	} else if clash {
		a.fail(refusal("ERR Multiple condition flags specified"))
	}
	if a.err != nil {
		return refuseHashWrite(c, key)
	}
	results, err := c.db.HExpireWith(key, x, when, fields...)
	c.reply.fieldResults(results, int64(ember.FieldUnchanged))
	return err
}

func cmdHPersist(c *call) error {
	key, fields := c.args.next(), c.args.onlyFields()
	if c.args.err != nil {
		return refuseHashWrite(c, key)
	}
	results, err := c.db.HPersist(key, fields...)
	c.reply.fieldResults(results, ttlPersistent)
	return err
}

// fieldResults writes the results' numbers, but a number of the command's own for a field that is unchanged.
func (r *reply) fieldResults(results []ember.FieldResult, unchanged int64) {
	r.Array(len(results))
	for _, result := range results {
		if result == ember.FieldUnchanged {
			r.Int(unchanged)
		} else {
			r.Int(int64(result))
		}
	}
}

func hTTLRow(name string, f timeForm, summary string) command {
	row := command{name: name, arity: -5, flags: flagReadOnly | flagFast, keys: keyAt(1, keyRO|keyAccess),
		run: f.cmdHTTL, syntax: "key " + syntaxFields, summary: summary}
	if f.relative {
		row.tips = changeable
	}
	return row
}

func (f timeForm) cmdHTTL(c *call) error {
	// Redis looks the key up before it reads the fields.
	deadlines, err := c.db.HExpireTime(c.args.next(), c.args.onlyFields()...)
	origin := f.origin(c)
	c.reply.Array(len(deadlines))
	for _, deadline := range deadlines {
		if deadline.Found {
			c.reply.Int(f.tell(deadline.Value, origin, f.unit-1))
		} else {
			c.reply.Int(ttlAbsent)
		}
	}
	return cmp.Or(err, c.args.err)
}

// fieldOptions is what follows the key of HGETEX or HSETEX, in any order.
type fieldOptions struct {
	words  []string // those after FIELDS and its count
	expiry ember.Expiry
	when   ember.Condition
}

func readFieldOptions(c *call, setting bool) (o fieldOptions) {
	a := &c.args
	width, untimed, untimedExpiry := int64(1), "PERSIST", ember.Persist()
	if setting {
		width, untimed, untimedExpiry = 2, "KEEPTTL", ember.KeepTTL()
	}
	for a.more() {
		option := a.option()
		form, timed := timeFormOf(option)
		switch {
		case option == "FIELDS":
			if o.words != nil {
				a.fail(errFieldsTwice)
			} else if !a.more() {
				a.fail(c.cmd.wrongArity())
			}
			o.words = a.countedFields(width, "ERR invalid number of fields")
		case (timed || option == untimed) && o.expiry != ember.Expiry{}:
			a.fail(refusal("ERR Only one of EX, PX, EXAT, PXAT or " + untimed + " arguments can be specified"))
		case option == untimed:
			o.expiry = untimedExpiry
		case timed && !a.more():
			a.fail(refusal("ERR missing expire time"))
		case timed:
			o.expiry = form.fieldExpiry(c)
		case !setting || option != "FNX" && option != "FXX":
			a.unknownArgument()
		case o.when != ember.Condition{}:
			a.fail(refusal("ERR Only one of FXX or FNX arguments can be specified"))
		case option == "FNX":
			o.when = ember.IfAbsent()
		default:
			o.when = ember.IfExists()
		}
	}
	if o.words == nil {
		a.fail(errNoFields)
	}
	return o
}

func cmdHGetEx(c *call) error {
	key, o := c.args.next(), readFieldOptions(c, false)
	if c.args.err != nil {
		return refuseHashWrite(c, key)
	}
	return c.reply.optionals(c.db.HGetEx(key, o.expiry, o.words...))
}

func cmdHSetEx(c *call) error {
	key, o := c.args.next(), readFieldOptions(c, true)
	if c.args.err != nil {
		return c.args.err
	}
	var few [16]ember.Field
	return c.reply.bool(c.db.HSetEx(key, appendFields(few[:0], o.words), o.expiry, o.when))
}
