package server

import (
	"math"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/number"
	"github.com/ember/ember/internal/seam"
)

func cmdIncr(c *call) error { return c.reply.int64(c.db.Incr(c.args.next())) }
func cmdDecr(c *call) error { return c.reply.int64(c.db.Decr(c.args.next())) }

func cmdIncrBy(c *call) error {
	key, delta := c.args.next(), c.args.int64()
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.int64(c.db.IncrBy(key, delta))
}

func cmdDecrBy(c *call) error {
	key, delta := c.args.next(), c.args.int64()
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.int64(c.db.DecrBy(key, delta))
}

func cmdIncrByFloat(c *call) error {
	return c.reply.bulk(c.wire().IncrByFloat(c.scope(), c.args.next(), c.args.next()))
}

// An incrExRequest is the options of INCREX.
type incrExRequest struct {
	seam.Increment
	byFloat bool
	expiry  expiryOption
}

// incrExOptions reads the options of INCREX, none of which may be repeated.
func (a *arguments) incrExOptions() (q incrExRequest) {
	var by bool
	var lower, upper ember.Optional[string] // their type is known only at the end
	once := func(seen *bool) {
		if *seen {
			a.fail(errSyntax)
		}
		*seen = true
	}
	for q.Delta = number.LongOfInt(1); a.more(); {
		switch option := a.option(); option {
		case "BYINT", "BYFLOAT":
			once(&by)
			q.byFloat = option == "BYFLOAT"
			if q.Delta = q.number(a, "Increment", a.next()); q.Delta.IsInf() {
				a.fail(errs.InfiniteIncrement)
			}
		case "LBOUND":
			once(&lower.Found)
			lower.Value = a.next()
		case "UBOUND":
			once(&upper.Found)
			upper.Value = a.next()
		case "SATURATE":
			once(&q.Saturate)
		case "ENX":
			once(&q.OnlyFirstExpiry)
		default:
			if q.expiry != (expiryOption{}) {
				a.fail(errSyntax)
			}
			q.expiry.read(a, option, "PERSIST")
		}
		if q.OnlyFirstExpiry && q.expiry.untimed {
			a.fail(errSyntax)
		}
	}
	if q.Min, q.Max = number.LongOfInt(math.MinInt64), number.LongOfInt(math.MaxInt64); q.byFloat {
		q.Min, q.Max = number.MaxLong().Neg(), number.MaxLong()
	}
	if lower.Found {
		q.Min = q.number(a, "LBOUND", lower.Value)
	}
	if upper.Found {
		q.Max = q.number(a, "UBOUND", upper.Value)
	}
	a.fail(q.Check(q.expiry.timed()))
	return q
}

// number parses a word as the request's type of number, or fails the arguments with its name.
func (q *incrExRequest) number(a *arguments, name, word string) number.Long {
	if q.byFloat {
		n, ok := number.ParseLong(word)
		if !ok {
			a.fail(refusal("ERR " + name + " is not a valid float"))
		}
		return n
	}
	n, ok := number.ParseInt(word)
	if !ok {
		a.fail(refusal("ERR " + name + " is not an integer or out of range"))
	}
	return number.LongOfInt(n)
}

func cmdIncrEx(c *call) error {
	key, q := c.args.next(), c.args.incrExOptions()
	expiry := q.expiry.expiry(c, ember.Persist())
	if err := c.args.end(); err != nil {
		return err
	}
	if q.byFloat {
		n, _ := number.ParseInt(q.expiry.time)
		x := seam.Expiry{Millis: n * q.expiry.form.unit, Relative: q.expiry.form.relative, Persist: q.expiry.untimed}
		value, added, err := c.wire().IncrExFloat(c.scope(), key, q.Increment, x)
		c.reply.Array(2)
		c.reply.DoubleText(value.Append(nil))
		c.reply.DoubleText(added.Append(nil))
		return err
	}
	delta, _ := q.Delta.Int64()
	o := ember.IncrOptions[int64]{Saturate: q.Saturate, Expiry: expiry, OnlyFirstExpiry: q.OnlyFirstExpiry}
	if least, ok := q.Min.Int64(); ok {
		o.Min = &least
	}
	if most, ok := q.Max.Int64(); ok {
		o.Max = &most
	}
	value, added, err := c.db.IncrEx(key, delta, o)
	c.reply.intPair(value, added)
	return err
}
