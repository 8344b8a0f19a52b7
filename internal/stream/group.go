package stream

import (
	"errors"
	"iter"
	"math"
	"strings"
	"unsafe"

	"github.com/ember/ember/internal/heap"
	"github.com/ember/ember/internal/ordered"
)

// Unknown stands for a count or a time that is not known.
const Unknown = -1

// A Position is how far a group has read.
type Position struct {
	LastID ID
	Read   int64 // how many entries the stream had ever had up to LastID, or Unknown
}

// A Consumer is a member of a group. Times are Unix milliseconds.
type Consumer struct {
	Name    string
	Seen    int64 // its last attempt to read or claim
	Active  int64 // its last success, or Unknown
	Pending int   // kept by the group
}

// A Pending is an entry that was delivered to a group and not acknowledged. It may outlive the entry.
type Pending struct {
	ID         ID
	Consumer   string
	Released   bool  // given back by XNACK: it has no consumer, and a Time of 0
	Time       int64 // of the last delivery, in Unix milliseconds
	Deliveries int64

	turn uint64 // orders equal times; 0 until the group has held it
}

// A Group is a consumer group. Its methods only read, and it is stale after a write to its stream.
type Group struct {
	owner     ordered.Owner // whose Bytes are all of the group's
	name      string
	position  Position
	turns     uint64
	released  int
	pending   ordered.Map[ID, delivery]
	byAge     ordered.Map[ID, ID] // under their delivery's age
	consumers ordered.Map[name, member]
}

// A member is a Consumer as its group keeps it.
type member struct {
	seen, active int64
	pending      ordered.Map[ID, struct{}]
}

func (m *member) named(n name) Consumer {
	return Consumer{string(n), m.seen, m.active, m.pending.Len()}
}

// A delivery is a Pending as its group keeps it.
type delivery struct {
	consumer name
	time     int64
	count    int64
	turn     uint64
}

// released is the time of a delivery that has no consumer, so that those are the oldest.
const released = math.MinInt64

// age returns a key that orders deliveries by time, then by turn.
func (d *delivery) age() ID { return ID{uint64(d.time) ^ 1<<63, d.turn} }

func (d *delivery) of(id ID) Pending {
	if d.time == released {
		return Pending{ID: id, Released: true, Deliveries: d.count, turn: d.turn}
	}
	return Pending{id, string(d.consumer), false, d.time, d.count, d.turn}
}

// Name returns the group's name.
func (g *Group) Name() string { return g.name }

// Position returns how far the group has read.
func (g *Group) Position() Position { return g.position }

// ConsumerCount returns the number of consumers.
func (g *Group) ConsumerCount() int { return g.consumers.Len() }

// Consumer returns the consumer with a name. Its Name is the argument, not a copy.
func (g *Group) Consumer(consumer string) (Consumer, bool) {
	if m := g.consumers.Get(name(consumer)); m != nil {
		return m.named(name(consumer)), true
	}
	return Consumer{}, false
}

// Consumers yields the consumers in order of name.
func (g *Group) Consumers() iter.Seq[Consumer] {
	return func(yield func(Consumer) bool) {
		g.consumers.Ascend("")(func(n name, m *member) bool { return yield(m.named(n)) })
	}
}

// PendingCount returns the number of pending entries, and how many of them are released.
func (g *Group) PendingCount() (all, released int) { return g.pending.Len(), g.released }

// Pending returns the pending entry with an ID.
func (g *Group) Pending(id ID) (Pending, bool) {
	if d := g.pending.Get(id); d != nil {
		return d.of(id), true
	}
	return Pending{}, false
}

// PendingSpan returns the least and the greatest pending ID, or zeros.
func (g *Group) PendingSpan() (lo, hi ID) {
	lo, _ = g.pending.Min()
	hi, _ = g.pending.Max()
	return lo, hi
}

// PendingFrom yields the pending entries in order of ID, starting at from.
func (g *Group) PendingFrom(from ID) iter.Seq[Pending] {
	return func(yield func(Pending) bool) {
		g.pending.Ascend(from)(func(id ID, d *delivery) bool { return yield(d.of(id)) })
	}
}

// PendingOf is PendingFrom for the entries of one consumer.
func (g *Group) PendingOf(consumer string, from ID) iter.Seq[Pending] {
	return func(yield func(Pending) bool) {
		if m := g.consumers.Get(name(consumer)); m != nil {
			m.pending.Ascend(from)(func(id ID, _ *struct{}) bool { return yield(g.pending.Get(id).of(id)) })
		}
	}
}

// PendingByAge yields the released entries in order of release, then the others in order of delivery.
func (g *Group) PendingByAge() iter.Seq[Pending] {
	return func(yield func(Pending) bool) {
		g.byAge.Ascend(ID{})(func(_ ID, id *ID) bool { return yield(g.pending.Get(*id).of(*id)) })
	}
}

// Group returns the group with a name, or nil.
func (s *Stream) Group(group string) *Group {
	if s != nil {
		if g := s.groups.Get(name(group)); g != nil {
			return *g
		}
	}
	return nil
}

// GroupCount returns the number of groups.
func (s *Stream) GroupCount() int { return s.groups.Len() }

// Groups yields the groups in order of name.
func (s *Stream) Groups() iter.Seq[*Group] {
	return func(yield func(*Group) bool) {
		s.groups.Ascend("")(func(_ name, g **Group) bool { return yield(*g) })
	}
}

// CreateGroup adds a group, whose name must be new.
func (s *Stream) CreateGroup(group string, at Position) {
	g := &Group{name: strings.Clone(group), position: at}
	g.owner = ordered.Owner{Gen: s.owner.Gen, Bytes: g.ownBytes()}
	s.groups.Set(&s.owner, name(g.name), g)
	s.owner.Bytes += g.owner.Bytes
}

func (g *Group) ownBytes() int64 { return heap.Size(int(unsafe.Sizeof(*g))) + heap.Size(len(g.name)) }

// DestroyGroup removes a group, and reports whether it was there.
func (s *Stream) DestroyGroup(group string) bool {
	g, found := s.groups.Delete(&s.owner, name(group))
	if found {
		s.owner.Bytes -= g.owner.Bytes
	}
	return found
}

// open returns a group, which must exist, as one that no clone shares. Its size is left out of the stream's until close.
func (s *Stream) open(group string) *Group {
	g := s.Group(group)
	if g.owner.Gen != s.owner.Gen {
		g = new(*g)
		g.owner.Gen = s.owner.Gen
		s.groups.Set(&s.owner, name(g.name), g)
	}
	s.owner.Bytes -= g.owner.Bytes
	return g
}

func (s *Stream) close(g *Group) { s.owner.Bytes += g.owner.Bytes }

// SetPosition moves a group, and returns where it was.
func (s *Stream) SetPosition(group string, at Position) (old Position) {
	g := s.open(group)
	defer s.close(g)
	old, g.position = g.position, at
	return old
}

// SetConsumer adds a consumer or sets its times, and returns what it was. That has a Name even if it did not exist.
func (s *Stream) SetConsumer(group string, c Consumer) (old Consumer, existed bool) {
	g := s.open(group)
	defer s.close(g)
	n, m, existed := g.consumers.Put(&g.owner, name(c.Name))
	if !existed {
		*n = keep(&g.owner, c.Name)
	}
	old = m.named(*n)
	m.seen, m.active = c.Seen, c.Active
	return old, existed
}

// DeleteConsumer removes a consumer and its pending entries, and returns how many those were.
func (s *Stream) DeleteConsumer(group, consumer string) (pending int, existed bool) {
	g := s.open(group)
	defer s.close(g)
	m, existed := g.consumers.Delete(&g.owner, name(consumer))
	if existed {
		for id := range m.pending.Ascend(ID{}) {
			d, _ := g.pending.Delete(&g.owner, id)
			g.byAge.Delete(&g.owner, d.age())
		}
		g.owner.Bytes -= m.pending.Bytes() + name(consumer).size()
	}
	return m.pending.Len(), existed
}

// SetPending adds or replaces a pending entry, whose consumer must exist, and returns
// what it was. It comes last among those of its time, unless it is such a returned value.
func (s *Stream) SetPending(group string, p Pending) (old Pending, existed bool) {
	g := s.open(group)
	defer s.close(g)
	_, d, existed := g.pending.Put(&g.owner, p.ID)
	if existed {
		old = d.of(p.ID)
		g.unindex(p.ID, d)
	}
	if d.count, d.turn = p.Deliveries, p.turn; d.turn == 0 {
		g.turns++
		d.turn = g.turns
	}
	if p.Released {
		d.consumer, d.time = "", released
		g.released++
	} else {
		n, m, _ := g.consumers.Put(&g.owner, name(p.Consumer))
		d.consumer, d.time = *n, max(p.Time, released+1)
		m.pending.Put(&g.owner, p.ID)
	}
	g.byAge.Set(&g.owner, d.age(), p.ID)
	return old, existed
}

// DeletePending removes a pending entry, and returns it.
func (s *Stream) DeletePending(group string, id ID) (old Pending, existed bool) {
	g := s.open(group)
	defer s.close(g)
	d, existed := g.pending.Delete(&g.owner, id)
	if !existed {
		return old, false
	}
	g.unindex(id, &d)
	return d.of(id), true
}

func (g *Group) unindex(id ID, d *delivery) {
	if g.byAge.Delete(&g.owner, d.age()); d.time == released {
		g.released--
		return
	}
	_, m, _ := g.consumers.Put(&g.owner, d.consumer)
	m.pending.Delete(&g.owner, id)
}

func (g *Group) check() error {
	for id, d := range g.pending.Ascend(ID{}) {
		aged, m := g.byAge.Get(d.age()), g.consumers.Get(d.consumer)
		if aged == nil || *aged != id || d.time != released && (m == nil || m.pending.Get(id) == nil) {
			return errors.New("stream: pending entry " + id.String() + " is not indexed")
		}
	}
	owned, size := 0, g.ownBytes()+g.pending.Bytes()+g.byAge.Bytes()+g.consumers.Bytes()
	for n, m := range g.consumers.Ascend("") {
		owned, size = owned+m.pending.Len(), size+m.pending.Bytes()+n.size()
	}
	switch {
	case owned+g.released != g.pending.Len() || g.byAge.Len() != g.pending.Len():
		return errors.New("stream: an index of pending entries has strays")
	case size != g.owner.Bytes:
		return errors.New("stream: a group's size is miscounted")
	}
	return errors.Join(g.pending.Check(), g.byAge.Check(), g.consumers.Check())
}
