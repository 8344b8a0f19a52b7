package ember

import (
	"cmp"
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
	AggregateSum Aggregate = iota
	AggregateMin
	AggregateMax
	AggregateCount // the sum of the weights, whatever the scores
)

func (a Aggregate) internal() zset.Aggregate {
	return [...]zset.Aggregate{AggregateSum: zset.Sum, AggregateMin: zset.Min, AggregateMax: zset.Max, AggregateCount: zset.Count}[a]
}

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

// usualSources is how many keys are combined without an allocation for them.
const usualSources = 4

// appendSources appends the values at keys, with their weights.
func (o ZCombineOptions) appendSources(sources []zset.Source, v engine.View, keys []string) ([]zset.Source, error) {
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
	for i, key := range keys {
		weight := 1.0
		if len(o.Weights) > 0 {
			weight = o.Weights[i]
		}
		source, err := v.Source(key, weight)
		if err != nil {
			return nil, err
		}
		sources = append(sources, source)
	}
	return sources, nil
}

// combine returns the result of the operation whose STORE form has the event op, as views.
func (o ZCombineOptions) combine(v engine.View, op event.Op, keys []string) ([]zset.Entry, error) {
	sources, err := o.appendSources(make([]zset.Source, 0, usualSources), v, keys)
	switch {
	case err != nil:
		return nil, err
	case op == event.ZUnionStore:
		return zset.Union(sources, o.Aggregate.internal()), nil
	case op == event.ZInterStore:
		return zset.Intersection(sources, o.Aggregate.internal()), nil
	}
	return zset.Difference(sources), nil
}

func (c Commands) zcombine(op event.Op, o ZCombineOptions, keys []string) (members []Z, err error) {
	err = c.keys(keys...).Read(func(v engine.View) error {
		entries, err := o.combine(v, op, keys)
		members = zset.As[Z](zset.Detach(entries))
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
		if err = e.StoreZSet(dest, entries, op); err == nil {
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
		sources, err := ZCombineOptions{}.appendSources(make([]zset.Source, 0, usualSources), v, keys)
		if err == nil {
			n = zset.IntersectionLen(sources, cmp.Or(limit, math.MaxInt))
		}
		return err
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
