package ember

import (
	"math"
	"time"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/stream"
)

var (
	errRetryCount = invalid("RetryCount is negative", "ERR Invalid RETRYCOUNT value, must be >= 0")
	errNackMode   = invalid("no such NackMode", "ERR mode must be SILENT, FAIL, or FATAL")
	errClaimCount = invalid("the count is negative", "ERR COUNT must be > 0")
)

// idleFor reports whether p was delivered at least so long before now, or was released.
func idleFor(p stream.Pending, least time.Duration, now int64) bool {
	return p.Released || least <= 0 || idleSince(p.Time, now) >= least
}

func idleSince(then, now int64) time.Duration {
	if then >= now {
		return 0
	}
	return time.Duration(min(uint64(now-then), uint64(math.MaxInt64/time.Millisecond))) * time.Millisecond
}

// oneMore counts a delivery. The greatest count marks an entry as fatal, and stays.
func oneMore(deliveries int64) int64 { return min(deliveries, math.MaxInt64-1) + 1 }

// XClaimOptions are the options of [Commands.XClaim].
type XClaimOptions struct {
	// MinIdle passes over entries that were delivered less long ago, so that of two claimants only one wins.
	MinIdle time.Duration
	// Idle backdates the delivery by so much. Time, unless it is zero, sets it instead. One in the future counts as now.
	Idle time.Duration
	Time time.Time
	// RetryCount, if not nil, replaces the number of deliveries.
	RetryCount *int64
	// Force claims an entry even if it is not pending.
	Force bool
	// JustID leaves out the entries' fields, and does not count a delivery.
	JustID bool
	// LastID moves the group on to that ID, if it is behind it.
	LastID StreamID
}

// XClaim makes pending entries of a group a consumer's, and returns those that it
// claimed. One that is no longer in the stream is taken off the pending list instead.
func (c Commands) XClaim(key, group, consumer string, o XClaimOptions, ids ...StreamID) (claimed []StreamEntry, err error) {
	if o.RetryCount != nil && *o.RetryCount < 0 {
		return nil, errRetryCount
	}
	if err := checkNames(group, consumer); err != nil {
		return nil, err
	}
	err = c.write(key, func(e *engine.Edit) error {
		s, err := openGroup(e, key, group)
		if err != nil {
			return err
		}
		cl := newClaimant(e, s, group, consumer, o, len(ids))
		if at := s.Value().Group(group).Position(); at.LastID.Less(stream.ID(o.LastID)) {
			s.SetPosition(group, stream.Position{LastID: stream.ID(o.LastID), Read: at.Read})
			cl.changed = true
		}
		for _, id := range ids {
			cl.claim(s, stream.ID(id))
		}
		claimed = cl.finish(s)
		return nil
	})
	return claimed, err
}

// XAutoClaimOptions are the options of [Commands.XAutoClaim].
type XAutoClaimOptions struct {
	// MinIdle passes over entries that were delivered less long ago.
	MinIdle time.Duration
	// Start is the least ID to look at: at first the zero ID, then the last call's Next.
	Start StreamID
	// Count is the most entries to claim or drop, or 0 for 100. Up to ten times as many are looked at.
	Count int
	// JustID leaves out the entries' fields, and does not count a delivery.
	JustID bool
}

// An XAutoClaimResult is one step of a walk over a group's pending entries.
type XAutoClaimResult struct {
	// Next is the Start of the next step, or the zero ID after the last.
	Next    StreamID
	Claimed []StreamEntry
	// Deleted are the IDs that were taken off the pending list because their entries are gone.
	Deleted []StreamID
}

// XAutoClaim is [Commands.XClaim] for whichever pending entries have been idle long enough, in order of ID.
func (c Commands) XAutoClaim(key, group, consumer string, o XAutoClaimOptions) (result XAutoClaimResult, err error) {
	if o.Count < 0 {
		return result, errClaimCount
	}
	if err := checkNames(group, consumer); err != nil {
		return result, err
	}
	if o.Count == 0 {
		o.Count = 100
	}
	err = c.write(key, func(e *engine.Edit) error {
		s, err := openGroup(e, key, group)
		if err != nil {
			return err
		}
		cl := newClaimant(e, s, group, consumer, XClaimOptions{MinIdle: o.MinIdle, JustID: o.JustID}, o.Count)
		id := nextPending(s.Value().Group(group), stream.ID(o.Start))
		for tried := 0; id != (stream.ID{}) && tried/10 < o.Count && len(cl.claimed.entries)+len(result.Deleted) < o.Count; tried++ {
			if gone := cl.claim(s, id); gone {
				result.Deleted = append(result.Deleted, StreamID(id))
			}
			var more bool
			if id, more = id.Next(); more {
				id = nextPending(s.Value().Group(group), id)
			}
		}
		result.Next, result.Claimed = StreamID(id), cl.finish(s)
		return nil
	})
	return result, err
}

// nextPending returns the least pending ID from id on, or the zero ID.
func nextPending(g *stream.Group, id stream.ID) stream.ID {
	for p := range g.PendingFrom(id) {
		return p.ID
	}
	return stream.ID{}
}

// A claimant is one call's claims for a consumer.
type claimant struct {
	XClaimOptions
	group, consumer string
	now, delivered  int64
	claimed         entryList
	changed         bool
}

func newClaimant(e *engine.Edit, s *engine.StreamHandle, group, consumer string, o XClaimOptions, most int) claimant {
	now := e.Now()
	delivered := now - o.Idle.Milliseconds()
	if !o.Time.IsZero() {
		delivered = At(o.Time).millis
	}
	if delivered < 0 || delivered > now {
		delivered = now
	}
	if _, exists := s.Value().Group(group).Consumer(consumer); !exists {
		meetConsumer(s, group, consumer, now, false)
	}
	return claimant{XClaimOptions: o, group: group, consumer: consumer, now: now, delivered: delivered, claimed: newEntryList(most, true)}
}

// claim claims one entry if it may, and reports whether it is gone from the stream.
func (cl *claimant) claim(s *engine.StreamHandle, id stream.ID) (gone bool) {
	entry, exists := s.Value().Get(id)
	if !exists {
		cl.changed = s.DeletePending(cl.group, id) || cl.changed
		return true
	}
	old, pending := s.Value().Group(cl.group).Pending(id)
	if pending && !idleFor(old, cl.MinIdle, cl.now) || !pending && !cl.Force {
		return false
	}
	deliveries := old.Deliveries
	if !pending {
		deliveries = 1
	}
	if cl.RetryCount != nil {
		deliveries = *cl.RetryCount
	} else if !cl.JustID {
		deliveries = oneMore(deliveries)
	}
	s.SetPending(cl.group, stream.Pending{ID: id, Consumer: cl.consumer, Time: cl.delivered, Deliveries: deliveries})
	if cl.changed = true; cl.JustID {
		cl.claimed.addID(id)
	} else {
		cl.claimed.add(entry)
	}
	return false
}

func (cl *claimant) finish(s *engine.StreamHandle) []StreamEntry {
	meetConsumer(s, cl.group, cl.consumer, cl.now, len(cl.claimed.entries) > 0)
	if cl.changed {
		s.Notify(event.XState)
	}
	return cl.claimed.entries
}

// A NackMode says how giving an entry back counts towards its deliveries.
type NackMode uint8

// The modes, by their names in Redis.
const (
	// NackFail lets the delivery count: the consumer tried, and failed.
	NackFail NackMode = iota
	// NackSilent takes the delivery back, as when the consumer is shutting down.
	NackSilent
	// NackFatal sets the count to math.MaxInt64, to mark an entry that nobody can handle.
	NackFatal
)

// XNackOptions are the options of [Commands.XNack].
type XNackOptions struct {
	Mode NackMode
	// RetryCount, if not nil, replaces the number of deliveries, whatever the Mode.
	RetryCount *int64
	// Force releases an entry of the stream even if it is not pending.
	Force bool
}

// XNack gives pending entries back to their group, and returns how many there
// were. They stay pending, with no consumer, and can be claimed at once.
func (c Commands) XNack(key, group string, o XNackOptions, ids ...StreamID) (released int, err error) {
	if o.Mode > NackFatal {
		return 0, errNackMode
	}
	if o.RetryCount != nil && *o.RetryCount < 0 {
		return 0, errRetryCount
	}
	err = c.write(key, func(e *engine.Edit) error {
		s, err := openGroup(e, key, group)
		if err != nil {
			return err
		}
		for _, id := range ids {
			id := stream.ID(id)
			if old, pending := s.Value().Group(group).Pending(id); pending || o.Force && s.Value().Has(id) {
				s.SetPending(group, stream.Pending{ID: id, Released: true, Deliveries: o.deliveries(old.Deliveries)})
				released++
			}
		}
		if released > 0 {
			s.Notify(event.XState)
		}
		return nil
	})
	return released, err
}

func (o XNackOptions) deliveries(old int64) int64 {
	switch {
	case o.RetryCount != nil:
		return *o.RetryCount
	case o.Mode == NackSilent:
		return max(old-1, 0)
	case o.Mode == NackFatal:
		return math.MaxInt64
	}
	return old
}
