package ember

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/keyspace"
	"github.com/ember/ember/internal/stream"
)

// A StreamCursor is a stream, and where in it to read from.
type StreamCursor struct {
	Key  string
	From StreamPos
}

// A StreamBatch is what a read found in one stream.
type StreamBatch struct {
	Key     string
	Entries []StreamEntry
	// Claims is set when new entries are read with [XReadGroupOptions.Claim], and has an element for each entry.
	Claims []StreamClaim
}

// A StreamClaim is an entry's past at the time that it was claimed. It is zero for an entry that was new.
type StreamClaim struct {
	Idle       time.Duration
	Deliveries int64
}

var (
	errGroupLastEntry = invalid("a group cannot read from LastEntry", "ERR The + ID is meaningless in the context of XREADGROUP")
	errMinIdle        = invalid("MinIdle is negative", "ERR min-idle-time must be a positive integer")
)

func cursorKeys(cursors []StreamCursor) []string {
	keys := make([]string, len(cursors))
	for i, cursor := range cursors {
		keys[i] = cursor.Key
	}
	return keys
}

// claimCursors claims the cursors' keys, with no list of them.
func (c Commands) claimCursors(cursors []StreamCursor) engine.Claim {
	claim := c.keys()
	for _, cursor := range cursors {
		claim = claim.And(cursor.Key)
	}
	return claim
}

// XRead returns up to count entries after each cursor, or all if count is 0. A stream that has none is left out.
func (c Commands) XRead(count int, cursors ...StreamCursor) ([]StreamBatch, error) {
	r := streamReader{count: count, cursors: cursors}
	err := c.claimCursors(cursors).Read(r.try)
	return r.batches, unlessAbsent(err)
}

// XReadBlock is [Commands.XRead] that waits until there is an entry to return, or
// ctx ends. Every waiter gets the entry. In a transaction it returns [ErrNotFound] instead.
//
// To miss nothing, read on from [AfterID] of the last entry, not from the zero StreamPos again.
func (c Commands) XReadBlock(ctx context.Context, count int, cursors ...StreamCursor) ([]StreamBatch, error) {
	r, keys := streamReader{count: count, cursors: cursors, waits: true}, cursorKeys(cursors)
	err := c.keys(keys...).BlockToRead(ctx, engine.Wait{Keys: keys, Kind: keyspace.Stream}, r.try)
	return r.batches, err
}

type streamReader struct {
	count   int
	cursors []StreamCursor
	waits   bool
	after   []stream.ID // where each cursor stood at the first try of a reader that waits
	batches []StreamBatch
}

func (r *streamReader) try(v engine.View) error {
	if r.after != nil {
		v = v.Quiet()
	}
	var batches []StreamBatch
	for i, cursor := range r.cursors {
		s, err := v.Stream(cursor.Key)
		if err != nil {
			return err
		}
		after := cursor.From.in(s)
		if r.waits && i == len(r.after) {
			r.after = append(r.after, after)
		} else if r.waits && cursor.From.kind == posNew {
			after = r.after[i]
		}
		if entries := IDsAfter(StreamID(after)).Limit(r.count).entries(s); len(entries) > 0 {
			batches = append(batches, StreamBatch{Key: cursor.Key, Entries: entries})
		}
	}
	if r.batches = batches; batches == nil {
		return ErrNotFound
	}
	return nil
}

// XReadGroupOptions say who reads in [Commands.XReadGroup], and how.
type XReadGroupOptions struct {
	Group, Consumer string
	// Count is the most entries to return from each stream, or 0 for all.
	Count int
	// NoAck delivers new entries without making them pending.
	NoAck bool
	// Claim first takes over pending entries that have been idle for MinIdle, the longest idle first.
	// As in Redis, it applies only to the cursors before the first that asks for old entries.
	Claim   bool
	MinIdle time.Duration
}

// XReadGroup reads streams as a consumer of a group, which each must have.
//
// A cursor with the zero From gets entries that the group has not had yet. They are then
// pending until [Commands.XAck], and a stream that has none is left out. Any other
// cursor gets the consumer's own pending entries again, as it needs to after a crash.
func (c Commands) XReadGroup(o XReadGroupOptions, cursors ...StreamCursor) ([]StreamBatch, error) {
	r := groupReader{XReadGroupOptions: o, cursors: cursors}
	if err := r.check(); err != nil {
		return nil, err
	}
	if err := c.claimCursors(cursors).Write(r.try); !errors.Is(err, ErrNotFound) {
		return r.batches, err
	}
	return nil, nil
}

// errClaimDue ends a wait because a pending entry has become idle enough to claim.
var errClaimDue = errors.New("ember: a pending entry can be claimed")

// XReadGroupBlock is [Commands.XReadGroup] that waits until there is something to return, or
// ctx ends. Consumers are served in order of arrival. In a transaction it returns [ErrNotFound] instead.
func (c Commands) XReadGroupBlock(ctx context.Context, o XReadGroupOptions, cursors ...StreamCursor) ([]StreamBatch, error) {
	r, keys := groupReader{XReadGroupOptions: o, cursors: cursors}, cursorKeys(cursors)
	if err := r.check(); err != nil {
		return nil, err
	}
	claim, wait := c.keys(keys...), engine.Wait{Keys: keys, Kind: keyspace.Stream, AnyChange: true}
	if !o.Claim || ctx == nil || c.scope().InTransaction() {
		err := claim.Block(ctx, wait, r.try)
		return r.batches, err
	}
	for {
		// Time alone can make an entry claimable, so each try that fails sets a timer for the next one.
		timed, cancel := context.WithCancelCause(ctx)
		stop := func() bool { return false }
		err := claim.Block(timed, wait, func(e *engine.Edit) error {
			stop()
			err := r.try(e)
			if errors.Is(err, ErrNotFound) && r.soonest < math.MaxInt64 {
				stop = c.scope().Session().Engine.Clock().AfterFunc(r.soonest, func() { cancel(errClaimDue) })
			}
			return err
		})
		stop()
		cancel(nil)
		if !errors.Is(err, context.Canceled) || !errors.Is(context.Cause(timed), errClaimDue) {
			return r.batches, err
		}
	}
}

type groupReader struct {
	XReadGroupOptions
	cursors []StreamCursor
	tried   bool
	soonest time.Duration // until a pending entry that the last try saw can be claimed
	batches []StreamBatch
}

func (r *groupReader) check() error {
	for _, cursor := range r.cursors {
		if cursor.From.kind == posLastEntry {
			return errGroupLastEntry
		}
	}
	if r.MinIdle < 0 {
		return errMinIdle
	}
	return checkNames(r.Group, r.Consumer)
}

func (r *groupReader) try(e *engine.Edit) error {
	view, again := e.View, r.tried
	if again {
		view = view.Quiet()
	}
	r.tried, r.soonest = true, math.MaxInt64
	for _, cursor := range r.cursors {
		if _, _, err := findGroup(view, cursor.Key, r.Group); err != nil {
			return err
		}
	}
	for _, cursor := range r.cursors {
		s, err := e.OpenStream(cursor.Key)
		if err != nil {
			return err
		}
		batch := StreamBatch{Key: cursor.Key}
		if cursor.From.kind == posAfter {
			r.Claim = false
			batch.Entries = r.reread(s, cursor.From.id, e.Now())
		} else if r.deliver(s, &batch, e.Now(), again); len(batch.Entries) == 0 {
			continue
		}
		r.batches = append(r.batches, batch)
	}
	if r.batches == nil {
		return ErrNotFound
	}
	return nil
}

// deliver gives the consumer what it may claim, then new entries. A try
// that only repeats an earlier one, and finds nothing, changes nothing.
func (r *groupReader) deliver(s *engine.StreamHandle, batch *StreamBatch, now int64, again bool) {
	most := orAll(r.Count)
	list := newEntryList(min(most, s.Value().Len()), r.Count > 0)
	if r.Claim {
		batch.Claims = r.findClaimable(s.Value(), &list, now)
	}
	claimed := len(list.entries)
	at := s.Value().Group(r.Group).Position()
	if from, ok := at.LastID.Next(); ok && claimed < most {
		for entry := range s.Value().Ascend(from, stream.MaxID()) {
			at = s.Value().Advance(at, entry.ID)
			if list.add(entry); len(list.entries) == most {
				break
			}
		}
	}
	batch.Entries = list.entries
	if len(list.entries) > 0 || !again {
		meetConsumer(s, r.Group, r.Consumer, now, claimed > 0 || len(list.entries) > 0 && !r.NoAck)
	}
	if len(list.entries) == 0 {
		return
	}
	for i, entry := range list.entries {
		p := stream.Pending{ID: stream.ID(entry.ID), Consumer: r.Consumer, Time: now, Deliveries: 1}
		if i < claimed {
			p.Deliveries = oneMore(batch.Claims[i].Deliveries)
		} else if r.NoAck {
			break
		}
		s.SetPending(r.Group, p)
	}
	if len(list.entries) > claimed {
		s.SetPosition(r.Group, at)
	}
	if r.Claim {
		batch.Claims = append(batch.Claims, make([]StreamClaim, len(list.entries)-claimed)...)
	}
	s.Notify(event.XState)
}

// findClaimable adds to list the pending entries that have been idle long enough.
func (r *groupReader) findClaimable(s *stream.Stream, list *entryList, now int64) (claims []StreamClaim) {
	for p := range s.Group(r.Group).PendingByAge() {
		idle := idleSince(p.Time, now)
		if idle < r.MinIdle {
			r.soonest = min(r.soonest, max(r.MinIdle-idle, time.Millisecond))
			break
		}
		if entry, exists := s.Get(p.ID); exists {
			list.add(entry)
			if claims = append(claims, StreamClaim{idle, p.Deliveries}); len(claims) == r.Count {
				break
			}
		}
	}
	return claims
}

// reread delivers the consumer's pending entries after an ID once more.
func (r *groupReader) reread(s *engine.StreamHandle, after stream.ID, now int64) []StreamEntry {
	meetConsumer(s, r.Group, r.Consumer, now, false)
	var found []stream.Pending
	if from, ok := after.Next(); ok {
		for p := range s.Value().Group(r.Group).PendingOf(r.Consumer, from) {
			if found = append(found, p); len(found) == r.Count {
				break
			}
		}
	}
	list, changed := newEntryList(len(found), true), false
	for _, p := range found {
		entry, exists := s.Value().Get(p.ID)
		if !exists {
			list.addID(p.ID)
			continue
		}
		list.add(entry)
		s.SetPending(r.Group, stream.Pending{ID: p.ID, Consumer: p.Consumer, Time: now, Deliveries: oneMore(p.Deliveries)})
		changed = true
	}
	if changed {
		s.Notify(event.XState)
	}
	return list.entries
}
