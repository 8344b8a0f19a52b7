package ember

import (
	"context"
	"errors"
	"slices"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/keyspace"
	"github.com/ember/ember/internal/zset"
)

// A ZEnd is an end of a sorted set.
type ZEnd bool

// The ends.
const (
	ZMin ZEnd = false // the lowest scores
	ZMax ZEnd = true  // the highest scores
)

var (
	errZPopCount  = invalid("the count is negative", "ERR value is out of range, must be positive")
	errZMPopCount = invalid("the count must be positive", "ERR count should be greater than 0")
)

// ZPopMin removes and returns the member with the lowest score, or gives ErrNotFound.
func (c Commands) ZPopMin(key string) (Z, error) {
	_, member, err := c.zpopOne(ZMin, key)
	return member, err
}

// ZPopMax removes and returns the member with the highest score, or gives ErrNotFound.
func (c Commands) ZPopMax(key string) (Z, error) {
	_, member, err := c.zpopOne(ZMax, key)
	return member, err
}

// ZPopMinN removes and returns up to count members, lowest score first.
func (c Commands) ZPopMinN(key string, count int) ([]Z, error) { return c.zpop(key, ZMin, count) }

// ZPopMaxN removes and returns up to count members, highest score first.
func (c Commands) ZPopMaxN(key string, count int) ([]Z, error) { return c.zpop(key, ZMax, count) }

// zpopOne is ZMPop of one member, without a slice.
func (c Commands) zpopOne(end ZEnd, keys ...string) (key string, member Z, err error) {
	var one [1]zset.Entry
	err = c.scope().WriteKeys(keys, func(e *engine.Edit) (err error) {
		key, _, err = end.pop(e, one[:], 1, keys...)
		return err
	})
	return key, Z(one[0]), err
}

func (c Commands) zpop(key string, end ZEnd, count int) (popped []Z, err error) {
	if count < 0 {
		return nil, errZPopCount
	}
	err = c.write(key, func(e *engine.Edit) (err error) {
		if _, popped, err = end.pop(e, nil, count, key); errors.Is(err, ErrNotFound) {
			return nil
		}
		return err
	})
	return popped, err
}

// pop takes members from the first of keys that exists. They are in buf if they fit.
func (end ZEnd) pop(e *engine.Edit, buf []zset.Entry, count int, keys ...string) (key string, popped []Z, err error) {
	for _, key := range keys {
		z, err := e.OpenZSet(key)
		if err != nil {
			return "", nil, err
		}
		if !z.Exists() {
			continue
		}
		n := z.Contents().Len()
		span, op := zset.Span{To: min(count, n)}, event.ZPopMin
		if end == ZMax {
			span, op = zset.Span{From: n - span.To, To: n}, event.ZPopMax
		}
		if popped = zset.As[Z](z.Contents().Copy(buf, span, end == ZMax)); count > 0 {
			z.RemoveRange(span)
			z.Notify(op)
		}
		return key, popped, nil
	}
	return "", nil, ErrNotFound
}

// ZMPop removes and returns up to count members from an end of the first of keys
// that exists, along with that key. If none does, it gives ErrNotFound.
func (c Commands) ZMPop(end ZEnd, count int, keys ...string) (key string, popped []Z, err error) {
	if count <= 0 {
		return "", nil, errZMPopCount
	}
	err = c.scope().WriteKeys(keys, func(e *engine.Edit) (err error) {
		key, popped, err = end.pop(e, nil, count, keys...)
		return err
	})
	return key, popped, err
}

// BZMPop is [Commands.ZMPop] that waits for a member until ctx ends, and then
// returns ctx's error. Callers are served in the order in which they came.
// In a [Tx] it does not wait, and gives ErrNotFound.
func (c Commands) BZMPop(ctx context.Context, end ZEnd, count int, keys ...string) (key string, popped []Z, err error) {
	if count <= 0 {
		return "", nil, errZMPopCount
	}
	if mayTry(ctx) {
		if key, popped, err = c.ZMPop(end, count, keys...); !errors.Is(err, ErrNotFound) {
			return key, popped, err
		}
	}
	return c.waitToZPop(ctx, end, count, slices.Clone(keys))
}

func (c Commands) waitToZPop(ctx context.Context, end ZEnd, count int, keys []string) (key string, popped []Z, err error) {
	err = c.keys(keys...).Block(ctx, engine.Wait{Keys: keys, Kind: keyspace.ZSet}, func(e *engine.Edit) (err error) {
		key, popped, err = end.pop(e, nil, count, keys...)
		return err
	})
	return key, popped, err
}

// BZPopMin is [Commands.BZMPop] of the one member with the lowest score.
func (c Commands) BZPopMin(ctx context.Context, keys ...string) (key string, member Z, err error) {
	return c.bzpopOne(ctx, ZMin, keys)
}

// BZPopMax is [Commands.BZMPop] of the one member with the highest score.
func (c Commands) BZPopMax(ctx context.Context, keys ...string) (key string, member Z, err error) {
	return c.bzpopOne(ctx, ZMax, keys)
}

func (c Commands) bzpopOne(ctx context.Context, end ZEnd, keys []string) (key string, member Z, err error) {
	if mayTry(ctx) {
		if key, member, err = c.zpopOne(end, keys...); !errors.Is(err, ErrNotFound) {
			return key, member, err
		}
	}
	key, popped, err := c.waitToZPop(ctx, end, 1, slices.Clone(keys))
	if err != nil {
		return "", Z{}, err
	}
	return key, popped[0], nil
}
