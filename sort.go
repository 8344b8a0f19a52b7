package ember

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/keyspace"
	"github.com/ember/ember/internal/number"
	"github.com/ember/ember/internal/quicklist"
	"github.com/ember/ember/internal/radix"
	"github.com/ember/ember/internal/set"
	"github.com/ember/ember/internal/zset"
)

// SortOptions says how [Commands.Sort] orders elements, and which of them it returns.
//
// A pattern looks a value up for an element, which takes the place of its first *:
// "weight:*" is the string at that key, and "user:*->age" a field of that hash.
// Since it may name any key, a call with a pattern holds up all writers while it
// runs, and is refused inside [Database.UpdateKeys].
type SortOptions struct {
	// By is a pattern for what to compare in place of the elements. An absent value
	// counts as 0, or with Alpha comes first. One without a *, such as [NoSort],
	// keeps the collection's own order.
	By string
	// Alpha compares bytes. Otherwise numbers are compared, and anything else is [ErrNotFloat].
	Alpha bool
	// Desc puts the greatest first.
	Desc bool
	// Offset is how many elements to skip after sorting.
	Offset int
	// Count is the most elements to return. If 0, there is no limit.
	Count int
}

// NoSort is a value of [SortOptions.By] that leaves elements in their order.
const NoSort = "nosort"

// The most that the patterns of one call look up. The size of the collection does not bound it.
const (
	maxSortValues = 1 << 25
	maxSortBytes  = 1 << 30
)

var (
	errSortLimit    = invalid("the offset or count of a sort is negative", "ERR syntax error")
	errSortScore    = errs.Case(errs.NotFloat, "cannot sort by it", "ERR One or more scores can't be converted into double")
	errSortTooLarge = errs.Case(errs.TooLarge, "too many values for one sort", "ERR the result of SORT would be too large")
)

// Sort returns the elements of the list, set or sorted set at key, in order.
func (c Commands) Sort(key string, o SortOptions) (elements []string, err error) {
	err = c.sortClaim(key, o, nil).Read(func(v engine.View) error {
		elements, err = sortedElements(v, key, o, false)
		detach(len(elements), func(i int) *string { return &elements[i] })
		return err
	})
	return elements, err
}

// SortGet is [Commands.Sort] that returns, for each element in turn, the value of
// each of patterns. The pattern "#" is the element itself, as is no pattern at all.
// More than 2^25 values, or 1 GB, is [ErrTooLarge].
func (c Commands) SortGet(key string, o SortOptions, patterns ...string) (values []Optional[string], err error) {
	err = c.sortClaim(key, o, patterns).Read(func(v engine.View) error {
		elements, err := sortedElements(v, key, o, false)
		if err == nil {
			values, err = lookUpPatterns(v, elements, patterns)
		}
		return err
	})
	return values, err
}

// SortStore replaces dest with a list of what [Commands.SortGet] returns, with ""
// for an absent value, and returns its length. An empty list deletes dest.
func (c Commands) SortStore(dest, key string, o SortOptions, patterns ...string) (n int, err error) {
	err = c.sortClaim(key, o, patterns).And(dest).Write(func(e *engine.Edit) error {
		list, err := sortedElements(e.View, key, o, true)
		if err != nil {
			return err
		}
		if len(patterns) > 0 {
			values, err := lookUpPatterns(e.View, list, patterns)
			if err != nil {
				return err
			}
			list = make([]string, len(values))
			for i, value := range values {
				list[i] = value.Value
			}
		}
		if err := e.StoreList(dest, list, event.SortStore); err != nil {
			return err
		}
		n = len(list)
		return nil
	})
	return n, err
}

func (c Commands) sortClaim(key string, o SortOptions, patterns []string) engine.Claim {
	namesKeys := func(pattern string) bool { return parseSortPattern(pattern).namesKeys }
	if namesKeys(o.By) || slices.ContainsFunc(patterns, namesKeys) {
		return c.scope().All()
	}
	return c.keys(key)
}

// sortedElements does all of a sort but its GET patterns, and returns views. A set that is to be stored
// is sorted even with NoSort, as in Redis, since its own order is arbitrary.
func sortedElements(v engine.View, key string, o SortOptions, storing bool) ([]string, error) {
	if o.Offset < 0 || o.Count < 0 {
		return nil, errSortLimit
	}
	source, err := sortSourceAt(v, key)
	if err != nil {
		return nil, err
	}
	from, to := min(o.Offset, source.len), source.len
	if o.Count > 0 && o.Count < to-from {
		to = from + o.Count
	}
	if o.By != "" && !parseSortPattern(o.By).namesKeys {
		switch {
		case source.set != nil && storing:
			o.By, o.Alpha = "", true
		case o.Desc && source.set == nil:
			elements := source.slice(nil, source.len-to, source.len-from)
			slices.Reverse(elements)
			return elements, nil
		default:
			return source.slice(nil, from, to), nil
		}
	}
	elements := source.slice(make([]string, 0, radix.Few), 0, source.len)
	order, err := sortOrder(make([]radix.Item, 0, radix.Few), v, elements, o, to)
	if err != nil || from == to {
		return nil, err
	}
	sorted := make([]string, to-from)
	for i, item := range order[from:to] {
		sorted[i] = elements[item.Index]
	}
	return sorted, nil
}

// A sortSource is a collection of one of the types that can be sorted.
type sortSource struct {
	len  int
	list *quicklist.List
	set  *set.Set
	zset *zset.Set
}

func sortSourceAt(v engine.View, key string) (s sortSource, err error) {
	kind := keyspace.List
	if entry := v.Quiet().Entry(key); entry != nil {
		kind = entry.Kind()
	}
	switch kind {
	case keyspace.Set:
		s.set, err = v.Set(key)
	case keyspace.ZSet:
		s.zset, err = v.ZSet(key)
	default:
		s.list, err = v.List(key)
	}
	s.len = s.list.Len() + s.set.Len() + s.zset.Len()
	return s, err
}

// slice returns views of some of the elements, perhaps in buf, which is empty.
func (s sortSource) slice(buf []string, from, to int) []string {
	if s.set != nil {
		return s.set.Views()[from:to:to]
	}
	if buf = slices.Grow(buf, to-from); s.zset == nil {
		return s.list.AppendRange(buf, from, to-from)
	}
	for member := range s.zset.Walk(zset.Span{From: from, To: to}) {
		buf = append(buf, member)
	}
	return buf
}

// sortOrder appends to order, which is empty, an item for each of elements. The first n are in order.
func sortOrder(order []radix.Item, v engine.View, elements []string, o SortOptions, n int) ([]radix.Item, error) {
	by := parseSortPattern(cmp.Or(o.By, "#"))
	texts := elements // what breaks a tie between keys
	if o.Alpha && !by.itself {
		texts = make([]string, len(elements))
	}
	order = slices.Grow(order, len(elements))
	for i, element := range elements {
		var score float64
		switch value, found := by.lookUp(v, element); {
		case found && o.Alpha:
			score, texts[i] = 1, value
		case found:
			if score, found = number.ParseFloat(value); !found {
				return nil, errSortScore
			}
		}
		order = append(order, radix.Item{Key: radix.Float(score), Index: i})
	}
	radix.Sort(order, n, radix.Order{Descending: o.Desc, Text: func(i int) string { return texts[i] }})
	return order, nil
}

// lookUpPatterns returns copies of the values of patterns for each of elements.
func lookUpPatterns(v engine.View, elements, patterns []string) ([]Optional[string], error) {
	if len(patterns) == 0 {
		patterns = []string{"#"}
	}
	if len(elements) > maxSortValues/len(patterns) {
		return nil, errSortTooLarge
	}
	parsed := make([]sortPattern, len(patterns))
	for i, pattern := range patterns {
		parsed[i] = parseSortPattern(pattern)
	}
	values, size := make([]Optional[string], 0, len(elements)*len(patterns)), int64(0)
	for _, element := range elements {
		for i := range parsed {
			value, found := parsed[i].lookUp(v, element)
			if size += int64(len(value)); size > maxSortBytes {
				return nil, errSortTooLarge
			}
			values = append(values, Optional[string]{value, found})
		}
	}
	detach(len(values), func(i int) *string { return &values[i].Value })
	return values, nil
}

// A sortPattern is "#", prefix*suffix, prefix*suffix->field, or else finds nothing.
type sortPattern struct {
	itself, namesKeys     bool
	prefix, suffix, field string
}

func parseSortPattern(pattern string) (p sortPattern) {
	p.itself = pattern == "#"
	p.prefix, p.suffix, p.namesKeys = strings.Cut(pattern, "*")
	if suffix, field, _ := strings.Cut(p.suffix, "->"); field != "" {
		p.suffix, p.field = suffix, field
	}
	return p
}

// lookUp returns a view of the pattern's value for element. A key of another type has none.
func (p *sortPattern) lookUp(v engine.View, element string) (value string, found bool) {
	if !p.namesKeys {
		if p.itself {
			return element, true
		}
		return "", false
	}
	key := p.prefix + element + p.suffix
	if p.field == "" {
		value, err := v.Get(key)
		return value, err == nil
	}
	h, _ := v.Hash(key)
	return h.Get(p.field)
}
