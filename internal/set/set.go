// Package set is the value of a set key: distinct strings, in one of three forms.
//
//	intset     sorted integers of 2, 4 or 8 bytes, while every member is one
//	listpack   a packed list in the order of insertion, while members are few and short
//	hashtable  a hashtable.Table with empty values
//
// The forms, their names and the moments at which a set moves down this list are
// Redis's, because programs see them: in OBJECT ENCODING, and in the order of a
// small set's members. Removing members never moves a set back up.
//
// A nil *Set reads as empty. A Set allows many readers or one writer. Strings
// that it returns stay valid for ever, except those of [Set.All] and [Set.Views].
package set

import (
	"errors"
	"iter"
	"slices"
	"unsafe"

	"github.com/ember/ember/internal/hashtable"
	"github.com/ember/ember/internal/heap"
	"github.com/ember/ember/internal/number"
	"github.com/ember/ember/internal/packed"
)

// Config is what a set needs to know when it changes its form.
type Config struct {
	MaxInts    int    // set-max-intset-entries
	MaxEntries int    // set-max-listpack-entries
	MaxValue   int    // set-max-listpack-value
	Salt       uint64 // for a table, if one is made
}

// maxSmall returns the most members that a set can have without being a table.
func (c Config) maxSmall() int { return max(c.MaxInts, c.MaxEntries) }

// packs reports whether one listpack can hold members.
func (c Config) packs(members []string) bool {
	var bytes int64
	for _, member := range members {
		if bytes += int64(packed.Cost(len(member))); len(member) > c.MaxValue {
			return false
		}
	}
	return len(members) <= c.MaxEntries && bytes <= packed.MaxBytes
}

// An Encoding is one of a set's forms. Its number is stored in snapshots.
type Encoding uint8

// The forms of a set.
const (
	Intset Encoding = iota
	Listpack
	Hashtable
)

// String returns the name that OBJECT ENCODING gives the form.
func (e Encoding) String() string { return [...]string{"intset", "listpack", "hashtable"}[e] }

// Set is a set of strings. At most one field is in use; the zero Set is an empty listpack.
type Set struct {
	table *hashtable.Table
	ints  ints
	list  packed.List
}

// maxExpected is the most members for which room is set aside at once on a guess.
const maxExpected = 4096

// Empty returns an empty set in a given form, for n members with so many [Set.MemberBytes].
func Empty(e Encoding, n, memberBytes int, salt uint64) *Set {
	s := new(Set)
	s.Reset(e, n, memberBytes, salt)
	return s
}

// Reset makes s what Empty returns.
func (s *Set) Reset(e Encoding, n, memberBytes int, salt uint64) {
	*s = Set{}
	switch {
	case e == Hashtable:
		s.table = hashtable.New(salt, n, memberBytes)
	case e == Intset:
		if memberBytes != 4 && memberBytes != 8 {
			memberBytes = 2
		}
		s.ints = makeInts(memberBytes, min(n, maxExpected))
	case n > 0:
		s.list.Reserve(0, min(n, maxExpected)*packed.Cost(memberBytes))
	}
}

// MemberBytes estimates the bytes in which the set keeps the average member.
func (s *Set) MemberBytes() int {
	switch {
	case s.Len() == 0:
		return 0
	case s.ints != nil:
		return s.ints.width()
	case s.table == nil:
		return (s.list.Bytes() - 1) / s.Len()
	}
	var n, bytes int
	s.table.Scan(0, 64, func(member, _ string) { n, bytes = n+1, bytes+min(len(member), hashtable.MaxInline) })
	return (bytes + n/2) / n
}

// Encoding returns the set's form.
func (s *Set) Encoding() Encoding {
	switch {
	case s.table != nil:
		return Hashtable
	case s.ints != nil:
		return Intset
	}
	return Listpack
}

// Len returns the number of members.
func (s *Set) Len() int {
	switch {
	case s == nil:
		return 0
	case s.table != nil:
		return s.table.Len()
	case s.ints != nil:
		return s.ints.len()
	}
	return s.list.Len()
}

// Size returns the heap bytes that the set takes.
func (s *Set) Size() int64 {
	if s == nil {
		return 0
	}
	size := heap.Size(int(unsafe.Sizeof(*s)))
	if s.table != nil {
		return size + s.table.Size()
	}
	return size + int64(cap(s.ints)) + s.list.Size()
}

// Clone returns a set with the same members. s must not be written while the clone is in use.
func (s *Set) Clone() *Set {
	switch {
	case s.table != nil:
		return &Set{table: s.table.Clone()}
	case s.ints != nil:
		return &Set{ints: s.ints.clone()}
	}
	return &Set{list: s.list.Clone()}
}

// Has reports whether member is in the set.
func (s *Set) Has(member string) bool {
	switch {
	case s == nil:
		return false
	case s.table != nil:
		return s.table.Has(member)
	case s.ints != nil:
		v, ok := number.ParseInt(member)
		return ok && s.ints.has(v)
	}
	_, i := s.list.Find(member, 1)
	return i >= 0
}

// HasEach is Has for several members. In a table, their cache misses overlap.
func (s *Set) HasEach(members []string) []bool {
	found := make([]bool, len(members))
	if s != nil && s.table != nil && len(members) > 2 {
		s.table.GetEach(members, func(i int, _ string) { found[i] = true })
		return found
	}
	for i, member := range members {
		found[i] = s.Has(member)
	}
	return found
}

// Expect chooses a form for the members that are about to be added, as Redis
// does for SADD: by how many they are, and if the set is empty by the first.
func (s *Set) Expect(members []string, c Config) {
	n := len(members)
	switch {
	case n == 0 || s.table != nil:
	case s.Len() > 0:
		if s.ints != nil && n > c.MaxInts || s.ints == nil && n > c.MaxEntries {
			s.toTable(c)
		}
	case n <= c.MaxInts && isInt(members[0]):
		*s = Set{ints: makeInts(2, n)}
	case n > c.MaxEntries:
		// Members may repeat, so only the first few thousand are trusted.
		n = min(n, maxExpected)
		bytes := 0
		for _, member := range members[:n] {
			bytes += min(len(member), hashtable.MaxInline)
		}
		*s = Set{table: hashtable.New(c.Salt, n, bytes/n)}
	}
}

func isInt(member string) bool {
	_, ok := number.ParseInt(member)
	return ok
}

// Repacked returns a table's members as a new listpack, or nil if they do not fit one.
func (s *Set) Repacked(c Config) *Set {
	if s.table == nil || s.Len() > c.MaxEntries {
		return nil
	}
	if small := new(Set).addSets([]*Set{s}, c); small != nil && small.table == nil {
		return small
	}
	return nil
}

// Add inserts a copy of member and reports whether it is new.
func (s *Set) Add(member string, c Config) bool {
	switch {
	case s.table != nil:
		return s.table.Add(member, "")
	case s.ints != nil:
		if v, ok := number.ParseInt(member); ok {
			return s.addInt(v, c)
		}
		if s.Len() < c.MaxEntries && s.ints.longest() <= c.MaxValue && s.Len() < packed.MaxBytes/32 {
			s.toList()
		}
	case s.Has(member):
		return false
	}
	if s.ints == nil && s.list.Len() < c.MaxEntries && len(member) <= c.MaxValue &&
		packed.Cost(len(member)) <= packed.MaxBytes-s.list.Bytes() {
		s.list.Append(member)
		return true
	}
	s.toTable(c)
	return s.table.Add(member, "")
}

func (s *Set) addInt(v int64, c Config) bool {
	i, found := s.ints.search(v)
	if found {
		return false
	}
	if s.ints = s.ints.insert(i, v); s.ints.len() > c.MaxInts {
		s.toTable(c)
	}
	return true
}

func (s *Set) toList() {
	var list packed.List
	if s.Len() > 0 {
		list.Append(s.Members()...)
	}
	*s = Set{list: list}
}

func (s *Set) toTable(c Config) {
	length := s.list.Bytes() / max(s.Len(), 1)
	if s.ints != nil {
		length = s.ints.longest()
	}
	table := hashtable.New(c.Salt, s.Len()+s.Len()/4, length)
	for member := range s.All() {
		table.Add(member, "")
	}
	*s = Set{table: table}
}

// Remove deletes member and reports whether it was there.
func (s *Set) Remove(member string) bool {
	switch {
	case s.table != nil:
		return s.table.Delete(member)
	case s.ints != nil:
		v, ok := number.ParseInt(member)
		i, found := s.ints.search(v)
		if ok && found {
			s.ints = s.ints.delete(i)
		}
		return ok && found
	}
	p, i := s.list.Find(member, 1)
	if i >= 0 {
		s.list.Delete(p, 1)
	}
	return i >= 0
}

// All yields the members, as views that are valid until the next write.
func (s *Set) All() iter.Seq[string] {
	return func(yield func(string) bool) { s.each(yield) }
}

func (s *Set) each(yield func(string) bool) {
	switch {
	case s == nil:
	case s.table != nil:
		s.table.All()(func(member, _ string) bool { return yield(member) })
	case s.ints != nil:
		slices.Values(s.Views())(yield)
	default:
		s.list.All()(yield)
	}
}

// Members returns the members in the order of All.
func (s *Set) Members() []string {
	if s.Len() == 0 || s.Encoding() != Listpack {
		return s.Views()
	}
	return s.list.AppendCopies(make([]string, 0, s.Len()), 0, s.Len())
}

// Views is Members for a set that is not written while they are in use.
func (s *Set) Views() []string {
	if s.Len() == 0 {
		return nil
	}
	return s.appendViews(make([]string, 0, s.Len()))
}

func (s *Set) appendViews(members []string) []string {
	switch {
	case s == nil:
		return members
	case s.table != nil:
		return s.table.AppendKeys(members)
	case s.ints != nil:
		return s.ints.appendMembers(members)
	}
	return s.list.AppendViews(members)
}

// Scan returns about count members from a cursor on, and the next cursor or 0.
// A small set is a single page, whatever the cursor.
func (s *Set) Scan(cursor uint64, count int) (members []string, next uint64) {
	if s == nil || s.table == nil {
		return s.Members(), 0
	}
	expected := min(max(count, 0), s.Len())
	members = make([]string, 0, expected+expected/8+4)
	next = s.table.Scan(cursor, count, func(member, _ string) { members = append(members, member) })
	return members, next
}

// Check returns an error if an invariant of the set does not hold.
func (s *Set) Check() error {
	switch {
	case s == nil:
		return nil
	case s.table != nil && s.ints != nil, s.Encoding() != Listpack && s.list.Len() > 0:
		return errors.New("set: two forms at once")
	case s.table != nil:
		return s.table.Check()
	case s.ints != nil:
		return s.ints.check()
	}
	if err := s.list.Check(); err != nil {
		return err
	}
	if len(slices.Compact(slices.Sorted(s.All()))) != s.Len() {
		return errors.New("set: a member is there twice")
	}
	return nil
}

// Prefetch makes coming lookups of members faster.
func (s *Set) Prefetch(members []string) {
	if s.table != nil {
		s.table.Prefetch(members)
	}
}
