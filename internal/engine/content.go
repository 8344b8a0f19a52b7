package engine

import (
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/hash"
	"github.com/ember/ember/internal/keyspace"
	"github.com/ember/ember/internal/quicklist"
	"github.com/ember/ember/internal/set"
	"github.com/ember/ember/internal/stream"
	"github.com/ember/ember/internal/zset"
)

// A Content is a whole value on its way in or out: one of the containers or, with none, the string Text.
type Content struct {
	Text   string
	List   *quicklist.List
	Set    *set.Set
	ZSet   *zset.Set
	Hash   *hash.Hash
	Stream *stream.Stream
}

// ContentOf returns the container in an entry, to read only. For a string, use SourceOf.
func ContentOf(entry *keyspace.Entry) (c Content) {
	switch value := entry.Value().(type) {
	case listValue:
		c.List = value.List
	case setValue:
		c.Set = value.Set
	case zsetValue:
		c.ZSet = value.Set
	case hashValue:
		c.Hash = value.Hash
	case streamValue:
		c.Stream = value.Stream
	}
	return c
}

// value returns nil for a string.
func (c *Content) value() Value {
	switch {
	case c.List != nil:
		return listValue{c.List}
	case c.Set != nil:
		return setValue{c.Set}
	case c.ZSet != nil:
		return zsetValue{c.ZSet}
	case c.Hash != nil:
		return hashValue{c.Hash}
	case c.Stream != nil:
		return streamValue{c.Stream}
	}
	return nil
}

// Vacant reports whether c is an empty collection, which no key may hold.
func (c *Content) Vacant() bool {
	value := c.value()
	return value != nil && value.vacant()
}

func (c *Content) entry(data *keyspace.Shard, key string, deadline int64) *keyspace.Entry {
	value := c.value()
	if value == nil {
		if fitsInline(key, len(c.Text)) {
			entry, room := data.NewInline(key, len(c.Text), uint8(Plain), deadline, false)
			copy(room, c.Text)
			return entry
		}
		value = boxedString(c.Text, Plain)
	}
	return data.NewBoxed(key, value, deadline)
}

// Restore replaces key with content that is not vacant and that nothing else holds. It admits it, and notifies.
func (e *Edit) Restore(key string, c Content, deadline int64) error {
	entry := c.entry(&e.seek(e.db, key).shard.data, key, deadline)
	e.openSize = 0
	if err := e.AdmitBytes(entry.Size()); err != nil {
		return err
	}
	old := e.current(e.db, key).Entry
	if !entry.IsInline() {
		entry.SetDraft(e.undoable)
	}
	e.put(entry)
	e.announce(e.db, event.New, key)
	if e.out != nil {
		dumpOver(e.out.At(e.db, key), entry)
	}
	if e.Notify(event.Restore, key); old != nil {
		e.announceReplaced(old.Kind(), entry.Kind())
	}
	return nil
}

// SetIdleTime tells eviction how many seconds ago key was used, if the policy goes by that.
func (e *Edit) SetIdleTime(key string, seconds int64) {
	if mark := e.seek(e.db, key).Mark; mark != nil {
		e.g.usage.Load().SetIdleTime(mark, seconds)
	}
}

// SetFrequency tells eviction how often key is used, if the policy goes by that.
func (e *Edit) SetFrequency(key string, n uint8) {
	if mark := e.seek(e.db, key).Mark; mark != nil {
		e.g.usage.Load().SetFrequency(mark, n)
	}
}
