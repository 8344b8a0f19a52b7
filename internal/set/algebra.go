package set

import (
	"cmp"
	"slices"

	"github.com/ember/ember/internal/hashtable"
	"github.com/ember/ember/internal/number"
)

// Inter, Union and Diff return a new set, or nil if it would be empty, in the form
// that Redis gives the destination of the storing command. They may overwrite sets.
//
// Each has three ways: on numbers when all are intsets, through the table's bulk
// operations when a set is too large for a small form, and else member by member.

// bulkRatio is how many times smaller than a table a set must be for it to be
// cheaper to go through that set's members than through the table's.
const bulkRatio = 8

// few is how many members of small sets are worked on without an allocation.
const few = 32

// Inter returns the members that all of sets have. There is at least one set.
func Inter(sets []*Set, c Config) *Set {
	first, rest := smallestFirst(sets)
	switch {
	case first.Len() == 0:
		return nil
	case allInts(sets):
		return ofInts(selectInts(make([]int64, 0, few), first, rest, true), c)
	case first.isLarge(c):
		result := first.filter(rest, true, c)
		if result.isLarge(c) {
			return result
		}
		return ofCommon(result.Members(), Listpack, c)
	}
	members := selectAll(first.appendViews(make([]string, 0, few)), rest, true)
	if first.ints != nil {
		return ofCommon(members, Intset, c)
	}
	return ofCommon(members, Listpack, c)
}

// InterMembers returns the members of Inter's result, in the order of the smallest set.
func InterMembers(sets []*Set, c Config) []string {
	first, rest := smallestFirst(sets)
	switch {
	case first.Len() == 0:
		return nil
	case allInts(sets):
		common := Set{ints: intsOf(selectInts(make([]int64, 0, few), first, rest, true))}
		return common.Views()
	case first.isLarge(c):
		return first.filter(rest, true, c).Members()
	}
	return selectAll(first.Members(), rest, true)
}

// InterLen returns the size of Inter's result, but stops at a positive limit.
func InterLen(sets []*Set, limit int) (n int) {
	first, rest := smallestFirst(sets)
	if limit <= 0 {
		limit = first.Len()
	}
	switch {
	case first.Len() == 0:
	case allInts(sets):
		n = len(selectInts(make([]int64, 0, few), first, rest, true))
	case first.table == nil:
		n = len(selectAll(first.appendViews(make([]string, 0, few)), rest, true))
	default:
		for members := range first.table.Batches {
			if n += len(selectAll(members, rest, true)); n >= limit {
				break
			}
		}
	}
	return min(n, limit)
}

// Union returns the members that any of sets has.
func Union(sets []*Set, c Config) *Set {
	sets = distinct(sets)
	if len(sets) == 0 {
		return nil
	}
	if allInts(sets) {
		values := make([]int64, 0, few)
		for _, s := range sets {
			values = s.ints.appendValues(values)
		}
		slices.Sort(values)
		return ofInts(slices.Compact(values), c)
	}
	if !largestFirst(sets, c) {
		return unionOfSmall(sets, c)
	}
	table, rest := sets[0].table, sets[1:]
	for len(rest) > 0 && rest[0].tableLen() > table.Len()/bulkRatio {
		table, rest = table.Union(rest[0].table), rest[1:]
	}
	if table == sets[0].table {
		return sets[0].filter(nil, true, c).addSets(rest, c)
	}
	return (&Set{table: table}).addSets(rest, c)
}

// UnionMembers returns the members of Union's result.
func UnionMembers(sets []*Set, c Config) []string {
	if sets = distinct(sets); len(sets) != 2 || !largestFirst(sets, c) {
		return Union(sets, c).Views()
	}
	// Two sets, as is usual, need no third table.
	extra := sets[0].selectMembers(sets[1].Members(), false)
	return append(sets[0].appendViews(make([]string, 0, sets[0].Len()+len(extra))), extra...)
}

// largestFirst reports whether any of sets is large, and if so puts the tables first, by size.
func largestFirst(sets []*Set, c Config) bool {
	if !slices.ContainsFunc(sets, func(s *Set) bool { return s.isLarge(c) }) {
		return false
	}
	slices.SortStableFunc(sets, func(a, b *Set) int { return cmp.Compare(b.tableLen(), a.tableLen()) })
	return true
}

// unionOfSmall builds the union of the first two sets at once, and adds any others to that.
func unionOfSmall(sets []*Set, c Config) *Set {
	members := sets[0].appendViews(make([]string, 0, few))
	if len(sets) == 1 {
		return ofDistinct(members, Intset, c)
	}
	n := len(members)
	members = sets[1].appendViews(members)
	n += len(sets[0].selectMembers(members[n:], false))
	return ofDistinct(members[:n], Intset, c).addSets(sets[2:], c)
}

// Diff returns the members of the first of sets that none of the others has.
func Diff(sets []*Set, c Config) *Set {
	first, rest := sets[0], sets[1:]
	if first.Len() == 0 || slices.Contains(rest, first) {
		return nil
	}
	subtracts := subtractionIsCheaper(sets)
	rest = distinct(rest)
	switch {
	case first.isLarge(c):
		result := first.filter(poolSmall(rest, first.Len()/bulkRatio, c), false, c)
		if result.isLarge(c) || subtracts {
			return result.orNil()
		}
		return ofDistinct(result.Views(), Intset, c)
	case subtracts:
		result := ofDistinct(first.Views(), Intset, c)
		for _, s := range rest {
			for member := range s.All() {
				result.Remove(member)
			}
		}
		return result.orNil()
	case first.ints != nil && allInts(rest):
		return ofInts(selectInts(make([]int64, 0, few), first, rest, false), c)
	}
	return ofDistinct(selectAll(first.appendViews(make([]string, 0, few)), rest, false), Intset, c)
}

// subtractionIsCheaper reports whether to copy the first set and remove the
// others' members, rather than look its members up in the others. The estimate
// is Redis's, since a copy keeps the form that all of the first set needs.
func subtractionIsCheaper(sets []*Set) bool {
	var lookups, removals int64
	for _, s := range sets {
		if s != nil {
			lookups += int64(sets[0].Len())
			removals += int64(s.Len())
		}
	}
	return lookups/2 > removals
}

// poolSmall replaces the sets that are not tables of over n members with one
// table, so that each member of a large set is looked up in them only once.
func poolSmall(sets []*Set, n int, c Config) []*Set {
	pool := Empty(Hashtable, 0, 0, c.Salt)
	var pooled []*Set
	for _, s := range sets {
		if s.tableLen() > n {
			pooled = append(pooled, s)
		} else {
			pool.addSets([]*Set{s}, c)
		}
	}
	if pool.Len() > 0 {
		pooled = append(pooled, pool)
	}
	return pooled
}

func smallestFirst(sets []*Set) (first *Set, rest []*Set) {
	slices.SortStableFunc(sets, func(a, b *Set) int { return cmp.Compare(a.Len(), b.Len()) })
	return sets[0], distinct(sets[1:])
}

// distinct removes empty and repeated sets, in place, so that naming a large key many times costs nothing.
func distinct(sets []*Set) []*Set {
	const searched = 8 // so many sets are searched faster than a map is made
	var later map[*Set]bool
	kept := sets[:0]
	for _, s := range sets {
		if s.Len() == 0 || slices.Contains(kept[:min(len(kept), searched)], s) || later[s] {
			continue
		}
		if kept = append(kept, s); len(kept) > searched {
			if later == nil {
				later = make(map[*Set]bool)
			}
			later[s] = true
		}
	}
	return kept
}

func allInts(sets []*Set) bool {
	return !slices.ContainsFunc(sets, func(s *Set) bool { return s.ints == nil })
}

func (s *Set) tableLen() int {
	if s.table == nil {
		return 0
	}
	return s.table.Len()
}

func (s *Set) isLarge(c Config) bool { return s.tableLen() > c.maxSmall() }

func (s *Set) orNil() *Set {
	if s.Len() == 0 {
		return nil
	}
	return s
}

// selectMembers keeps, in place, the members that s has, or those that it has not.
func (s *Set) selectMembers(members []string, present bool) []string {
	if s.table != nil {
		return s.table.Select(members, present)
	}
	return slices.DeleteFunc(members, func(member string) bool { return s.Has(member) != present })
}

// selectAll keeps, in place, the members that are in all of sets, or in none.
func selectAll(members []string, sets []*Set, present bool) []string {
	for _, s := range sets {
		members = s.selectMembers(members, present)
	}
	return members
}

// filter returns the members of s, a table, that are in all of sets, or in none.
func (s *Set) filter(sets []*Set, present bool, c Config) *Set {
	if len(sets) == 0 {
		return &Set{table: s.table.Subtract(hashtable.New(c.Salt, 0, 0))}
	}
	table := s.table
	for _, other := range sets {
		asTable := *other
		if other.table == nil {
			asTable.toTable(c)
		}
		if present {
			table = table.Intersect(asTable.table)
		} else {
			table = table.Subtract(asTable.table)
		}
	}
	return &Set{table: table}
}

// selectInts fills values, which is empty, with the integers of first that are in all of sets, or in none.
func selectInts(values []int64, first *Set, sets []*Set, present bool) []int64 {
	values = first.ints.appendValues(values)
	for _, s := range sets {
		kept, i, n := values[:0], 0, s.ints.len()
		for _, v := range values {
			for i < n && s.ints.at(i) < v {
				i++
			}
			if (i < n && s.ints.at(i) == v) == present {
				kept = append(kept, v)
			}
		}
		values = kept
	}
	return values
}

// ofDistinct returns what comes of adding distinct members, one by one, to an empty set of a small form.
func ofDistinct(members []string, e Encoding, c Config) *Set {
	if len(members) == 0 {
		return nil
	}
	s := new(Set)
	if e == Intset && isInt(members[0]) {
		s.ints = makeInts(2, 0)
	} else if c.packs(members) {
		s.list.Append(members...)
		return s
	}
	for _, member := range members {
		s.Add(member, c)
	}
	return s
}

func (s *Set) addSets(sets []*Set, c Config) *Set {
	for _, other := range sets {
		for member := range other.All() {
			s.Add(member, c)
		}
	}
	return s.orNil()
}

// ofInts returns the set of values, which are distinct and in order.
func ofInts(values []int64, c Config) *Set {
	s := &Set{ints: intsOf(values)}
	if len(values) > c.MaxInts {
		s.toTable(c)
	}
	return s.orNil()
}

// ofCommon returns an intersection as an intset if it can be one, and else as
// what comes of adding its members to an empty set of a form.
func ofCommon(members []string, e Encoding, c Config) *Set {
	values := make([]int64, 0, few)
	for _, member := range members {
		v, ok := number.ParseInt(member)
		if !ok || len(members) > c.MaxInts {
			return ofDistinct(members, e, c)
		}
		values = append(values, v)
	}
	slices.Sort(values)
	return ofInts(values, c)
}
