package server

import (
	"cmp"
	"strconv"
	"time"

	"github.com/ember/ember"
)

func cmdXPending(c *call) error {
	a := &c.args
	key, group := a.next(), a.next()
	if !a.more() {
		return noKeyOrGroup(c.reply.pendingSummary(c.db.XPending(key, group)), "")
	}
	var o ember.XPendingOptions
	if a.left() < 3 || a.left() > 6 {
		return errSyntax
	}
	if a.accept("IDLE") {
		o.MinIdle = a.idleMillis(nil)
	}
	lo, hi, count := a.next(), a.next(), a.int()
	if o.Range = ember.ByID(a.lowerBound(lo), a.upperBound(hi)).Limit(count); count <= 0 {
		o.Range = ember.IDsBefore(ember.StreamID{})
	}
	if a.more() { // Redis ignores what follows the consumer
		o.Consumer = new(a.next())
	}
	if a.err != nil {
		return a.err
	}
	entries, err := c.db.XPendingExt(key, group, o)
	if err != nil {
		return noKeyOrGroup(err, "")
	}
	c.reply.Array(len(entries))
	for _, p := range entries {
		c.reply.Array(4)
		c.reply.streamID(p.ID)
		c.reply.Bulk(p.Consumer)
		c.reply.Int(millisIf(!p.Released, p.Idle.Milliseconds(), -1))
		c.reply.Int(p.Deliveries)
	}
	return nil
}

func millisIf(known bool, millis, otherwise int64) int64 {
	if known {
		return millis
	}
	return otherwise
}

func (r *reply) pendingSummary(s ember.PendingSummary, err error) error {
	if err != nil {
		return err
	}
	r.Array(4)
	if r.Int(int64(s.Count)); s.Count == 0 {
		r.Null()
		r.Null()
		r.NullArray()
		return nil
	}
	r.streamID(s.First)
	r.streamID(s.Last)
	r.Array(len(s.Consumers))
	for _, consumer := range s.Consumers {
		r.Array(2)
		r.field(consumer.Name, strconv.Itoa(consumer.Pending))
	}
	return nil
}

func cmdXInfoConsumers(c *call) error {
	consumers, err := c.db.XInfoConsumers(c.args.next(), c.args.next())
	if err != nil {
		return noKeyElseGroup(err, ember.ErrNotFound)
	}
	r := &c.reply
	r.Array(len(consumers))
	for _, consumer := range consumers {
		r.Map(4)
		r.field("name", consumer.Name)
		r.intField("pending", int64(consumer.Pending))
		r.intField("idle", consumer.Idle.Milliseconds())
		r.intField("inactive", millisIf(!consumer.Active.IsZero(), consumer.Inactive.Milliseconds(), -1))
	}
	return nil
}

func cmdXInfoGroups(c *call) error {
	groups, err := c.db.XInfoGroups(c.args.next())
	if err != nil {
		return err
	}
	r := &c.reply
	r.Array(len(groups))
	for _, g := range groups {
		r.Map(6)
		r.field("name", g.Name)
		r.intField("consumers", int64(g.ConsumerCount))
		r.intField("pending", int64(g.Pending))
		r.groupProgress(g)
	}
	return nil
}

// groupProgress writes three entries of a map.
func (r *reply) groupProgress(g ember.GroupInfo) {
	count := func(name string, n ember.Optional[int64]) {
		if r.Bulk(name); n.Found {
			r.Int(n.Value)
		} else {
			r.Null()
		}
	}
	r.idField("last-delivered-id", g.LastDeliveredID)
	count("entries-read", g.EntriesRead)
	count("lag", g.Lag)
}

func cmdXInfoStream(c *call) error {
	a, key, count := &c.args, c.args.next(), 10
	full := a.accept("FULL")
	if full && a.left() == 2 && a.accept("COUNT") {
		if n := a.int(); n >= 0 {
			count = n
		}
	}
	if a.more() {
		a.fail(c.subcommandSyntax())
	}
	if err := a.end(); err != nil {
		return cmp.Or(c.streamAt(key, false), err)
	}
	if full {
		return c.reply.fullStreamInfo(c.db.XInfoStreamFull(key, count))
	}
	info, err := c.db.XInfoStream(key)
	if err != nil {
		return err
	}
	r := &c.reply
	r.streamFigures(info, 3)
	r.intField("groups", int64(info.GroupCount))
	edge := func(name string, e ember.StreamEntry) {
		if r.Bulk(name); info.Length > 0 {
			r.entry(e)
		} else {
			r.Null()
		}
	}
	edge("first-entry", info.First)
	edge("last-entry", info.Last)
	return nil
}

// streamFigures starts the map of XINFO STREAM, to which the caller adds so many more entries.
func (r *reply) streamFigures(info ember.StreamInfo, more int) {
	r.Map(13 + more)
	r.intField("length", int64(info.Length))
	// Ember has no radix tree. Its blocks are Redis's keys, and count with their index as nodes.
	r.intField("radix-tree-keys", int64(info.Blocks))
	r.intField("radix-tree-nodes", int64(info.Blocks)+1)
	r.idField("last-generated-id", info.LastID)
	r.idField("max-deleted-entry-id", info.MaxDeletedID)
	r.intField("entries-added", info.EntriesAdded)
	r.idField("recorded-first-entry-id", info.FirstID)
	r.intField("idmp-duration", int64(info.IdmpDuration/time.Second))
	r.intField("idmp-maxsize", int64(info.IdmpMaxSize))
	r.intField("pids-tracked", int64(info.Producers))
	r.intField("iids-tracked", int64(info.Messages))
	r.intField("iids-added", info.MessagesAdded)
	r.intField("iids-duplicates", info.MessagesDuplicate)
}

func (r *reply) fullStreamInfo(info ember.StreamInfo, err error) error {
	if err != nil {
		return err
	}
	r.streamFigures(info, 2)
	r.Bulk("entries")
	r.entries(info.Entries)
	r.Bulk("groups")
	r.Array(len(info.Groups))
	for _, g := range info.Groups {
		r.Map(8)
		r.field("name", g.Name)
		r.groupProgress(g)
		r.intField("pel-count", int64(g.Pending))
		r.intField("nacked-count", int64(g.Released))
		r.pendingField(g.PendingEntries, true)
		r.Bulk("consumers")
		r.Array(len(g.Consumers))
		for _, consumer := range g.Consumers {
			r.Map(5)
			r.field("name", consumer.Name)
			r.intField("seen-time", consumer.Seen.UnixMilli())
			r.intField("active-time", millisIf(!consumer.Active.IsZero(), consumer.Active.UnixMilli(), -1))
			r.intField("pel-count", int64(consumer.Pending))
			r.pendingField(consumer.PendingEntries, false)
		}
	}
	return nil
}

func (r *reply) pendingField(entries []ember.PendingEntry, withConsumer bool) {
	r.Bulk("pending")
	r.Array(len(entries))
	for _, p := range entries {
		if withConsumer {
			r.Array(4)
			r.streamID(p.ID)
			r.Bulk(p.Consumer)
		} else {
			r.Array(3)
			r.streamID(p.ID)
		}
		r.Int(millisIf(!p.Released, p.Delivered.UnixMilli(), 0))
		r.Int(p.Deliveries)
	}
}
