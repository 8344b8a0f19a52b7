package keyspace

import (
	"iter"
	"math/rand/v2"
	"slices"
)

// All yields every entry of a database.
func (s *Shard) All(db int) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		t := s.tables[db].Load()
		if t == nil {
			return
		}
		for _, seg := range t.segments() {
			for groups := range slices.Chunk(seg.groups, prefetchGroups) {
				touch(groups)
				for g := range groups {
					for full := groups[g].control & highBits; full != 0; full &= full - 1 {
						if !yield(groups[g].entry(firstSlot(full))) {
							return
						}
					}
				}
			}
		}
	}
}

const prefetchGroups = 16

// touch loads the entries of a few groups. In a loop that does nothing else
// their cache misses overlap, rather than each waiting for the last.
func touch(groups []group) {
	var spare Entry // stands in for an empty slot, so that there is no branch to mispredict
	for g := range groups {
		for _, p := range &groups[g].slots {
			e := (*Entry)(p)
			if e == nil {
				e = &spare
			}
			e.load()
		}
	}
}

// A Cursor is a place in hash order: a shard and a position in it. Scans run from 0 to End.
type Cursor uint64

// End follows the last position of the last shard.
const End Cursor = Shards * positions

// Shard returns the shard that c is in.
func (c Cursor) Shard() int { return int(c >> positionBits) }

// NextShard returns the start of the shard after c's.
func (c Cursor) NextShard() Cursor { return c&^(positions-1) + positions }

// Scan visits entries from a cursor in this shard on, and returns where to go
// on: at the next entry once it has seen limit of them, else at the next shard.
// It may pass the limit by the few entries that share a group.
func (s *Shard) Scan(db int, from Cursor, limit int, visit func(*Entry)) Cursor {
	base := from &^ (positions - 1)
	t := s.tables[db].Load()
	if t == nil || t.count == 0 {
		return from.NextShard()
	}
	var touchedIn *segment
	touched := 0
	for position := uint32(from - base); position < positions; {
		seg := t.segment(position)
		home := seg.home(position)
		groups := uint64(len(seg.groups))
		end := position&^(seg.span()-1) + uint32((uint64(home+1)<<seg.bits+groups-1)/groups)

		full := limit <= 0
		if home >= touched || seg != touchedIn {
			touched, touchedIn = min(home+min(max(limit, 0)/groupSlots+1, prefetchGroups), len(seg.groups)), seg
			touch(seg.groups[home:touched])
		}
		for g, left := home, groups; left > 0; g, left = seg.next(g), left-1 {
			group := &seg.groups[g]
			for slots := group.control & highBits; slots != 0; slots &= slots - 1 {
				e := group.entry(firstSlot(slots))
				if at := positionOf(s.seed.Hash(e.Key())); at < position || at >= end {
					continue
				}
				if full {
					return base + Cursor(position)
				}
				visit(e)
				limit--
			}
			if group.control < overflowOne {
				break
			}
		}
		position = end
	}
	return from.NextShard()
}

// Random returns an entry of a database that is not empty. Each is about equally likely.
func (s *Shard) Random(db int, rng *rand.Rand) *Entry {
	t := s.tables[db].Load()
	// A sparse table takes many tries, and rng is shared between cores.
	for own := rand.NewPCG(rng.Uint64(), 0); ; {
		x := own.Uint64()
		seg := t.segment(positionOf(x))
		slot := int(uint64(uint32(x)) * uint64(len(seg.groups)*groupSlots) >> 32)
		if e := seg.groups[slot/groupSlots].entry(slot % groupSlots); e != nil {
			return e
		}
	}
}

// NextDue returns a time before which nothing in the shard is due, and the
// number of directory slots that Due would have to look at.
func (s *Shard) NextDue() (due int64, slots int) {
	due = Never
	for db := range s.tables {
		if t := s.tables[db].Load(); t != nil && t.due != Never {
			due, slots = min(due, t.due), slots+len(t.dir)
		}
	}
	return due, slots
}

// Due appends the entries of one segment that are due by now, or none if the
// database has none. It forgets their deadlines: the caller deletes each entry,
// or edits it and calls Put.
func (s *Shard) Due(db int, now int64, due []*Entry) []*Entry {
	t := s.tables[db].Load()
	if t == nil || t.due > now {
		return due
	}
	t = s.own(db)
	before, earliest := len(due), int64(Never)
	for position, seg := range t.segments() {
		if seg.due <= now {
			seg = s.ownSegment(t, position)
			if due = seg.takeDue(now, due); len(due) > before {
				return due
			}
		}
		earliest = min(earliest, seg.due)
	}
	t.due = earliest
	return due
}

// takeDue appends the entries due by now, and raises the bounds to those of the rest.
func (s *segment) takeDue(now int64, due []*Entry) []*Entry {
	s.due = Never
	for g := range s.dues {
		if s.dues[g] <= now {
			s.dues[g] = Never
			group := &s.groups[g]
			for slots := group.control & highBits; slots != 0; slots &= slots - 1 {
				if e := group.entry(firstSlot(slots)); e.Due() <= now {
					due = append(due, e)
				} else {
					s.dues[g] = min(s.dues[g], e.Due())
				}
			}
		}
		s.due = min(s.due, s.dues[g])
	}
	return due
}
