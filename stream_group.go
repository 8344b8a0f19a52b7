package ember

import (
	"errors"
	"strconv"
	"strings"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/stream"
)

var errEntriesRead = invalid("EntriesRead is negative", "ERR value for ENTRIESREAD must be positive or -1")

// A NoGroupError is [ErrNoGroup] with its particulars.
type NoGroupError struct {
	Key, Group string
	// NoStream is set if the key is absent.
	NoStream bool
}

// Error names the group and the key.
func (e *NoGroupError) Error() string {
	return ErrNoGroup.Error() + " " + strconv.Quote(e.Group) + " at " + strconv.Quote(e.Key)
}

// Unwrap returns [ErrNoGroup].
func (e *NoGroupError) Unwrap() error { return ErrNoGroup }

func noGroup(key, group string, noStream bool) error {
	return &NoGroupError{strings.Clone(key), strings.Clone(group), noStream}
}

// findGroup returns the stream at key and one of its groups, for reading.
func findGroup(v engine.View, key, group string) (*stream.Stream, *stream.Group, error) {
	s, err := v.Stream(key)
	g := s.Group(group)
	if err == nil && g == nil {
		err = noGroup(key, group, s == nil)
	}
	return s, g, err
}

// openGroup is openStream for a stream that must have a group.
func openGroup(e *engine.Edit, key, group string) (*engine.StreamHandle, error) {
	s := new(engine.StreamHandle)
	return s, openGroupAt(s, e, key, group)
}

func openGroupAt(s *engine.StreamHandle, e *engine.Edit, key, group string) error {
	err := s.Open(e, key)
	if err == nil && s.Value().Group(group) == nil {
		return noGroup(key, group, !s.Exists())
	}
	return err
}

// XGroupOptions say where a consumer group stands.
type XGroupOptions struct {
	// From is where it reads on from. The zero value skips all that the stream now holds; see [StreamStart].
	From StreamPos
	// EntriesRead is how many entries it is taken to have read, from which its lag is reckoned. If nil, that is worked out where it can be.
	EntriesRead *int64
	// MkStream makes [Commands.XGroupCreate] create an empty stream if the key is absent.
	MkStream bool
}

func (o XGroupOptions) position(s *stream.Stream) (stream.Position, error) {
	at := stream.Position{LastID: o.From.in(s), Read: stream.Unknown}
	if o.EntriesRead != nil {
		if *o.EntriesRead < 0 {
			return at, errEntriesRead
		}
		at.Read = int64(min(uint64(*o.EntriesRead), uint64(s.History().Added))) // Added is unsigned in Redis
	}
	return at, nil
}

// XGroupCreate adds a consumer group to the stream at key. It returns
// [ErrGroupExists] if there is one of that name, and [ErrNotFound] if key is absent.
func (c Commands) XGroupCreate(key, group string, o XGroupOptions) error {
	return c.write(key, func(e *engine.Edit) error {
		s, err := e.OpenStream(key)
		if err != nil {
			return err
		}
		isNew := !s.Exists()
		if isNew && !o.MkStream {
			return ErrNotFound
		}
		at, err := o.position(s.Value())
		if err != nil {
			return err
		}
		if s.Value().Group(group) != nil {
			return ErrGroupExists
		}
		if err := e.Admit(group); err != nil {
			return err
		}
		if s.CreateGroup(group, at); isNew {
			setRetention(s, e.Packing().StreamRetention)
		}
		s.Notify(event.XGroupCreate)
		return nil
	})
}

// XGroupSetID moves a consumer group, so that it reads entries again or skips some. What is pending stays so.
func (c Commands) XGroupSetID(key, group string, o XGroupOptions) error {
	return c.write(key, func(e *engine.Edit) error {
		s, err := openGroup(e, key, group)
		if err != nil {
			return err
		}
		at, err := o.position(s.Value())
		if err != nil {
			return err
		}
		s.SetPosition(group, at)
		s.Notify(event.XGroupSetID)
		return nil
	})
}

// XGroupDestroy removes a consumer group from the stream at key, and reports whether
// it had one. Those who wait in the group get [ErrNoGroup]. An absent key is [ErrNotFound].
func (c Commands) XGroupDestroy(key, group string) (destroyed bool, err error) {
	err = c.write(key, func(e *engine.Edit) error {
		s, err := openStream(e, key)
		if err != nil {
			return err
		}
		if destroyed = s.DestroyGroup(group); destroyed {
			s.Notify(event.XGroupDestroy)
		}
		return nil
	})
	return destroyed, err
}

// XGroupCreateConsumer adds a consumer to a group, and reports whether it is new. Reading or claiming adds one too.
func (c Commands) XGroupCreateConsumer(key, group, consumer string) (created bool, err error) {
	err = c.write(key, func(e *engine.Edit) error {
		s, err := openGroup(e, key, group)
		if err != nil {
			return err
		}
		if _, exists := s.Value().Group(group).Consumer(consumer); exists {
			return nil
		}
		if err := e.Admit(consumer); err != nil {
			return err
		}
		created = true
		addConsumer(s, group, stream.Consumer{Name: consumer, Seen: e.Now(), Active: stream.Unknown})
		return nil
	})
	return created, err
}

// XGroupDelConsumer removes a consumer from a group, and returns how many pending entries went with it.
func (c Commands) XGroupDelConsumer(key, group, consumer string) (pending int, err error) {
	err = c.write(key, func(e *engine.Edit) error {
		s, err := openGroup(e, key, group)
		if err != nil {
			return err
		}
		var existed bool
		if pending, existed = s.DeleteConsumer(group, consumer); existed {
			s.Notify(event.XGroupDelConsumer)
		}
		return nil
	})
	return pending, err
}

// meetConsumer notes that a consumer was seen now, and perhaps given something. It adds one that is new.
func meetConsumer(s *engine.StreamHandle, group, name string, now int64, active bool) {
	old, exists := s.Value().Group(group).Consumer(name)
	met := stream.Consumer{Name: name, Seen: now, Active: old.Active}
	if active {
		met.Active = now
	} else if !exists {
		met.Active = stream.Unknown
	}
	if !exists {
		addConsumer(s, group, met)
	} else if met.Seen != old.Seen || met.Active != old.Active {
		s.SetConsumer(group, met)
	}
}

func addConsumer(s *engine.StreamHandle, group string, c stream.Consumer) {
	s.SetConsumer(group, c)
	s.Notify(event.XGroupCreateConsumer)
}

// XAck takes entries off a group's pending list, and returns how many were on it. An absent group has none.
func (c Commands) XAck(key, group string, ids ...StreamID) (acked int, err error) {
	err = c.write(key, func(e *engine.Edit) error {
		s, err := openGroup(e, key, group)
		if err != nil {
			return err
		}
		for _, id := range ids {
			if s.DeletePending(group, stream.ID(id)) {
				acked++
			}
		}
		if acked > 0 {
			s.Notify(event.XState)
		}
		return nil
	})
	if errors.Is(err, ErrNoGroup) {
		return 0, nil
	}
	return acked, err
}
