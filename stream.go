package ember

import (
	"cmp"
	"time"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/stream"
)

// A StreamEntry is one entry of a stream.
type StreamEntry struct {
	ID StreamID
	// Fields holds names and values in turn, as they were added. It is nil for a pending entry that was deleted.
	Fields []string
}

// Get returns the value of the entry's first field with that name, or "".
func (e StreamEntry) Get(name string) string {
	for i := 0; i+1 < len(e.Fields); i += 2 {
		if e.Fields[i] == name {
			return e.Fields[i+1]
		}
	}
	return ""
}

// XAddOptions are the options of [Commands.XAddWith].
type XAddOptions struct {
	ID NewID
	// NoMkStream returns [ErrNotFound] rather than create the stream.
	NoMkStream bool
	// Trim is applied once the entry is in.
	Trim StreamTrim
	// Producer makes the call idempotent, as Redis's IDMP does: if this producer has
	// recently added the same Message, nothing is added and the ID from then is returned.
	// It needs the zero ID. [Commands.XCfgSet] says what counts as recent.
	Producer string
	// Message identifies the entry among its producer's. If it is empty, the fields do, in any order.
	Message string
}

var (
	errStreamFields = invalid("an entry needs fields, as names and values in turn", "ERR wrong number of arguments for 'xadd' command")
	errEntrySize    = errs.Case(errs.TooLarge, "an entry's fields total over 1 GB", "ERR Elements are too large to be stored")
	errProducerID   = invalid("a producer cannot choose the ID", "ERR syntax error, IDMP/IDMPAUTO can be used only with auto-generated IDs")
	errNoProducer   = invalid("the producer is empty", "ERR producer ID must be non-empty")
	errNoMessage    = invalid("the message's name is empty", "ERR idempotent ID must be non-empty")
	errNoEntry      = errs.Case(errs.NotFound, "the stream has no such entry", "ERR No such message in stream")
	errMessageTaken = invalid("the message is recorded with another ID", "ERR IID already exists for this producer with a different stream ID")
)

// XAdd adds an entry to the stream at key, creating it if needed, and returns its ID. The fields are names and values in turn:
//
//	store.XAdd("orders", "item", "tea", "quantity", "2")
func (c Commands) XAdd(key string, fields ...string) (StreamID, error) {
	return c.XAddWith(key, XAddOptions{}, fields...)
}

// XAddWith is [Commands.XAdd] with options.
func (c Commands) XAddWith(key string, o XAddOptions, fields ...string) (added StreamID, err error) {
	if err := o.check(fields, c.scope().FromPrimary()); err != nil {
		return added, err
	}
	if o.Producer != "" && o.Message == "" {
		o.Message = stream.Digest(fields)
	}
	err = c.write(key, func(e *engine.Edit) error {
		s, err := e.OpenStream(key)
		if err != nil {
			return err
		}
		isNew := !s.Exists()
		if isNew && o.NoMkStream {
			return ErrNotFound
		}
		if o.Producer != "" {
			// A primary leaves the ID open only when it has found the message to be a duplicate.
			id, known := stream.ID{}, c.scope().FromPrimary() && o.ID.choice == idByClock
			if !known {
				id, known = c.recallMessage(e, s, o.Producer, o.Message, o.ID.id)
			}
			if known {
				counts := s.Value().TokenCounts()
				counts.Duplicates++
				s.SetTokenState(s.Value().Retention(), counts)
				added = StreamID(id)
				return nil
			}
		}
		id, err := o.ID.after(s.Value().History().LastID, e.Now)
		if err != nil {
			return err
		}
		if err := e.Admit(fields...); err != nil {
			return err
		}
		if s.Append(id, fields); isNew {
			setRetention(s, e.Packing().StreamRetention)
		}
		if o.Producer != "" {
			s.Remember(stream.Token{Producer: o.Producer, Message: o.Message, ID: id})
		}
		s.Notify(event.XAdd)
		o.Trim.apply(e, s)
		added = StreamID(id)
		return nil
	})
	return added, err
}

func (o *XAddOptions) check(fields []string, fromPrimary bool) error {
	switch {
	case o.Producer == "" && o.Message != "":
		return errNoProducer
	case o.Producer != "" && o.ID.choice != idByClock && !fromPrimary: // which sends the ID that it chose
		return errProducerID
	case len(fields) == 0 || len(fields)%2 != 0:
		return errStreamFields
	case o.ID == NewID{choice: idExact}:
		return errZeroID
	case !stream.Fits(fields):
		return errEntrySize
	}
	return cmp.Or(checkNames(o.Producer, o.Message), o.Trim.check())
}

// checkNames refuses a name of a group, consumer, producer or message that is too long to store.
func checkNames(a, b string) error {
	if max(len(a), len(b)) > engine.MaxString {
		return ErrTooLarge
	}
	return nil
}

// recallMessage returns the entry that a message was recorded for, before it is recorded for another, next.
func (c Commands) recallMessage(e *engine.Edit, s *engine.StreamHandle, producer, message string, next stream.ID) (stream.ID, bool) {
	s.ExpireTokens(e.Now())
	id, known := s.Value().Recall(producer, message)
	// A primary that records a message again has forgotten it, whatever the clock says here.
	for known && id != next && c.scope().FromPrimary() {
		s.ExpireTokens(s.Value().TokenDeadline())
		id, known = s.Value().Recall(producer, message)
	}
	return id, known
}

func setRetention(s *engine.StreamHandle, r stream.Retention) (changed bool) {
	if changed = r != s.Value().Retention(); changed {
		s.SetTokenState(r, s.Value().TokenCounts())
	}
	return changed
}

// openStream opens the stream at key, or returns ErrNotFound. It is inlined, so that the handle stays on the stack.
func openStream(e *engine.Edit, key string) (*engine.StreamHandle, error) {
	s := new(engine.StreamHandle)
	return s, s.OpenExisting(e, key)
}

// XLen returns the number of entries in the stream at key. Unlike other collections, an empty stream keeps its key.
func (c Commands) XLen(key string) (length int, err error) {
	err = c.read(key, func(v engine.View) error {
		s, err := v.Stream(key)
		length = s.Len()
		return err
	})
	return length, err
}

// XRange returns entries of the stream at key. The result is nil only if key is absent:
//
//	store.XRange("orders", ember.AllIDs().Rev().Limit(10))
func (c Commands) XRange(key string, r IDRange) (entries []StreamEntry, err error) {
	err = c.read(key, func(v engine.View) error {
		s, err := v.Stream(key)
		if s != nil {
			entries = r.entries(s)
		}
		return err
	})
	return entries, err
}

func (r IDRange) entries(s *stream.Stream) []StreamEntry {
	most := min(orAll(r.limit), s.Len())
	list := newEntryList(most, r.limit > 0)
	add := func(e stream.Entry) bool {
		list.add(e)
		return len(list.entries) < most
	}
	if r.rev {
		s.Descend(r.lo, r.end())(add)
	} else {
		s.Ascend(r.lo, r.end())(add)
	}
	return list.entries
}

// An entryList gathers entries whose Fields share a few allocations.
type entryList struct {
	entries []StreamEntry
	spare   []string
	expect  int
}

// newEntryList returns a list for up to most entries, which it is likely to get if the caller asked for that many.
func newEntryList(most int, asked bool) entryList {
	if asked {
		return entryList{entries: []StreamEntry{}, expect: min(most, 256)}
	}
	return entryList{entries: []StreamEntry{}, expect: min(most, 8)}
}

func (l *entryList) add(e stream.Entry) {
	n := e.Len()
	if len(l.spare) < n {
		l.makeRoom(n)
	}
	l.addID(e.ID)
	l.entries[len(l.entries)-1].Fields = e.AppendTo(l.spare[:0:n])
	l.spare = l.spare[n:]
}

// makeRoom allocates for the entries that are expected, as if each had n strings.
func (l *entryList) makeRoom(n int) {
	if cap(l.entries) == 0 {
		l.entries = make([]StreamEntry, 0, l.expect)
	}
	entries := min(max(cap(l.entries)-len(l.entries), len(l.entries)/2), 4096/n)
	l.spare = make([]string, n*max(entries, 1))
}

// addID adds an entry that has no fields.
func (l *entryList) addID(id stream.ID) {
	l.entries = append(l.entries, StreamEntry{})
	l.entries[len(l.entries)-1].ID = StreamID(id)
}

// XSetIDOptions are the options of [Commands.XSetID]. Their zero values change nothing.
type XSetIDOptions struct {
	// EntriesAdded is how many entries the stream has ever had.
	EntriesAdded *int64
	// MaxDeletedID is the greatest ID that was ever deleted by name.
	MaxDeletedID StreamID
}

var (
	errAddedNegative = invalid("EntriesAdded is negative", "ERR entries_added must be positive")
	errAddedTooFew   = invalid("EntriesAdded is below the stream's length",
		"ERR The entries_added specified in XSETID is smaller than the target stream length")
	errBeforeGiven = invalid("the ID is before MaxDeletedID",
		"ERR The ID specified in XSETID is smaller than the provided max_deleted_entry_id")
	errBeforeDeleted = invalid("the ID is before that of a deleted entry",
		"ERR The ID specified in XSETID is smaller than current max_deleted_entry_id")
	errBeforeLast = invalid("the ID is before that of the last entry",
		"ERR The ID specified in XSETID is smaller than the target stream top item")
)

// XSetID sets the ID that new entries of the stream at key must come after. An absent key is [ErrNotFound].
func (c Commands) XSetID(key string, last StreamID, o XSetIDOptions) error {
	if o.EntriesAdded != nil && *o.EntriesAdded < 0 {
		return errAddedNegative
	}
	if last.Less(o.MaxDeletedID) {
		return errBeforeGiven
	}
	return c.write(key, func(e *engine.Edit) error {
		s, err := openStream(e, key)
		if err != nil {
			return err
		}
		h := s.Value().History()
		h.LastID = stream.ID(last)
		if o.EntriesAdded != nil {
			h.Added = *o.EntriesAdded
		}
		switch top, _ := s.Value().Last(); {
		case h.LastID.Less(h.MaxDeletedID):
			return errBeforeDeleted
		case h.LastID.Less(top.ID):
			return errBeforeLast
		case o.EntriesAdded != nil && h.Added < int64(s.Value().Len()):
			return errAddedTooFew
		}
		h.MaxDeletedID = cmp.Or(stream.ID(o.MaxDeletedID), h.MaxDeletedID)
		s.SetHistory(h)
		s.Notify(event.XSetID)
		return nil
	})
}

// A StreamConfig says how long a stream remembers its producers' messages. See [XAddOptions].
type StreamConfig struct {
	// IdmpDuration is in whole seconds, from one to a day. A stream starts with 100.
	IdmpDuration time.Duration
	// IdmpMaxSize is how many messages of each producer it remembers, up to 10,000. A stream starts with 100.
	IdmpMaxSize int
}

var (
	errIdmpDuration = invalid("IdmpDuration must be whole seconds, from one to a day", "ERR IDMP-DURATION must be between 1 and 86400 seconds")
	errIdmpMaxSize  = invalid("IdmpMaxSize must be from 1 to 10000", "ERR IDMP-MAXSIZE must be between 1 and 10000 entries")
)

// XCfgSet sets the fields of config that are not 0 for the stream at key, or returns
// [ErrNotFound]. If that changes one, the stream forgets the messages that it has had.
func (c Commands) XCfgSet(key string, config StreamConfig) error {
	if d := config.IdmpDuration; d < 0 || d > stream.MaxSeconds*time.Second || d%time.Second != 0 {
		return errIdmpDuration
	}
	if config.IdmpMaxSize < 0 || config.IdmpMaxSize > stream.MaxPerProducer {
		return errIdmpMaxSize
	}
	return c.write(key, func(e *engine.Edit) error {
		s, err := openStream(e, key)
		if err != nil {
			return err
		}
		r := s.Value().Retention()
		r.Seconds = cmp.Or(int(config.IdmpDuration/time.Second), r.Seconds)
		r.PerProducer = cmp.Or(config.IdmpMaxSize, r.PerProducer)
		if setRetention(s, r) {
			s.Notify(event.XState)
		}
		return nil
	})
}

// XIdmpRecord makes the stream at key remember that a producer's message became
// the entry id, as if [Commands.XAddWith] had added it. An absent entry is [ErrNotFound].
func (c Commands) XIdmpRecord(key, producer, message string, id StreamID) error {
	switch {
	case producer == "":
		return errNoProducer
	case message == "":
		return errNoMessage
	}
	return c.write(key, func(e *engine.Edit) error {
		s, err := openStream(e, key)
		if err != nil {
			return err
		}
		if !s.Value().Has(stream.ID(id)) {
			return errNoEntry
		}
		if err := e.Admit(producer, message); err != nil {
			return err
		}
		switch recorded, known := c.recallMessage(e, s, producer, message, stream.ID(id)); {
		case !known:
			s.Remember(stream.Token{Producer: producer, Message: message, ID: stream.ID(id)})
			s.Notify(event.XState)
		case recorded != stream.ID(id):
			return errMessageTaken
		}
		return nil
	})
}
