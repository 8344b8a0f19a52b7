package engine

import (
	"github.com/ember/ember/internal/effect"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/keyspace"
	"github.com/ember/ember/internal/stream"
)

type streamValue struct{ *stream.Stream }

func (streamValue) Kind() keyspace.Kind { return keyspace.Stream }
func (streamValue) Encoding() string    { return "stream" }
func (s streamValue) clone() Value      { return streamValue{s.Clone()} }
func (streamValue) undoByCopy() bool    { return false }
func (streamValue) vacant() bool        { return false }

// Only a stream's idempotency tokens expire.
func (s streamValue) Due() int64        { return s.TokenDeadline() }
func (streamValue) outlives(int64) bool { return true }

func (streamValue) reap(e *Edit, key string) {
	if s, err := e.OpenStream(key); err == nil {
		s.ExpireTokens(e.Now())
	}
}

// Stream returns the stream at key, for reading. It is nil if key is absent.
func (v View) Stream(key string) (*stream.Stream, error) {
	s, err := lookup[streamValue](v, key)
	return s.Stream, err
}

// A StreamHandle is a stream that is open for editing. A group or a consumer that its methods edit must exist.
type StreamHandle struct {
	handle
	stream *stream.Stream
}

// OpenStream opens the stream at key. An absent one is created by its first change.
func (e *Edit) OpenStream(key string) (*StreamHandle, error) {
	s := new(StreamHandle)
	return s, s.Open(e, key)
}

// Open is OpenStream into a zero handle.
func (s *StreamHandle) Open(e *Edit, key string) error {
	value, err := open(&s.handle, e, key, func() streamValue { return streamValue{new(stream.Stream)} })
	s.stream = value.Stream
	return err
}

// OpenExisting is Open that gives errs.NotFound for an absent key.
func (s *StreamHandle) OpenExisting(e *Edit, key string) error {
	err := s.Open(e, key)
	if err == nil && !s.Exists() {
		return errs.NotFound
	}
	return err
}

// Value returns the stream for reading. It, and its groups, are stale after a change.
func (s *StreamHandle) Value() *stream.Stream { return s.stream }

// undoByClone comes before a change that has no inverse. The changes that a
// busy stream sees all the time have one; for the rest, a clone is cheap enough.
func (s *StreamHandle) undoByClone() {
	if s.undoing() {
		s.stream = s.stream.Clone()
		s.become(streamValue{s.stream})
	}
}

// Append adds an entry, whose ID is after the last.
func (s *StreamHandle) Append(id stream.ID, fields []string) {
	p := s.e.Packing()
	s.append(id, fields, s.stream.Full(fields, stream.Limits{Entries: p.StreamNodeEntries, Bytes: p.StreamNodeBytes}))
}

func (s *StreamHandle) append(id stream.ID, fields []string, opens bool) {
	if s.undoing() {
		s.onUndo(s.stream.UndoAppend())
	}
	s.stream.Append(id, fields, opens)
	if w := s.changed(); w != nil {
		writeStreamEntry(w, id, fields, opens)
	}
}

// Delete removes an entry, and reports whether it was there. If named is set the stream's history notes that, as it does not for a trim.
func (s *StreamHandle) Delete(id stream.ID, named bool) bool {
	if s.undoByClone(); !s.stream.Delete(id) {
		return false
	}
	if h := s.stream.History(); named && h.MaxDeletedID.Less(id) {
		h.MaxDeletedID = id
		s.stream.SetHistory(h)
	}
	writeID(s.changed().Add(effect.StreamDelete), id).Int(streamFlag(named))
	return true
}

// DropOldest removes the first n entries.
func (s *StreamHandle) DropOldest(n int) {
	s.undoByClone()
	s.stream.DropOldest(n)
	s.changed().Add(effect.StreamTrim).Int(int64(s.stream.Len()))
}

// SetHistory replaces the stream's history.
func (s *StreamHandle) SetHistory(h stream.History) {
	s.undoByClone()
	s.stream.SetHistory(h)
	writeHistory(s.changed(), h)
}

// CreateGroup adds a group, whose name is new.
func (s *StreamHandle) CreateGroup(group string, at stream.Position) {
	s.undoByClone()
	s.stream.CreateGroup(group, at)
	writePosition(s.changed().Add(effect.GroupCreate), group, at)
}

// DestroyGroup removes a group, and reports whether it was there.
func (s *StreamHandle) DestroyGroup(group string) (existed bool) {
	s.undoByClone()
	if existed = s.stream.DestroyGroup(group); existed {
		s.changed().Add(effect.GroupDestroy).Str(group)
	}
	return existed
}

// SetPosition moves a group.
func (s *StreamHandle) SetPosition(group string, at stream.Position) {
	old := s.stream.SetPosition(group, at)
	writePosition(s.changed().Add(effect.GroupPosition), group, at)
	if s.undoing() {
		value, group := s.stream, s.stream.Group(group).Name()
		s.onUndo(func() { value.SetPosition(group, old) })
	}
}

// SetConsumer adds a consumer, or sets its times.
func (s *StreamHandle) SetConsumer(group string, c stream.Consumer) {
	old, existed := s.stream.SetConsumer(group, c)
	writeConsumer(s.changed(), group, c, !existed)
	if s.undoing() {
		value, group := s.stream, s.stream.Group(group).Name()
		s.onUndo(func() {
			if existed {
				value.SetConsumer(group, old)
			} else {
				value.DeleteConsumer(group, old.Name)
			}
		})
	}
}

// DeleteConsumer removes a consumer and its pending entries, and returns how many those were.
func (s *StreamHandle) DeleteConsumer(group, consumer string) (pending int, existed bool) {
	s.undoByClone()
	if pending, existed = s.stream.DeleteConsumer(group, consumer); existed {
		s.changed().Add(effect.ConsumerDelete).Str(group).Str(consumer)
	}
	return pending, existed
}

// SetPending adds or replaces a pending entry.
func (s *StreamHandle) SetPending(group string, p stream.Pending) {
	old, existed := s.stream.SetPending(group, p)
	if w := s.changed(); w != nil {
		writePending(w, group, p)
	}
	if s.undoing() {
		old.ID = p.ID
		s.undoPending(group, old, existed)
	}
}

// DeletePending removes a pending entry, and reports whether there was one.
func (s *StreamHandle) DeletePending(group string, id stream.ID) bool {
	old, existed := s.stream.DeletePending(group, id)
	if existed {
		writeID(s.changed().Add(effect.PendingDelete).Str(group), id)
		if s.undoing() {
			s.undoPending(group, old, true)
		}
	}
	return existed
}

func (s *StreamHandle) undoPending(group string, old stream.Pending, existed bool) {
	value, group := s.stream, s.stream.Group(group).Name()
	s.onUndo(func() {
		if existed {
			value.SetPending(group, old)
		} else {
			value.DeletePending(group, old.ID)
		}
	})
}

// Remember adds an idempotency token that the stream does not have.
func (s *StreamHandle) Remember(token stream.Token) {
	s.undoByClone()
	s.stream.Remember(token)
	writeToken(s.changed(), token, true)
}

// ExpireTokens forgets the tokens that are due by now.
func (s *StreamHandle) ExpireTokens(now int64) {
	if s.stream.TokenDeadline() <= now {
		s.undoByClone()
		s.stream.ExpireTokens(now)
		s.changed().Add(effect.TokenExpiry).Int(now)
	}
}

// SetTokenState sets the bounds on tokens and their totals. New bounds forget every token.
func (s *StreamHandle) SetTokenState(r stream.Retention, counts stream.TokenCounts) {
	s.undoByClone()
	isNew := r != s.stream.Retention()
	if isNew {
		s.stream.SetRetention(r)
	}
	s.stream.SetTokenCounts(counts)
	writeTokenState(s.changed(), r, counts, isNew)
}
