package server

import (
	"cmp"
	"errors"
	"time"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/stream"
)

// streamAt is for a handler that has met a bad argument, which Redis would read only after
// it had looked at the key. It returns what is wrong with the key, or with group if one is given.
// A lookup that is not quiet counts as a hit or a miss, as the command's own would.
func (c *call) streamAt(key string, quiet bool, group ...string) error {
	return c.scope().Read(key, func(v engine.View) error {
		if quiet {
			v = v.Quiet()
		}
		switch s, err := v.Stream(key); {
		case err != nil:
			return err
		case len(group) > 0 && s.Group(group[0]) == nil:
			return &ember.NoGroupError{Key: key, Group: group[0], NoStream: s == nil}
		case s == nil:
			return ember.ErrNotFound
		}
		return nil
	})
}

func isAbsent(err error) bool {
	return errors.Is(err, ember.ErrNotFound) || errors.Is(err, ember.ErrNoGroup)
}

// zeroIfAbsent answers 0 for an absent stream or group, and returns any other error.
func (r *reply) zeroIfAbsent(err error) error {
	if isAbsent(err) {
		return r.int(0, nil)
	}
	return err
}

func cmdXAdd(c *call) error {
	a, key := &c.args, c.args.next()
	var o ember.XAddOptions
	var trim trimOptions
	for atID := false; !atID && a.more(); {
		switch option := a.option(); {
		case option == "*":
			atID = true
		case option == "NOMKSTREAM":
			o.NoMkStream = true
		case option == "IDMPAUTO" && a.more(), option == "IDMP" && a.left() >= 2:
			a.idempotence(option, &o)
		case !trim.read(a, option):
			atID = true
			if o.ID = a.newID(a.all[a.at-1]); o.Producer != "" && !c.scope().FromPrimary() {
				a.fail(refusal("ERR syntax error, IDMP/IDMPAUTO can be used only with auto-generated IDs"))
			}
		}
	}
	if o.Trim = trim.finish(c, false); a.err != nil {
		return a.err
	}
	id, err := c.db.XAddWith(key, o, a.rest()...)
	if err != nil {
		return c.reply.nullOr(err)
	}
	c.reply.streamID(id)
	return nil
}

func (a *arguments) idempotence(option string, o *ember.XAddOptions) {
	if o.Producer != "" {
		a.fail(refusal("ERR syntax error, IDMP/IDMPAUTO specified multiple times"))
	}
	if o.Producer = a.next(); o.Producer == "" {
		a.fail(refusal("ERR syntax error, " + option + " requires a non-empty producer ID"))
	}
	if option == "IDMP" {
		if o.Message = a.next(); o.Message == "" {
			a.fail(refusal("ERR syntax error, IDMP requires a non-empty idempotent ID"))
		}
	}
}

func (a *arguments) newID(word string) ember.NewID {
	id, auto, ok := parseStreamID(word, 0)
	if !ok {
		a.fail(errStreamID)
	}
	if auto {
		return ember.NextIDAt(id.Ms)
	}
	return ember.ExactID(id)
}

func cmdXLen(c *call) error { return c.reply.int(c.db.XLen(c.args.next())) }

func cmdXRange(c *call) error {
	key, lo, hi := c.args.next(), c.args.next(), c.args.next()
	return rangeStream(c, key, ember.ByID(c.args.lowerBound(lo), c.args.upperBound(hi)))
}

func cmdXRevRange(c *call) error {
	key, hi, lo := c.args.next(), c.args.next(), c.args.next()
	return rangeStream(c, key, ember.ByID(c.args.lowerBound(lo), c.args.upperBound(hi)).Rev())
}

func rangeStream(c *call, key string, r ember.IDRange) error {
	none := false
	for c.args.left() >= 2 && c.args.accept("COUNT") {
		count := c.args.int()
		r, none = r.Limit(max(count, 1)), count <= 0
	}
	if err := c.args.end(); err != nil {
		return err
	}
	switch entries, err := c.db.XRange(key, r); {
	case err != nil:
		return err
	case none && entries != nil:
		c.reply.NullArray()
	default:
		c.reply.entries(entries)
	}
	return nil
}

func cmdXDel(c *call) error {
	key, ids := c.args.next(), c.args.idsOf(c.args.rest())
	if err := c.args.end(); err != nil {
		return c.reply.zeroIfAbsent(cmp.Or(c.streamAt(key, true), err))
	}
	return c.reply.int(c.db.XDel(key, ids...))
}

func cmdXDelEx(c *call) error {
	key := c.args.next()
	return deleteEntries(c, key, nil, func(policy ember.RefPolicy, ids []ember.StreamID) ([]ember.Deletion, error) {
		return c.db.XDelEx(key, policy, ids...)
	})
}

func cmdXAckDel(c *call) error {
	key, group := c.args.next(), c.args.take(1)
	return deleteEntries(c, key, group, func(policy ember.RefPolicy, ids []ember.StreamID) ([]ember.Deletion, error) {
		return c.db.XAckDel(key, group[0], policy, ids...)
	})
}

func deleteEntries(c *call, key string, group []string, remove func(ember.RefPolicy, []ember.StreamID) ([]ember.Deletion, error)) error {
	a := &c.args
	var words []string
	policy, hasPolicy := ember.KeepRef, false
	for a.more() {
		if option := a.option(); option == "IDS" && a.more() {
			n := a.atLeast(1, refusal("ERR Number of IDs must be a positive integer"))
			if n > a.left() {
				a.fail(refusal("ERR The `numids` parameter must match the number of arguments"))
			}
			words = a.take(n)
		} else if p, ok := refPolicyOf(option); ok && !hasPolicy {
			policy, hasPolicy = p, true
		} else {
			a.fail(errSyntax)
		}
	}
	if words == nil {
		a.fail(refusal("ERR IDS option is required"))
	}
	badOptions := a.err != nil
	ids := a.idsOf(words)
	if a.err != nil {
		// Redis checks the key's type, then the options, then that the stream and group exist, then the IDs.
		switch err := c.streamAt(key, true, group...); {
		case err != nil && !isAbsent(err):
			return err
		case err == nil || badOptions:
			return a.err
		}
		clear(ids) // no entry has the zero ID
	}
	outcomes, err := remove(policy, ids)
	if err != nil {
		return err
	}
	c.reply.Array(len(outcomes))
	for _, outcome := range outcomes {
		c.reply.Int(int64(outcome))
	}
	return nil
}

func cmdXSetID(c *call) error {
	a := &c.args
	key, last := a.next(), a.streamID()
	var o ember.XSetIDOptions
	for a.left() >= 2 {
		switch a.option() {
		case "ENTRIESADDED":
			if o.EntriesAdded = new(a.int64()); *o.EntriesAdded < 0 {
				a.fail(refusal("ERR entries_added must be positive"))
			}
		case "MAXDELETEDID":
			if o.MaxDeletedID = a.streamID(); last.Less(o.MaxDeletedID) {
				a.fail(refusal("ERR The ID specified in XSETID is smaller than the provided max_deleted_entry_id"))
			}
		default:
			a.fail(errSyntax)
		}
	}
	if err := a.end(); err != nil {
		return err
	}
	return c.reply.ok(c.db.XSetID(key, last, o))
}

func cmdXCfgSet(c *call) error {
	a, key := &c.args, c.args.next()
	var seconds, size int64
	setting := func(name string, value *int64, most int64, bounds string) {
		if *value != 0 {
			a.fail(refusal("ERR " + name + " specified multiple times"))
		}
		if *value = a.int64(); *value < 1 || *value > most {
			a.fail(refusal("ERR " + name + " must be between " + bounds))
		}
	}
	if !a.more() {
		a.fail(refusal("ERR At least one parameter must be specified"))
	}
	for a.left() >= 2 {
		switch option := a.option(); option {
		case "IDMP-DURATION":
			setting(option, &seconds, stream.MaxSeconds, "1 and 86400 seconds")
		case "IDMP-MAXSIZE":
			setting(option, &size, stream.MaxPerProducer, "1 and 10000 entries")
		default:
			a.fail(errSyntax)
		}
	}
	if err := a.end(); err != nil {
		return cmp.Or(c.streamAt(key, true), err)
	}
	return c.reply.ok(c.db.XCfgSet(key, ember.StreamConfig{IdmpDuration: time.Duration(seconds) * time.Second, IdmpMaxSize: int(size)}))
}

func cmdXIdmpRecord(c *call) error {
	key, producer, message, id := c.args.next(), c.args.next(), c.args.next(), c.args.streamID()
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.ok(c.db.XIdmpRecord(key, producer, message, id))
}
