package ember

import (
	"iter"
	"time"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/stream"
)

// A PendingEntry is an entry that was delivered to a group and has not been acknowledged.
type PendingEntry struct {
	ID       StreamID
	Consumer string
	// Released means that [Commands.XNack] gave it back. It then has no Consumer, Delivered or Idle.
	Released   bool
	Delivered  time.Time
	Idle       time.Duration
	Deliveries int64
}

// A PendingSummary describes a group's pending entries.
type PendingSummary struct {
	Count       int
	First, Last StreamID
	// Consumers are those that have some, in order of name.
	Consumers []ConsumerInfo
}

// A ConsumerInfo describes a consumer of a group.
type ConsumerInfo struct {
	Name    string
	Pending int
	// Seen is when it last tried to read or claim, and Idle how long ago that was.
	Seen time.Time
	Idle time.Duration
	// Active is when it last succeeded, and Inactive how long ago that was. Both are zero if it never has.
	Active   time.Time
	Inactive time.Duration
	// PendingEntries is set only by [Commands.XInfoStreamFull].
	PendingEntries []PendingEntry
}

// A GroupInfo describes a consumer group.
type GroupInfo struct {
	Name          string
	ConsumerCount int
	// Pending is its number of pending entries, and Released how many of those have no consumer.
	Pending, Released int
	LastDeliveredID   StreamID
	// EntriesRead is how many entries the stream has ever had up to LastDeliveredID, and Lag
	// how many it has after that. Deleting entries, or moving the group, can leave them unknown.
	EntriesRead, Lag Optional[int64]
	// PendingEntries and Consumers are set only by [Commands.XInfoStreamFull].
	PendingEntries []PendingEntry
	Consumers      []ConsumerInfo
}

// A StreamInfo describes a stream.
type StreamInfo struct {
	Length, Blocks, GroupCount int
	// FirstID is that of its first entry, and LastID the one that new entries must come after.
	FirstID, LastID, MaxDeletedID StreamID
	EntriesAdded                  int64
	// First and Last are zero if the stream is empty.
	First, Last StreamEntry

	StreamConfig
	// Producers and Messages count what it remembers now for idempotent adds. The other two are running totals.
	Producers, Messages              int
	MessagesAdded, MessagesDuplicate int64

	// Entries and Groups are set only by [Commands.XInfoStreamFull].
	Entries []StreamEntry
	Groups  []GroupInfo
}

var errPendingRev = invalid("pending entries cannot be listed in reverse", "ERR syntax error")

// readGroup runs fn on a group of the stream at key.
func (c Commands) readGroup(key, group string, fn func(g *stream.Group, now int64)) error {
	return c.read(key, func(v engine.View) error {
		_, g, err := findGroup(v, key, group)
		if err == nil {
			fn(g, v.Now())
		}
		return err
	})
}

// XPending sums up the pending entries of a group.
func (c Commands) XPending(key, group string) (summary PendingSummary, err error) {
	err = c.readGroup(key, group, func(g *stream.Group, now int64) {
		first, last := g.PendingSpan()
		summary.First, summary.Last = StreamID(first), StreamID(last)
		summary.Count, _ = g.PendingCount()
		for consumer := range g.Consumers() {
			if consumer.Pending > 0 {
				summary.Consumers = append(summary.Consumers, consumerInfo(consumer, now))
			}
		}
	})
	return summary, err
}

// XPendingOptions select pending entries. The zero value selects all.
type XPendingOptions struct {
	// Range may have a limit, but cannot be reversed.
	Range   IDRange
	MinIdle time.Duration
	// Consumer, if not nil, is the one whose entries to list.
	Consumer *string
}

// XPendingExt lists pending entries of a group, in order of ID.
func (c Commands) XPendingExt(key, group string, o XPendingOptions) (entries []PendingEntry, err error) {
	if o.Range.rev {
		return nil, errPendingRev
	}
	err = c.readGroup(key, group, func(g *stream.Group, now int64) { entries = o.list(g, now) })
	return entries, err
}

func (o XPendingOptions) list(g *stream.Group, now int64) (entries []PendingEntry) {
	var all iter.Seq[stream.Pending]
	if o.Consumer != nil {
		all = g.PendingOf(*o.Consumer, o.Range.lo)
	} else {
		all = g.PendingFrom(o.Range.lo)
	}
	for p := range all {
		if o.Range.end().Less(p.ID) || len(entries) == orAll(o.Range.limit) {
			break
		}
		if !idleFor(p, o.MinIdle, now) {
			continue
		}
		entry := PendingEntry{ID: StreamID(p.ID), Consumer: p.Consumer, Released: p.Released, Deliveries: p.Deliveries}
		if !p.Released {
			entry.Delivered, entry.Idle = time.UnixMilli(p.Time), idleSince(p.Time, now)
		}
		entries = append(entries, entry)
	}
	return entries
}

// XInfoConsumers describes the consumers of a group, in order of name.
func (c Commands) XInfoConsumers(key, group string) (consumers []ConsumerInfo, err error) {
	err = c.readGroup(key, group, func(g *stream.Group, now int64) {
		for consumer := range g.Consumers() {
			consumers = append(consumers, consumerInfo(consumer, now))
		}
	})
	return consumers, err
}

func consumerInfo(c stream.Consumer, now int64) ConsumerInfo {
	info := ConsumerInfo{Name: c.Name, Pending: c.Pending, Seen: time.UnixMilli(c.Seen), Idle: idleSince(c.Seen, now)}
	if c.Active != stream.Unknown {
		info.Active, info.Inactive = time.UnixMilli(c.Active), idleSince(c.Active, now)
	}
	return info
}

// readStream runs fn on the stream at key, or returns ErrNotFound.
func (c Commands) readStream(key string, fn func(engine.View, *stream.Stream)) error {
	return c.read(key, func(v engine.View) error {
		s, err := v.Stream(key)
		if err != nil {
			return err
		}
		if s == nil {
			return ErrNotFound
		}
		fn(v, s)
		return nil
	})
}

// XInfoGroups describes the consumer groups of the stream at key, in order of name. An absent key is [ErrNotFound].
func (c Commands) XInfoGroups(key string) (groups []GroupInfo, err error) {
	err = c.readStream(key, func(_ engine.View, s *stream.Stream) {
		for g := range s.Groups() {
			groups = append(groups, groupInfo(s, g))
		}
	})
	return groups, err
}

func groupInfo(s *stream.Stream, g *stream.Group) GroupInfo {
	at := g.Position()
	info := GroupInfo{Name: g.Name(), ConsumerCount: g.ConsumerCount(), LastDeliveredID: StreamID(at.LastID)}
	info.Pending, info.Released = g.PendingCount()
	if at.Read != stream.Unknown {
		info.EntriesRead = Optional[int64]{at.Read, true}
	}
	if lag, known := s.Lag(at); known {
		info.Lag = Optional[int64]{lag, true}
	}
	return info
}

// XInfoStream describes the stream at key, or returns [ErrNotFound].
func (c Commands) XInfoStream(key string) (info StreamInfo, err error) {
	err = c.readStream(key, func(_ engine.View, s *stream.Stream) { info = streamInfo(s) })
	return info, err
}

// XInfoStreamFull is [Commands.XInfoStream] with the entries, groups, consumers and pending
// entries too. Each list of entries or pending entries is cut off at count, unless that is 0.
func (c Commands) XInfoStreamFull(key string, count int) (info StreamInfo, err error) {
	first := AllIDs().Limit(count)
	err = c.readStream(key, func(v engine.View, s *stream.Stream) {
		now := v.Now()
		info = streamInfo(s)
		info.Entries = first.entries(s)
		for g := range s.Groups() {
			group := groupInfo(s, g)
			group.PendingEntries = XPendingOptions{Range: first}.list(g, now)
			for c := range g.Consumers() {
				consumer := consumerInfo(c, now)
				consumer.PendingEntries = XPendingOptions{Range: first, Consumer: &c.Name}.list(g, now)
				group.Consumers = append(group.Consumers, consumer)
			}
			info.Groups = append(info.Groups, group)
		}
	})
	return info, err
}

func streamInfo(s *stream.Stream) StreamInfo {
	h, r, counts := s.History(), s.Retention(), s.TokenCounts()
	info := StreamInfo{
		Length: s.Len(), Blocks: s.Blocks(), GroupCount: s.GroupCount(), EntriesAdded: h.Added,
		FirstID: StreamID(s.FirstID()), LastID: StreamID(h.LastID), MaxDeletedID: StreamID(h.MaxDeletedID),
		StreamConfig:  StreamConfig{time.Duration(r.Seconds) * time.Second, r.PerProducer},
		MessagesAdded: counts.Added, MessagesDuplicate: counts.Duplicates,
	}
	info.Producers, info.Messages = s.Tracked()
	if s.Len() > 0 {
		first, _ := s.Get(s.FirstID())
		last, _ := s.Last()
		n := first.Len()
		fields := last.AppendTo(first.AppendTo(make([]string, 0, n+last.Len())))
		info.First, info.Last = StreamEntry{StreamID(first.ID), fields[:n:n]}, StreamEntry{StreamID(last.ID), fields[n:]}
	}
	return info
}
