package transfer

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/hash"
	"github.com/ember/ember/internal/number"
	"github.com/ember/ember/internal/quicklist"
	"github.com/ember/ember/internal/rdb"
	"github.com/ember/ember/internal/set"
	"github.com/ember/ember/internal/zset"
)

// A maker turns decoded values into containers, packed as an engine's settings say.
type maker struct {
	packing engine.Packing
	salts   *rand.Rand
	now     int64 // fields that are due by then are left out
	entries []zset.Entry
}

func newMaker(g *engine.Engine) maker { return maker{packing: g.Packing(), salts: g.Rand()} }

var errRepeated = fmt.Errorf("%w: a member or a field comes twice", errs.Corrupt)

// make fills in c. Only its Text shares memory with v.
func (m *maker) make(c *engine.Content, v *rdb.Value) (err error) {
	switch v.Kind {
	case rdb.List:
		c.List = quicklist.Of(v.Items, quicklist.Limit(m.packing.ListSize))
	case rdb.Set:
		c.Set, err = m.set(v.Items, v.Listpack)
	case rdb.ZSet:
		c.ZSet, err = m.zset(v.Items, v.Scores)
	case rdb.Hash:
		c.Hash, err = m.hash(v.Items, v.Deadlines)
	case rdb.Stream:
		if c.Stream = v.Stream; !v.HasRetention {
			c.Stream.SetRetention(m.packing.StreamRetention)
		}
	default:
		c.Text = v.Text
	}
	return err
}

func totalBytes(items []string) (total int64) {
	for _, item := range items {
		total += int64(len(item))
	}
	return total
}

func isText(member string) bool {
	_, isInt := number.ParseInt(member)
	return !isInt
}

func (m *maker) set(members []string, wasListpack bool) (*set.Set, error) {
	p, n := &m.packing, len(members)
	config := set.Config{MaxInts: p.IntsetEntries, MaxEntries: p.SetEntries, MaxValue: p.SetValue, Salt: m.salts.Uint64()}
	form, memberBytes := set.Hashtable, int(totalBytes(members)/int64(max(n, 1)))
	switch {
	case !wasListpack && n <= p.IntsetEntries && !slices.ContainsFunc(members, isText):
		form, memberBytes = set.Intset, 0
	case n <= p.SetEntries && memberBytes <= p.SetValue:
		form = set.Listpack
	}
	s := set.Empty(form, n, memberBytes, config.Salt)
	for _, member := range members {
		if !s.Add(member, config) {
			return nil, errRepeated
		}
	}
	return s, nil
}

func (m *maker) zset(members []string, scores []float64) (*zset.Set, error) {
	entries := slices.Grow(m.entries[:0], len(members))
	for i, member := range members {
		entries = append(entries, zset.Entry{Member: member, Score: scores[i]})
	}
	m.entries = entries
	// Redis writes a large set from its greatest member down, and a small one upwards.
	if len(entries) > 1 && zset.Compare(entries[0], entries[1]) > 0 {
		slices.Reverse(entries)
	}
	if repeats(members, m.salts.Uint64()) {
		return nil, errRepeated
	}
	limits := zset.Limits{Entries: m.packing.ZSetEntries, MemberBytes: m.packing.ZSetValue}
	return zset.Build(zset.Sorted(entries), limits, m.salts.Uint64()), nil
}

// repeats reports whether a string comes twice, which it finds through a table of indexes that is at most half full.
func repeats(members []string, salt uint64) bool {
	var few [256]int
	size := 2 << bits.Len(uint(len(members)))
	slots := few[:]
	if size > len(few) {
		slots = make([]int, size)
	}
	for i, member := range members {
		at := int(xxh3.HashStringSeed(member, salt) & uint64(size-1))
		for ; slots[at] != 0; at = (at + 1) & (size - 1) {
			if members[slots[at]-1] == member {
				return true
			}
		}
		slots[at] = i + 1
	}
	return false
}

func (m *maker) hash(pairs []string, deadlines []int64) (*hash.Hash, error) {
	h, p := new(hash.Hash), hash.Packing{MaxFields: m.packing.HashEntries, MaxLen: m.packing.HashValue, Salt: m.salts.Uint64()}
	h.Reserve(len(pairs)/2, totalBytes(pairs), p)
	for i := 0; i < len(pairs); i += 2 {
		if !h.Set(pairs[i], pairs[i+1], p) {
			return nil, errRepeated
		}
	}
	// Among fields with one deadline the last to get it comes first, so this keeps their order.
	for i, deadline := range slices.Backward(deadlines) {
		switch field := pairs[2*i]; {
		case passed(deadline, m.now):
			h.Delete(field)
		case deadline != 0:
			h.SetDeadline(field, deadline, p)
		}
	}
	return h, nil
}
