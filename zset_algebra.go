package ember

import (
	"math"
	"slices"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/zset"
)

// An Aggregate says how a union or intersection combines the scores of one member.
type Aggregate uint8

// The aggregates.
const (
	AggregateSum   = Aggregate(zset.Sum)
	AggregateMin   = Aggregate(zset.Min)
	AggregateMax   = Aggregate(zset.Max)
	AggregateCount = Aggregate(zset.Count) // the sum of the weights, whatever the scores
)

// ZCombineOptions say what scores a union or intersection has. The zero value
// adds them up. A product or sum that would be NaN counts as 0.
type ZCombineOptions struct {
	// Weights multiply the scores of each key. There is one for each, or none.
	Weights   []float64
	Aggregate Aggregate
}

var (
	errZNoKeys    = invalid("at least one key is needed", "ERR at least 1 input key is needed")
	errZWeights   = invalid("there must be one weight for each key", "ERR syntax error")
	errZNaNWeight = invalid("a weight is NaN", "ERR weight value is not a float")
	errAggregate  = invalid("no such aggregate", "ERR syntax error")
	errZLimit     = invalid("the limit is negative", "ERR LIMIT can't be negative")
)

// sources returns the values at keys, with their weights.
func (o ZCombineOptions) sources(v engine.View, keys []string) ([]zset.Source, error) {
	switch {
	case len(keys) == 0:
		return nil, errZNoKeys
	case len(o.Weights) > 0 && len(o.Weights) != len(keys):
		return nil, errZWeights
	case slices.ContainsFunc(o.Weights, math.IsNaN):
		return nil, errZNaNWeight
	case o.Aggregate > AggregateCount:
		return nil, errAggregate
	}
	sources := make([]zset.Source, len(keys))
	for i, key := range keys {
		scored, err := v.Scored(key)
		if err != nil {
			return nil, err
		}
		if sources[i] = (zset.Source{Scored: scored, Weight: 1}); len(o.Weights) > 0 {
			sources[i].Weight = o.Weights[i]
		}
	}
	return sources, nil
}

// combine returns the result of the operation whose STORE form has the event op, as views.
func (o ZCombineOptions) combine(v engine.View, op event.Op, keys []string) ([]zset.Entry, error) {
	sources, err := o.sources(v, keys)
	switch {
	case err != nil:
		return nil, err
	case op == event.ZUnionStore:
		return zset.Union(sources, zset.Aggregate(o.Aggregate), v.Rand().Uint64()), nil
	case op == event.ZInterStore:
		return zset.Intersection(sources, zset.Aggregate(o.Aggregate)), nil
	}
	return zset.Difference(sources, v.Rand().Uint64()), nil
}

func (c Commands) zcombine(op event.Op, o ZCombineOptions, keys []string) (members []Z, err error) {
	err = c.keys(keys...).Read(func(v engine.View) error {
		entries, err := o.combine(v, op, keys)
		members = slices.Grow(members, len(entries))
		for _, entry := range entries {
			members = append(members, Z(entry))
		}
		zset.Detach(members)
		return err
	})
	return members, err
}

func (c Commands) zcombineInto(dest string, op event.Op, o ZCombineOptions, keys []string) (n int, err error) {
	err = c.keys(keys...).And(dest).Write(func(e *engine.Edit) error {
		entries, err := o.combine(e.View, op, keys)
		if err != nil {
			return err
		}
		if err = e.StoreZSet(dest, zset.Values(entries), op); err == nil {
			n = len(entries)
		}
		return err
	})
	return n, err
}

// ZUnion returns the members of any of keys, in order of their summed scores.
// Here and in the other combinations a key may hold a plain set, whose scores count as 1.
func (c Commands) ZUnion(keys ...string) ([]Z, error) {
	return c.ZUnionWith(ZCombineOptions{}, keys...)
}

// ZUnionWith is [Commands.ZUnion] with weights or another aggregate.
func (c Commands) ZUnionWith(o ZCombineOptions, keys ...string) ([]Z, error) {
	return c.zcombine(event.ZUnionStore, o, keys)
}

// ZUnionStore replaces dest with the result of [Commands.ZUnion], and returns its
// size. An empty result deletes dest, here and in the other STORE forms.
func (c Commands) ZUnionStore(dest string, keys ...string) (int, error) {
	return c.ZUnionStoreWith(dest, ZCombineOptions{}, keys...)
}

// ZUnionStoreWith is [Commands.ZUnionStore] with weights or another aggregate.
func (c Commands) ZUnionStoreWith(dest string, o ZCombineOptions, keys ...string) (int, error) {
	return c.zcombineInto(dest, event.ZUnionStore, o, keys)
}

// ZInter returns the members of all of keys, in order of their summed scores.
func (c Commands) ZInter(keys ...string) ([]Z, error) {
	return c.ZInterWith(ZCombineOptions{}, keys...)
}

// ZInterWith is [Commands.ZInter] with weights or another aggregate.
func (c Commands) ZInterWith(o ZCombineOptions, keys ...string) ([]Z, error) {
	return c.zcombine(event.ZInterStore, o, keys)
}

// ZInterStore replaces dest with the result of [Commands.ZInter], and returns its size.
func (c Commands) ZInterStore(dest string, keys ...string) (int, error) {
	return c.ZInterStoreWith(dest, ZCombineOptions{}, keys...)
}

// ZInterStoreWith is [Commands.ZInterStore] with weights or another aggregate.
func (c Commands) ZInterStoreWith(dest string, o ZCombineOptions, keys ...string) (int, error) {
	return c.zcombineInto(dest, event.ZInterStore, o, keys)
}

// ZInterCard returns the size of [Commands.ZInter]'s result, but stops counting at limit unless that is 0.
func (c Commands) ZInterCard(limit int, keys ...string) (n int, err error) {
	if limit < 0 {
		return 0, errZLimit
	}
	err = c.keys(keys...).Read(func(v engine.View) error {
		sources, err := ZCombineOptions{}.sources(v, keys)
		if err != nil {
			return err
		}
		for range zset.Common(sources, zset.Sum) {
			if n++; n == limit {
				break
			}
		}
		return nil
	})
	return n, err
}

// ZDiff returns the members of the first of keys that are in none of the others, in order.
func (c Commands) ZDiff(keys ...string) ([]Z, error) {
	return c.zcombine(event.ZDiffStore, ZCombineOptions{}, keys)
}

// ZDiffStore replaces dest with the result of [Commands.ZDiff], and returns its size.
func (c Commands) ZDiffStore(dest string, keys ...string) (int, error) {
	return c.zcombineInto(dest, event.ZDiffStore, ZCombineOptions{}, keys)
}
