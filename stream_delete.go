package ember

import (
	"errors"
	"slices"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/stream"
)

// A RefPolicy says what deleting an entry does about the consumer groups that refer to it.
type RefPolicy uint8

// The policies, by their names in Redis.
const (
	// KeepRef deletes the entry, and leaves its ID pending wherever it is.
	KeepRef RefPolicy = iota
	// DelRef deletes the entry, and takes it off every group's pending list.
	DelRef
	// Acked deletes the entry only if every group has read and acknowledged it.
	Acked
)

// A Deletion is what became of one entry. Its number is Redis's.
type Deletion int8

// The outcomes of [Commands.XDelEx] and [Commands.XAckDel].
const (
	// EntryNotFound means that there was nothing to do.
	EntryNotFound Deletion = -1
	// EntryDeleted means that the entry is gone.
	EntryDeleted Deletion = 1
	// EntryStillNeeded means that the policy [Acked] kept it.
	EntryStillNeeded Deletion = 2
)

var (
	errRefPolicy  = invalid("no such RefPolicy", "ERR syntax error")
	errMaxLen     = invalid("the length to trim to is negative", "ERR The MAXLEN argument must be >= 0.")
	errTrimLimit  = invalid("the limit on trimming is negative", "ERR The LIMIT argument must be >= 0.")
	errExactLimit = invalid("only an approximate trim can have a limit", "ERR syntax error, LIMIT cannot be used without the special ~ option")
)

// A StreamTrim says which of a stream's oldest entries to remove. Start with
// [MaxLen] or [MinID]. The zero value removes none.
type StreamTrim struct {
	minID                     stream.ID
	maxLen, limit             int
	byLen, approx, givenLimit bool
	refs                      RefPolicy
}

// MaxLen keeps the newest n entries.
func MaxLen(n int) StreamTrim { return StreamTrim{byLen: true, maxLen: n} }

// MinID keeps the entries from id on.
func MinID(id StreamID) StreamTrim { return StreamTrim{minID: stream.ID(id)} }

// Approx is Redis's ~. It removes only whole blocks of about 100 entries, and at most
// 100 of those in one call, so it may keep a few more than was asked for, and is quicker.
func (t StreamTrim) Approx() StreamTrim {
	t.approx = true
	return t
}

// Limit sets the most entries that an approximate trim removes in one call. 0 is no limit.
func (t StreamTrim) Limit(n int) StreamTrim {
	t.limit, t.givenLimit = n, true
	return t
}

// Refs sets what is done about consumer groups. The default is [KeepRef].
func (t StreamTrim) Refs(p RefPolicy) StreamTrim {
	t.refs = p
	return t
}

func (t *StreamTrim) check() error {
	switch {
	case t.maxLen < 0:
		return errMaxLen
	case t.limit < 0:
		return errTrimLimit
	case t.givenLimit && !t.approx:
		return errExactLimit
	case t.refs > Acked:
		return errRefPolicy
	}
	return nil
}

// apply trims s and notifies, and returns how many entries went.
func (t *StreamTrim) apply(e *engine.Edit, s *engine.StreamHandle) int {
	if !t.byLen && t.minID == (stream.ID{}) {
		return 0
	}
	limit := t.limit
	if t.approx && !t.givenLimit {
		if limit = 100 * min(e.Packing().StreamNodeEntries, 10_000); limit == 0 {
			limit = 10_000
		}
	}
	plan := s.Value().Plan(stream.Trim{
		ByID: !t.byLen, MinID: t.minID, MaxLen: int64(t.maxLen),
		WholeBlocks: t.approx && t.refs == KeepRef, Limit: int64(limit), SpareNeeded: t.refs == Acked,
	})
	if plan.Leading > 0 {
		if t.refs == DelRef {
			for entry := range s.Value().Ascend(stream.ID{}, plan.Through) {
				dropReferences(s, entry.ID)
			}
		}
		s.DropOldest(plan.Leading)
	}
	for _, id := range plan.Others {
		s.Delete(id, false)
	}
	removed := plan.Leading + len(plan.Others)
	if removed > 0 {
		s.Notify(event.XTrim)
	}
	return removed
}

// dropReferences takes id off every group's pending list, and reports whether it was on one.
func dropReferences(s *engine.StreamHandle, id stream.ID) bool {
	holders := make([]string, 0, 8)
	for g := range s.Value().Groups() {
		if _, pending := g.Pending(id); pending {
			holders = append(holders, g.Name())
		}
	}
	for _, group := range holders {
		s.DeletePending(group, id)
	}
	return len(holders) > 0
}

// XTrim removes old entries from the stream at key, and returns how many.
func (c Commands) XTrim(key string, t StreamTrim) (removed int, err error) {
	if err := t.check(); err != nil {
		return 0, err
	}
	err = c.write(key, func(e *engine.Edit) error {
		s, err := openStream(e, key)
		if err != nil {
			return err
		}
		removed = t.apply(e, s)
		return nil
	})
	return removed, unlessAbsent(err)
}

// unlessAbsent drops the error of a command to which an absent stream or group is an empty one.
func unlessAbsent(err error) error {
	if errors.Is(err, ErrNotFound) || errors.Is(err, ErrNoGroup) {
		return nil
	}
	return err
}

// XDel removes entries from the stream at key, and returns how many there were.
func (c Commands) XDel(key string, ids ...StreamID) (deleted int, err error) {
	err = c.write(key, func(e *engine.Edit) error {
		s, err := openStream(e, key)
		if err != nil {
			return err
		}
		for _, id := range ids {
			if s.Delete(stream.ID(id), true) {
				deleted++
			}
		}
		if deleted > 0 {
			s.Notify(event.XDel)
		}
		return nil
	})
	return deleted, unlessAbsent(err)
}

// XDelEx removes entries from the stream at key as policy says, and returns what became of each.
func (c Commands) XDelEx(key string, policy RefPolicy, ids ...StreamID) ([]Deletion, error) {
	if policy > Acked {
		return nil, errRefPolicy
	}
	outcomes := slices.Repeat([]Deletion{EntryNotFound}, len(ids))
	err := c.write(key, func(e *engine.Edit) error {
		s, err := openStream(e, key)
		if err != nil {
			return err
		}
		d := entryDeleter{policy: policy}
		for i, id := range ids {
			outcomes[i] = d.delete(s, stream.ID(id))
		}
		d.notify(s)
		return nil
	})
	if err = unlessAbsent(err); err != nil {
		return nil, err
	}
	return outcomes, nil
}

// XAckDel acknowledges entries for a group, then removes them as policy says,
// and returns what became of each. One that was not pending is left alone.
func (c Commands) XAckDel(key, group string, policy RefPolicy, ids ...StreamID) ([]Deletion, error) {
	if policy > Acked {
		return nil, errRefPolicy
	}
	outcomes := slices.Repeat([]Deletion{EntryNotFound}, len(ids))
	err := c.write(key, func(e *engine.Edit) error {
		s, err := openGroup(e, key, group)
		if err != nil {
			return err
		}
		d := entryDeleter{policy: policy}
		for i, id := range ids {
			if s.DeletePending(group, stream.ID(id)) {
				d.unlisted = true
				outcomes[i] = max(EntryDeleted, d.delete(s, stream.ID(id)))
			}
		}
		d.notify(s)
		return nil
	})
	if err = unlessAbsent(err); err != nil {
		return nil, err
	}
	return outcomes, nil
}

// An entryDeleter deletes entries by name, and remembers what kind of change that came to.
type entryDeleter struct {
	policy            RefPolicy
	deleted, unlisted bool
}

func (d *entryDeleter) delete(s *engine.StreamHandle, id stream.ID) Deletion {
	if d.policy == Acked && s.Value().Needed(id) {
		return EntryStillNeeded
	}
	if d.policy == DelRef && dropReferences(s, id) {
		d.unlisted = true
	}
	if !s.Delete(id, true) {
		return EntryNotFound
	}
	d.deleted = true
	return EntryDeleted
}

func (d *entryDeleter) notify(s *engine.StreamHandle) {
	if d.deleted {
		s.Notify(event.XDel)
	} else if d.unlisted {
		s.Notify(event.XState)
	}
}
