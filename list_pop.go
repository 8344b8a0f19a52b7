package ember

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/keyspace"
)

var errListPopCount = invalid("the count must be positive", "ERR count should be greater than 0")

// LPop removes and returns the first element of the list at key, or [ErrNotFound].
func (c Commands) LPop(key string) (string, error) { return c.pop(key, Left) }

// RPop removes and returns the last element of the list at key, or [ErrNotFound].
func (c Commands) RPop(key string) (string, error) { return c.pop(key, Right) }

func (c Commands) pop(key string, end ListEnd) (value string, err error) {
	err = c.write(key, func(e *engine.Edit) error {
		list, err := e.OpenList(key)
		if err != nil || !list.Exists() {
			return cmp.Or(err, ErrNotFound)
		}
		value = popOne(list, end)
		return nil
	})
	return value, err
}

// LPopCount removes and returns the first count elements of the list at key. The result is nil only if key is absent.
func (c Commands) LPopCount(key string, count int) ([]string, error) {
	return c.popCount(key, Left, count)
}

// RPopCount is [Commands.LPopCount] at the other end. The last element comes first.
func (c Commands) RPopCount(key string, count int) ([]string, error) {
	return c.popCount(key, Right, count)
}

func (c Commands) popCount(key string, end ListEnd, count int) (values []string, err error) {
	if count < 0 {
		return nil, errListCount
	}
	err = c.write(key, func(e *engine.Edit) error {
		list, err := e.OpenList(key)
		if err == nil && list.Exists() {
			values = popMany(list, end, count)
		}
		return err
	})
	return values, err
}

// LMPop removes up to count elements at one end of the first of keys that
// exists, and returns that key and the elements. With none it returns [ErrNotFound].
func (c Commands) LMPop(end ListEnd, count int, keys ...string) (key string, values []string, err error) {
	if err := checkMPop(end, count); err != nil {
		return "", nil, err
	}
	err = c.scope().WriteKeys(keys, func(e *engine.Edit) (err error) {
		key, values, err = popFirstMany(e, keys, end, count)
		return err
	})
	return key, values, err
}

// LMove pops at one end of the list at source, pushes the element at an end of
// the list at dest, which may be the same, and returns it. An absent source is [ErrNotFound].
func (c Commands) LMove(source, dest string, from, to ListEnd) (value string, err error) {
	if from > Right || to > Right {
		return "", errListEnd
	}
	err = c.keys(source, dest).Write(func(e *engine.Edit) (err error) {
		value, err = moveElement(e, source, dest, from, to)
		return err
	})
	return value, err
}

// BLPop pops the first element of the first of keys that exists. If none does, it
// waits for one, or for ctx to end, and then returns ctx's error.
//
// Those who wait on a key are served in order of arrival, by the write that
// brings the element, so no later call can take it first. If that races with the
// end of ctx, the element is either returned or left in the list.
//
// In a transaction, no blocking command waits: it returns [ErrNotFound].
func (c Commands) BLPop(ctx context.Context, keys ...string) (key, value string, err error) {
	return c.blockingPop(ctx, keys, Left)
}

// BRPop is [Commands.BLPop] for the last element.
func (c Commands) BRPop(ctx context.Context, keys ...string) (key, value string, err error) {
	return c.blockingPop(ctx, keys, Right)
}

func (c Commands) blockingPop(ctx context.Context, keys []string, end ListEnd) (string, string, error) {
	if mayTry(ctx) {
		var popped Pair
		err := c.scope().WriteKeys(keys, func(e *engine.Edit) error { return popFirst(e, keys, end, &popped) })
		if !errors.Is(err, ErrNotFound) {
			return popped.Key, popped.Value, err
		}
	}
	var popped Pair
	wait := listWait(keys...)
	err := c.keys(keys...).Block(ctx, wait, func(e *engine.Edit) error { return popFirst(e, wait.Keys, end, &popped) })
	return popped.Key, popped.Value, err
}

// BLMPop is [Commands.LMPop] that waits as [Commands.BLPop] does.
func (c Commands) BLMPop(ctx context.Context, end ListEnd, count int, keys ...string) (key string, values []string, err error) {
	if err := checkMPop(end, count); err != nil {
		return "", nil, err
	}
	if mayTry(ctx) {
		if key, values, err := c.LMPop(end, count, keys...); !errors.Is(err, ErrNotFound) {
			return key, values, err
		}
	}
	return c.awaitMany(ctx, listWait(keys...), end, count)
}

func (c Commands) awaitMany(ctx context.Context, wait engine.Wait, end ListEnd, count int) (key string, values []string, err error) {
	err = c.keys(wait.Keys...).Block(ctx, wait, func(e *engine.Edit) (err error) {
		key, values, err = popFirstMany(e, wait.Keys, end, count)
		return err
	})
	return key, values, err
}

// BLMove is [Commands.LMove] that waits for source as [Commands.BLPop] does.
func (c Commands) BLMove(ctx context.Context, source, dest string, from, to ListEnd) (string, error) {
	if from > Right || to > Right {
		return "", errListEnd
	}
	if mayTry(ctx) {
		if value, err := c.LMove(source, dest, from, to); !errors.Is(err, ErrNotFound) {
			return value, err
		}
	}
	var value string
	err := c.keys(source, dest).Block(ctx, listWait(source), func(e *engine.Edit) (err error) {
		value, err = moveElement(e, source, dest, from, to)
		return err
	})
	return value, err
}

// mayTry reports whether a blocking command may first be tried as a plain one.
// That spares the allocations of a wait whenever an element is there.
func mayTry(ctx context.Context) bool { return ctx != nil && ctx.Err() == nil }

func listWait(keys ...string) engine.Wait {
	return engine.Wait{Keys: slices.Clone(keys), Kind: keyspace.List}
}

func checkMPop(end ListEnd, count int) error {
	if end > Right {
		return errListEnd
	}
	if count <= 0 {
		return errListPopCount
	}
	return nil
}

func popFirst(e *engine.Edit, keys []string, end ListEnd, popped *Pair) error {
	for _, key := range keys {
		if list, err := e.OpenList(key); err != nil {
			return err
		} else if list.Exists() {
			*popped = Pair{key, popOne(list, end)}
			return nil
		}
	}
	return ErrNotFound
}

func popFirstMany(e *engine.Edit, keys []string, end ListEnd, count int) (string, []string, error) {
	for _, key := range keys {
		if list, err := e.OpenList(key); err != nil {
			return "", nil, err
		} else if list.Exists() {
			return key, popMany(list, end, count), nil
		}
	}
	return "", nil, ErrNotFound
}

func popOne(list *engine.ListHandle, end ListEnd) string {
	value := list.Pop(end.side())
	list.Notify(end.popped())
	return value
}

func popMany(list *engine.ListHandle, end ListEnd, count int) (values []string) {
	if count = min(count, list.Len()); end == Left {
		values = list.Range(0, count)
	} else {
		values = list.Range(list.Len()-count, count)
		slices.Reverse(values)
	}
	if count > 0 {
		list.Drop(end.side(), count)
		list.Notify(end.popped())
	}
	return values
}

func moveElement(e *engine.Edit, source, dest string, from, to ListEnd) (value string, err error) {
	src, err := e.OpenList(source)
	if err != nil || !src.Exists() {
		return "", cmp.Or(err, ErrNotFound)
	}
	if source == dest {
		value = src.Rotate(from.side(), to.side())
		src.Notify(to.pushed())
	} else {
		dst, err := e.OpenList(dest)
		if err = cmp.Or(err, e.AdmitKey(dest)); err != nil {
			return "", err
		}
		value = src.Move(from.side(), dst, to.side())
		dst.Notify(to.pushed())
	}
	src.Notify(from.popped())
	return value, nil
}
