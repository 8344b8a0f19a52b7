package server

import (
	"errors"
	"math"
	"time"

	"github.com/ember/ember"
)

// A timeForm is one of the four ways in which a command gives or tells a deadline.
type timeForm struct {
	unit     int64 // in milliseconds
	relative bool
}

var (
	inSeconds = timeForm{1000, true}
	inMillis  = timeForm{1, true}
	atSeconds = timeForm{1000, false}
	atMillis  = timeForm{1, false}
)

// timeFormOf returns the form of the time that follows an option, if one does.
func timeFormOf(option string) (f timeForm, ok bool) {
	switch option {
	case "EX":
		return inSeconds, true
	case "PX":
		return inMillis, true
	case "EXAT":
		return atSeconds, true
	case "PXAT":
		return atMillis, true
	}
	return f, false
}

// origin returns the Unix millisecond that the form counts from.
func (f timeForm) origin(c *call) int64 {
	if f.relative {
		return c.scope().Now()
	}
	return 0
}

// expiry returns what n means in this form. It fails the arguments if that is a deadline after latest.
func (f timeForm) expiry(c *call, n, latest int64) ember.Expiry {
	const century = int64(100 * 365 * 24 * time.Hour / time.Millisecond)
	if f.relative && n > 0 && n < century/f.unit {
		// The store counts from the moment of the write, so that a short TTL cannot pass on the way.
		return ember.In(time.Duration(n*f.unit) * time.Millisecond)
	}
	origin := f.origin(c)
	if n < math.MinInt64/f.unit || n > latest/f.unit || n*f.unit > latest-origin {
		c.args.fail(c.cmd.badExpiry())
	}
	return ember.At(time.UnixMilli(origin + n*f.unit))
}

func (cmd *command) badExpiry() error {
	return refusal("ERR invalid expire time in '" + cmd.name + "' command")
}

// The replies that tell of no deadline.
const (
	ttlAbsent     = -2
	ttlPersistent = -1
)

// tell returns a deadline in this form, after adding round milliseconds.
func (f timeForm) tell(deadline time.Time, origin, round int64) int64 {
	if deadline.IsZero() {
		return ttlPersistent
	}
	ms := max(deadline.UnixMilli()-origin, 0)
	if f.unit == 1 {
		return ms
	}
	return int64(uint64(ms+round) / uint64(f.unit)) // the sum may need all 64 bits
}

func expireRow(name string, f timeForm, argument, summary string) command {
	return command{name: name, arity: -3, flags: flagWrite | flagFast, acl: aclKeyspace, keys: keyAt(1, keyRW|keyUpdate),
		run: f.cmdExpire, syntax: "key " + argument + " [NX|XX|GT|LT]", summary: summary}
}

func (f timeForm) cmdExpire(c *call) error {
	// Redis reads the options before the time.
	c.args.at = 3
	when := c.args.expireCondition()
	c.args.at = 1
	key, x := c.args.next(), f.expiry(c, c.args.int64(), math.MaxInt64)
	if c.args.err != nil {
		return c.args.err
	}
	return c.reply.bool(c.db.ExpireWith(key, x, when))
}

func (a *arguments) expireCondition() ember.ExpireCondition {
	var nx, xx, gt, lt bool
	for a.more() {
		switch a.option() {
		case "NX":
			nx = true
		case "XX":
			xx = true
		case "GT":
			gt = true
		case "LT":
			lt = true
		default:
			a.fail(refusal("ERR Unsupported option " + echo(a.all[a.at-1], math.MaxInt)))
		}
	}
	switch {
	case nx && (xx || gt || lt):
		a.fail(refusal("ERR NX and XX, GT or LT options at the same time are not compatible"))
	case gt && lt:
		a.fail(refusal("ERR GT and LT options at the same time are not compatible"))
	case nx:
		return ember.ExpireNX
	case gt:
		return ember.ExpireGT
	case lt && xx:
		return ember.ExpireXXLT
	case lt:
		return ember.ExpireLT
	case xx:
		return ember.ExpireXX
	}
	return ember.ExpireAlways
}

func cmdPersist(c *call) error { return c.reply.bool(c.db.Persist(c.args.next())) }

func ttlRow(name string, f timeForm, summary string) command {
	row := command{name: name, arity: 2, flags: flagReadOnly | flagFast, acl: aclKeyspace, keys: keyAt(1, keyRO|keyAccess),
		run: f.cmdTTL, syntax: "key", summary: summary}
	if f.relative {
		row.tips = "nondeterministic_output"
	}
	return row
}

func (f timeForm) cmdTTL(c *call) error {
	deadline, err := c.db.ExpireTime(c.args.next())
	if errors.Is(err, ember.ErrNotFound) {
		return c.reply.int(ttlAbsent, nil)
	}
	return c.reply.int64(f.tell(deadline, f.origin(c), f.unit/2), err)
}
