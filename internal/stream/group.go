package stream

import (
	"errors"
	"iter"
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
	name      string
	position  Position
	consumers *ordered.Tree[Consumer]
	pending   *ordered.Tree[Pending]
	byOwner   *ordered.Tree[owned]
	byAge     *ordered.Tree[aged]
	turns     uint64
	names     int64 // heap bytes of its own name and its consumers'
	gen       uint64
}

type namedGroup struct {
	name  string
	group *Group
}

type owned struct {
	consumer string
	id       ID
}

type aged struct {
	time int64 // Unknown if released, so that those come first
	turn uint64
	id   ID
}

func (p Pending) aged() aged {
	if p.Released {
		return aged{Unknown, p.turn, p.ID}
	}
	return aged{p.Time, p.turn, p.ID}
}

func newGroup(name string, gen uint64) *Group {
	return &Group{
		name: strings.Clone(name), names: heap.Size(len(name)), gen: gen,
		consumers: ordered.New(func(a, b Consumer) bool { return a.Name < b.Name }),
		pending:   ordered.New(func(a, b Pending) bool { return a.ID.Less(b.ID) }),
		byOwner: ordered.New(func(a, b owned) bool {
			if a.consumer == b.consumer {
				return a.id.Less(b.id)
			}
			return a.consumer < b.consumer
		}),
		byAge: ordered.New(func(a, b aged) bool { return a.time < b.time || a.time == b.time && a.turn < b.turn }),
	}
}

func (g *Group) size() int64 {
	return heap.Size(int(unsafe.Sizeof(*g))) + g.names + g.consumers.Size() + g.pending.Size() + g.byOwner.Size() + g.byAge.Size()
}

// Name returns the group's name.
func (g *Group) Name() string { return g.name }

// Position returns how far the group has read.
func (g *Group) Position() Position { return g.position }

// ConsumerCount returns the number of consumers.
func (g *Group) ConsumerCount() int { return g.consumers.Len() }

// Consumer returns the consumer with a name.
func (g *Group) Consumer(name string) (Consumer, bool) { return g.consumers.Get(Consumer{Name: name}) }

// Consumers yields the consumers in order of name.
func (g *Group) Consumers() iter.Seq[Consumer] { return g.consumers.All() }

// PendingCount returns the number of pending entries, and how many of them are released.
func (g *Group) PendingCount() (all, released int) {
	return g.pending.Len(), g.pending.Len() - g.byOwner.Len()
}

// Pending returns the pending entry with an ID.
func (g *Group) Pending(id ID) (Pending, bool) { return g.pending.Get(Pending{ID: id}) }

// PendingSpan returns the least and the greatest pending ID, or zeros.
func (g *Group) PendingSpan() (lo, hi ID) {
	first, _ := g.pending.Min()
	last, _ := g.pending.Max()
	return first.ID, last.ID
}

// PendingFrom yields the pending entries in order of ID, starting at from.
func (g *Group) PendingFrom(from ID) iter.Seq[Pending] { return g.pending.Ascend(Pending{ID: from}) }

// PendingOf is PendingFrom for the entries of one consumer.
func (g *Group) PendingOf(consumer string, from ID) iter.Seq[Pending] {
	return func(yield func(Pending) bool) {
		for o := range g.byOwner.Ascend(owned{consumer, from}) {
			if p, _ := g.Pending(o.id); o.consumer != consumer || !yield(p) {
				return
			}
		}
	}
}

// PendingByAge yields the released entries in order of release, then the others in order of delivery.
func (g *Group) PendingByAge() iter.Seq[Pending] {
	return func(yield func(Pending) bool) {
		for a := range g.byAge.All() {
			if p, _ := g.Pending(a.id); !yield(p) {
				return
			}
		}
	}
}

// Group returns the group with a name, or nil.
func (s *Stream) Group(name string) *Group {
	if s == nil {
		return nil
	}
	found, _ := s.groups.Get(namedGroup{name: name})
	return found.group
}

// GroupCount returns the number of groups.
func (s *Stream) GroupCount() int { return s.groups.Len() }

// Groups yields the groups in order of name.
func (s *Stream) Groups() iter.Seq[*Group] {
	return func(yield func(*Group) bool) {
		for g := range s.groups.All() {
			if !yield(g.group) {
				return
			}
		}
	}
}

// CreateGroup adds a group, whose name must be new.
func (s *Stream) CreateGroup(name string, at Position) {
	if s.groups == nil {
		s.groups = ordered.New(func(a, b namedGroup) bool { return a.name < b.name })
	}
	g := newGroup(name, s.gen)
	g.position = at
	s.groups.Set(namedGroup{g.name, g})
	s.size += g.size()
}

// DestroyGroup removes a group. It must exist, as for all the methods below.
func (s *Stream) DestroyGroup(name string) {
	old, _ := s.groups.Delete(namedGroup{name: name})
	s.size -= old.group.size()
}

// edit runs change on a group that no clone shares.
func (s *Stream) edit(name string, change func(*Group)) {
	g := s.Group(name)
	if g.gen != s.gen {
		own := *g
		own.gen = s.gen
		own.consumers, own.pending = g.consumers.Clone(), g.pending.Clone()
		own.byOwner, own.byAge = g.byOwner.Clone(), g.byAge.Clone()
		g = &own
		s.groups.Set(namedGroup{g.name, g})
	}
	s.size -= g.size()
	change(g)
	s.size += g.size()
}

// SetPosition moves a group, and returns where it was.
func (s *Stream) SetPosition(group string, at Position) (old Position) {
	s.edit(group, func(g *Group) { old, g.position = g.position, at })
	return old
}

// SetConsumer adds a consumer or sets its times, and returns what it was.
func (s *Stream) SetConsumer(group string, c Consumer) (old Consumer, existed bool) {
	s.edit(group, func(g *Group) {
		if old, existed = g.Consumer(c.Name); existed {
			c.Name, c.Pending = old.Name, old.Pending
		} else {
			c.Name, c.Pending = strings.Clone(c.Name), 0
			g.names += heap.Size(len(c.Name))
		}
		g.consumers.Set(c)
	})
	return old, existed
}

// DeleteConsumer removes a consumer, which must exist, and its pending entries.
func (s *Stream) DeleteConsumer(group, name string) {
	s.edit(group, func(g *Group) {
		c, _ := g.Consumer(name)
		for range c.Pending {
			o, _ := g.byOwner.Ceil(owned{consumer: name})
			p, _ := g.pending.Delete(Pending{ID: o.id})
			g.unindex(p)
		}
		g.consumers.Delete(c)
		g.names -= heap.Size(len(name))
	})
}

// SetPending adds or replaces a pending entry, whose consumer must exist, and returns
// what it was. It comes last among those of its time, unless it is such a returned value.
func (s *Stream) SetPending(group string, p Pending) (old Pending, existed bool) {
	s.edit(group, func(g *Group) {
		if p.turn == 0 {
			g.turns++
			p.turn = g.turns
		}
		if !p.Released {
			p.Consumer = g.count(p.Consumer, +1)
		}
		if old, existed = g.pending.Set(p); existed {
			g.unindex(old)
		}
		if g.byAge.Set(p.aged()); !p.Released {
			g.byOwner.Set(owned{p.Consumer, p.ID})
		}
	})
	return old, existed
}

// DeletePending removes a pending entry, and returns it.
func (s *Stream) DeletePending(group string, id ID) (old Pending, existed bool) {
	s.edit(group, func(g *Group) {
		if old, existed = g.pending.Delete(Pending{ID: id}); existed {
			g.unindex(old)
		}
	})
	return old, existed
}

func (g *Group) unindex(p Pending) {
	if g.byAge.Delete(p.aged()); !p.Released {
		g.byOwner.Delete(owned{p.Consumer, p.ID})
		g.count(p.Consumer, -1)
	}
}

// count changes a consumer's number of pending entries, and returns the group's own copy of its name.
func (g *Group) count(name string, delta int) string {
	c, _ := g.Consumer(name)
	c.Pending += delta
	g.consumers.Set(c)
	return c.Name
}

func (g *Group) check() error {
	counts, total := map[string]int{}, 0
	for p := range g.pending.All() {
		a, _ := g.byAge.Get(p.aged())
		_, isOwned := g.byOwner.Get(owned{p.Consumer, p.ID})
		if a != p.aged() || isOwned == p.Released {
			return errors.New("stream: pending entry " + p.ID.String() + " is not indexed")
		}
		if isOwned {
			counts[p.Consumer]++
		}
	}
	for c := range g.Consumers() {
		if total += c.Pending; c.Pending != counts[c.Name] {
			return errors.New("stream: a consumer's pending entries are miscounted")
		}
	}
	if total != g.byOwner.Len() || g.byAge.Len() != g.pending.Len() {
		return errors.New("stream: an index of pending entries has strays")
	}
	return nil
}
