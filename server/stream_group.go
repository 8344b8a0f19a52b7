package server

import (
	"cmp"
	"errors"
	"math"
	"time"

	"github.com/ember/ember"
)

// noKeyOrGroup gives ErrNoGroup the text that it has in most commands.
func noKeyOrGroup(err error, suffix string) error {
	if e, ok := errors.AsType[*ember.NoGroupError](err); ok {
		return refusal("NOGROUP No such key '" + cString(e.Key) + "' or consumer group '" + cString(e.Group) + "'" + suffix)
	}
	return err
}

// noKeyElseGroup gives ErrNoGroup the text that it has in XGROUP and XINFO, which answer an absent key with errNoKey.
func noKeyElseGroup(err, errNoKey error) error {
	e, ok := errors.AsType[*ember.NoGroupError](err)
	switch {
	case ok && e.NoStream || errors.Is(err, ember.ErrNotFound):
		return errNoKey
	case ok:
		return refusal("NOGROUP No such consumer group '" + cString(e.Group) + "' for key name '" + cString(e.Key) + "'")
	}
	return err
}

func xgroupError(err error) error {
	return noKeyElseGroup(err, refusal("ERR The XGROUP subcommand requires the key to exist. "+
		"Note that for CREATE you may want to use the MKSTREAM option to create an empty stream automatically."))
}

// groupOptions reads the options of XGROUP CREATE or SETID.
func groupOptions(c *call, create bool) (o ember.XGroupOptions) {
	for a := &c.args; a.more(); {
		switch option := a.option(); {
		case option == "MKSTREAM" && create:
			o.MkStream = true
		case option == "ENTRIESREAD" && a.more():
			switch n := a.int64(); {
			case n >= 0:
				o.EntriesRead = new(n)
			case n == -1:
				o.EntriesRead = nil
			default:
				a.fail(refusal("ERR value for ENTRIESREAD must be positive or -1"))
			}
		default:
			a.fail(c.subcommandSyntax())
		}
	}
	return o
}

func cmdXGroupCreate(c *call) error {
	key, group, from := c.args.next(), c.args.next(), c.args.next()
	o := groupOptions(c, true)
	if err := c.args.end(); err != nil {
		return err
	}
	if len(c.args.all) > 8 {
		c.args.fail(c.subcommandSyntax())
	}
	if from != "$" {
		o.From = ember.AfterID(c.args.idOf(from, 0))
	}
	if c.args.err == nil {
		return c.reply.ok(xgroupError(c.db.XGroupCreate(key, group, o)))
	}
	if err := c.streamAt(key, true); err != nil && (!o.MkStream || !isAbsent(err)) {
		return xgroupError(err)
	}
	return c.args.err
}

func cmdXGroupSetID(c *call) error {
	key, group, from := c.args.next(), c.args.next(), c.args.next()
	o := groupOptions(c, false)
	if err := c.args.end(); err != nil {
		return err
	}
	if len(c.args.all) > 7 {
		c.args.fail(c.subcommandSyntax())
	}
	if from != "$" {
		o.From = ember.AfterID(c.args.looseIDOf(from, 0))
	}
	if err := c.args.end(); err != nil {
		return xgroupError(cmp.Or(c.streamAt(key, true, group), err))
	}
	return c.reply.ok(xgroupError(c.db.XGroupSetID(key, group, o)))
}

func cmdXGroupDestroy(c *call) error {
	return xgroupError(c.reply.bool(c.db.XGroupDestroy(c.args.next(), c.args.next())))
}

func cmdXGroupCreateConsumer(c *call) error {
	return xgroupError(c.reply.bool(c.db.XGroupCreateConsumer(c.args.next(), c.args.next(), c.args.next())))
}

func cmdXGroupDelConsumer(c *call) error {
	return xgroupError(c.reply.int(c.db.XGroupDelConsumer(c.args.next(), c.args.next(), c.args.next())))
}

func cmdXAck(c *call) error {
	key, group, ids := c.args.next(), c.args.next(), c.args.idsOf(c.args.rest())
	if err := c.args.end(); err != nil {
		return c.reply.zeroIfAbsent(cmp.Or(c.streamAt(key, false, group), err))
	}
	return c.reply.int(c.db.XAck(key, group, ids...))
}

func cmdXNack(c *call) error {
	a := &c.args
	key, group := a.next(), a.next()
	var o ember.XNackOptions
	switch a.option() {
	case "SILENT":
		o.Mode = ember.NackSilent
	case "FATAL":
		o.Mode = ember.NackFatal
	case "FAIL":
	default:
		a.fail(refusal("ERR mode must be SILENT, FAIL, or FATAL"))
	}
	var words []string
	for a.more() {
		switch option := a.option(); {
		case option == "FORCE":
			o.Force = true
		case option == "RETRYCOUNT" && a.more():
			o.RetryCount = new(a.int64())
			if *o.RetryCount < 0 {
				a.fail(refusal("ERR Invalid RETRYCOUNT value, must be >= 0"))
			}
		case option == "IDS" && a.more():
			n := int(a.int64In(1, math.MaxInt32, refusal("ERR numids must be a positive integer")))
			if n > a.left() {
				a.fail(refusal("ERR number of IDs doesn't match numids"))
			}
			words = a.take(n)
		default:
			a.unrecognized("XNACK")
		}
	}
	if words == nil {
		a.fail(refusal("ERR syntax error, expected IDS keyword"))
	}
	ids := a.idsOf(words)
	if err := a.end(); err != nil {
		return noKeyOrGroup(cmp.Or(c.streamAt(key, true, group), err), "")
	}
	return noKeyOrGroup(c.reply.int(c.db.XNack(key, group, o, ids...)), "")
}

// unrecognized fails on the word that was just read.
func (a *arguments) unrecognized(command string) {
	a.fail(refusal("ERR Unrecognized " + command + " option '" + cString(a.all[a.at-1]) + "'"))
}

func cmdXClaim(c *call) error {
	a := &c.args
	key, group, consumer := a.next(), a.next(), a.next()
	o := ember.XClaimOptions{MinIdle: a.idleMillis(refusal("ERR Invalid min-idle-time argument for XCLAIM"))}
	ids := make([]ember.StreamID, 0, a.left())
	for ; a.more(); a.at++ {
		id, auto, ok := parseStreamID(a.all[a.at], 0)
		if !ok || auto {
			break
		}
		ids = append(ids, id)
	}
	for a.more() {
		a.claimOption(&o)
	}
	if err := a.end(); err != nil {
		return noKeyOrGroup(cmp.Or(c.streamAt(key, false, group), err), "")
	}
	claimed, err := c.db.XClaim(key, group, consumer, o, ids...)
	if err != nil {
		return noKeyOrGroup(err, "")
	}
	c.reply.claimed(claimed, o.JustID)
	return nil
}

func (a *arguments) claimOption(o *ember.XClaimOptions) {
	switch option := a.option(); {
	case option == "FORCE":
		o.Force = true
	case option == "JUSTID":
		o.JustID = true
	case option == "IDLE" && a.more():
		o.Idle, o.Time = a.idleMillis(refusal("ERR Invalid IDLE option argument for XCLAIM")), time.Time{}
	case option == "TIME" && a.more():
		o.Time = time.UnixMilli(max(a.int64Or(refusal("ERR Invalid TIME option argument for XCLAIM")), -1))
	case option == "RETRYCOUNT" && a.more():
		if o.RetryCount = new(a.int64Or(refusal("ERR Invalid RETRYCOUNT option argument for XCLAIM"))); *o.RetryCount < 0 {
			o.RetryCount = nil
		}
	case option == "LASTID" && a.more():
		o.LastID = a.streamID()
	default:
		a.unrecognized("XCLAIM")
	}
}

func cmdXAutoClaim(c *call) error {
	a := &c.args
	key, group, consumer := a.next(), a.next(), a.next()
	o := ember.XAutoClaimOptions{MinIdle: a.idleMillis(refusal("ERR Invalid min-idle-time argument for XAUTOCLAIM"))}
	o.Start = a.lowerBound(a.next())
	for a.more() {
		switch option := a.option(); {
		case option == "JUSTID":
			o.JustID = true
		case option == "COUNT" && a.more():
			o.Count = nearestInt(a.int64In(1, math.MaxInt64/16, refusal("ERR COUNT must be > 0")))
		default:
			a.fail(errSyntax)
		}
	}
	if err := a.end(); err != nil {
		return err
	}
	result, err := c.db.XAutoClaim(key, group, consumer, o)
	if err != nil {
		return noKeyOrGroup(err, "")
	}
	c.reply.Array(3)
	c.reply.streamID(result.Next)
	c.reply.claimed(result.Claimed, o.JustID)
	c.reply.Array(len(result.Deleted))
	for _, id := range result.Deleted {
		c.reply.streamID(id)
	}
	return nil
}

func (r *reply) claimed(entries []ember.StreamEntry, justID bool) {
	if !justID {
		r.entries(entries)
		return
	}
	r.Array(len(entries))
	for _, e := range entries {
		r.streamID(e.ID)
	}
}
