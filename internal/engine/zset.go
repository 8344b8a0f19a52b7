package engine

import (
	"math"
	"strings"

	"github.com/ember/ember/internal/effect"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/keyspace"
	"github.com/ember/ember/internal/number"
	"github.com/ember/ember/internal/zset"
)

type zsetValue struct{ *zset.Set }

func (zsetValue) Kind() keyspace.Kind { return keyspace.ZSet }
func (z zsetValue) clone() Value      { return zsetValue{z.Clone()} }
func (z zsetValue) undoByCopy() bool  { return z.Small() }
func (z zsetValue) vacant() bool      { return z.Len() == 0 }

func (z zsetValue) dump(w *effect.Writer) {
	if !z.Small() {
		typical := z.At(z.Len() / 2).Member
		w.Add(effect.ZSetExpand).Int(int64(z.Len())).Int(int64(len(typical)))
	}
	left := z.Len()
	for member, score := range z.All() {
		w.Add(effect.ZSetPut).Str(member).Float(score)
		if left--; left > 0 {
			w.Break()
		}
	}
}

// ZSet returns the sorted set at key, for reading only. If there is none it is nil, which reads as empty.
func (v View) ZSet(key string) (*zset.Set, error) {
	z, err := lookup[zsetValue](v, key)
	return z.Set, err
}

// Source returns the sorted set or plain set at key, as an input of a union or the like.
func (v View) Source(key string, weight float64) (zset.Source, error) {
	entry := v.Entry(key)
	if entry == nil {
		return zset.Source{}, nil
	}
	switch value := entry.Value().(type) {
	case zsetValue:
		return zset.Source{Sorted: value.Set, Weight: weight}, nil
	case setValue:
		return zset.Source{Plain: value.Set, Weight: weight}, nil
	}
	return zset.Source{}, errs.WrongType
}

func (v View) zsetLimits() zset.Limits {
	p := v.Packing()
	return zset.Limits{Entries: p.ZSetEntries, MemberBytes: p.ZSetValue}
}

// StoreZSet replaces key with a sorted set of entries, which are distinct and in order, and notifies.
func (e *Edit) StoreZSet(key string, entries []zset.Entry, op event.Op) error {
	return e.store(key, zsetValue{zset.Build(entries, e.zsetLimits(), e.Rand().Uint64())}, op)
}

// StoreZRange replaces key with a [zset.Set.Slice] of src, and notifies.
func (e *Edit) StoreZRange(key string, src *zset.Set, span zset.Span, reverse, sized bool) error {
	return e.store(key, zsetValue{src.Slice(span, reverse, sized, e.zsetLimits(), e.Rand().Uint64())}, event.ZRangeStore)
}

// A ZSetHandle is a sorted set that is open for editing.
type ZSetHandle struct {
	handle
	set    *zset.Set
	limits zset.Limits
}

// OpenZSet opens the sorted set at key.
func (e *Edit) OpenZSet(key string) (*ZSetHandle, error) {
	z := new(ZSetHandle)
	return z, z.open(e, key)
}

func (z *ZSetHandle) open(e *Edit, key string) error {
	value, err := open(&z.handle, e, key, func() zsetValue { return zsetValue{new(zset.Set)} })
	z.set, z.limits = value.Set, e.zsetLimits()
	return err
}

// Contents returns the set, for reading only.
func (z *ZSetHandle) Contents() *zset.Set { return z.set }

// Expect makes the set large if n members alone are too many for a small one,
// as Redis does before it looks at them. If the key is absent, a Put must follow.
func (z *ZSetHandle) Expect(n int) {
	if n > z.limits.Entries {
		z.expand(0, 0)
	}
}

// expand needs no undo, as a transaction edits a copy of a small set.
func (z *ZSetHandle) expand(n, length int) {
	if z.set.Small() {
		z.set.Expand(n, length, z.e.Rand().Uint64())
		z.changed().Add(effect.ZSetExpand).Int(int64(n)).Int(int64(length))
	}
}

// Put gives a score to member, whose place in the contents is p.
func (z *ZSetHandle) Put(p *zset.Place, member string, score float64) {
	if !p.Found && !z.set.Admits(member, z.limits) {
		z.expand(z.set.Len()+1, len(member))
		*p = *z.set.Find(member)
	}
	z.undoTo(p, member)
	z.set.Put(p, member, score)
	z.changed().Add(effect.ZSetPut).Str(member).Float(score)
}

// Remove deletes member, and reports whether it was there.
func (z *ZSetHandle) Remove(member string) bool {
	p := z.set.Find(member)
	if p.Found {
		z.undoTo(p, member)
		z.set.Remove(p, member)
		z.changed().Add(effect.ZSetRemove).Str(member)
	}
	return p.Found
}

// undoTo arranges for an undo to leave member as p found it.
func (z *ZSetHandle) undoTo(p *zset.Place, member string) {
	if !z.undoing() {
		return
	}
	set, kept, found, score := z.set, strings.Clone(member), p.Found, p.Score
	z.onUndo(func() {
		if now := set.Find(kept); found {
			set.Put(now, kept, score)
		} else {
			set.Remove(now, kept)
		}
	})
}

// RemoveRange deletes the members of a span.
func (z *ZSetHandle) RemoveRange(span zset.Span) {
	if span.Len() == 0 {
		return
	}
	switch {
	case !z.undoing():
	case span.Len() == 1:
		entry := z.set.At(span.From)
		z.undoTo(&zset.Place{Score: entry.Score, Found: true}, entry.Member)
	default:
		set, removed := z.set, z.set.Copy(nil, span, false)
		z.onUndo(func() {
			for _, entry := range removed {
				set.Put(set.Find(entry.Member), entry.Member, entry.Score)
			}
		})
	}
	z.set.RemoveRange(span)
	z.changed().Add(effect.ZSetRemoveRange).Int(int64(span.From)).Int(int64(span.To))
}

// maxZSetHint bounds what a ZSetExpand effect can allocate. A larger set grows as usual.
const maxZSetHint = 1 << 20

func (e *Edit) replayZSet(r *effect.Reader) error {
	z, err := e.OpenZSet(r.Key)
	if err != nil {
		return err
	}
	defer z.dropIfVacant()
	z.limits = zset.Limits{Entries: math.MaxInt, MemberBytes: math.MaxInt} // a change of form is an effect
	if !z.Exists() {
		z.set.Reserve(func(yield func(string, float64) bool) {
			ahead := *r
			for more := true; more && ahead.Code == effect.ZSetPut; {
				more = yield(ahead.Str[0], ahead.Float) && ahead.NextInRun()
			}
		})
	}
	for more := true; more; more = r.NextInRun() {
		switch a, b := r.Int[0], r.Int[1]; {
		case r.Code == effect.ZSetPut && !math.IsNaN(r.Float) && len(r.Str[0]) <= MaxString:
			z.Put(z.set.Find(r.Str[0]), r.Str[0], r.Float)
		case r.Code == effect.ZSetRemove:
			z.Remove(r.Str[0])
		case r.Code == effect.ZSetRemoveRange && 0 <= a && a <= b && b <= int64(z.set.Len()):
			z.RemoveRange(zset.Span{From: int(a), To: int(b)})
		case r.Code == effect.ZSetExpand && a >= 0 && b >= 0:
			z.expand(int(min(a, maxZSetHint)), int(min(b, 64)))
		default:
			return errs.Invalid
		}
	}
	return nil
}

func (s *speller) spellZSet() {
	switch s.Code {
	case effect.ZSetPut:
		s.join("ZADD", string(number.AppendFloat(nil, s.Float)), s.Str[0])
	case effect.ZSetRemove:
		s.join("ZREM", s.Str[0])
	case effect.ZSetRemoveRange:
		s.add("ZREMRANGEBYRANK", s.Key, itoa(s.Int[0]), itoa(s.Int[1]-1))
	}
}
