package ember

import (
	"cmp"
	"slices"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/quicklist"
)

// A ListEnd is one of the two ends of a list.
type ListEnd uint8

// The ends of a list.
const (
	// Left is the end at index 0.
	Left ListEnd = iota
	// Right is the end at index -1.
	Right
)

func (end ListEnd) side() quicklist.End {
	if end == Left {
		return quicklist.Front
	}
	return quicklist.Back
}

func (end ListEnd) pushed() event.Op { return event.LPush + event.Op(end) }
func (end ListEnd) popped() event.Op { return event.LPop + event.Op(end) }

var (
	errListEnd   = invalid("an end of a list is Left or Right", "ERR syntax error")
	errListCount = invalid("a count or a limit is negative", "ERR value is out of range, must be positive")
	errListIndex = errs.Case(errs.NotFound, "the index is outside the list", "ERR index out of range")
)

// LPush adds values at the left of the list at key, creating it if needed, and
// returns its length. They are added one by one, so the last ends up first.
func (c Commands) LPush(key string, values ...string) (int, error) {
	return c.push(key, Left, values, true)
}

// RPush adds values at the right of the list at key, creating it if needed, and returns its length.
func (c Commands) RPush(key string, values ...string) (int, error) {
	return c.push(key, Right, values, true)
}

// LPushX is [Commands.LPush], but returns 0 rather than create the list.
func (c Commands) LPushX(key string, values ...string) (int, error) {
	return c.push(key, Left, values, false)
}

// RPushX is [Commands.RPush], but returns 0 rather than create the list.
func (c Commands) RPushX(key string, values ...string) (int, error) {
	return c.push(key, Right, values, false)
}

func (c Commands) push(key string, end ListEnd, values []string, create bool) (length int, err error) {
	err = c.write(key, func(e *engine.Edit) error {
		list, err := e.OpenList(key)
		if err != nil {
			return err
		}
		if len(values) > 0 && (create || list.Exists()) {
			if err := e.Admit(values...); err != nil {
				return err
			}
			list.Push(end.side(), values)
			list.Notify(end.pushed())
		}
		length = list.Len()
		return nil
	})
	return length, err
}

// readList runs fn on the list at key, which is empty if key is absent.
func (c Commands) readList(key string, fn func(*quicklist.List) error) error {
	return c.read(key, func(v engine.View) error {
		list, err := v.List(key)
		if err != nil {
			return err
		}
		return fn(list)
	})
}

// LLen returns the length of the list at key.
func (c Commands) LLen(key string) (length int, err error) {
	err = c.readList(key, func(list *quicklist.List) error {
		length = list.Len()
		return nil
	})
	return length, err
}

// LIndex returns the element at an index of the list at key, or [ErrNotFound].
// As in all list commands, 0 is the first element and -1 the last.
func (c Commands) LIndex(key string, index int) (value string, err error) {
	err = c.readList(key, func(list *quicklist.List) error {
		i, ok := listIndex(index, list.Len())
		if !ok {
			return ErrNotFound
		}
		value = list.At(i)
		return nil
	})
	return value, err
}

// LRange returns the elements of the list at key from start to stop, both included.
func (c Commands) LRange(key string, start, stop int) (values []string, err error) {
	err = c.readList(key, func(list *quicklist.List) error {
		first, n := listSpan(start, stop, list.Len())
		values = list.AppendRange(slices.Grow(values, n), first, n)
		return nil
	})
	return values, err
}

func listIndex(index, length int) (i int, ok bool) {
	if index < 0 {
		index += length
	}
	return index, 0 <= index && index < length
}

// listSpan returns the first index and the size of the part of start..stop that lies in a list.
func listSpan(start, stop, length int) (first, n int) {
	start, _ = listIndex(start, length)
	stop, _ = listIndex(stop, length)
	if start, stop = max(start, 0), min(stop, length-1); start > stop {
		return 0, 0
	}
	return start, stop - start + 1
}

// LPos returns the index of the first element that equals value in the list at key, or [ErrNotFound].
func (c Commands) LPos(key, value string) (index int, err error) {
	err = c.readList(key, func(list *quicklist.List) error {
		var found bool
		if index, found = list.Index(value); !found {
			return ErrNotFound
		}
		return nil
	})
	return index, err
}

// LPosOptions narrow the search of [Commands.LPosWith]. The zero value finds every match.
type LPosOptions struct {
	// Rank is the match to start with: 2 skips the first. A negative one searches from the right, where -1 is the last.
	Rank int
	// Count is the most indexes to return, or 0 for all.
	Count int
	// MaxLen is the most elements to look at, or 0 for all.
	MaxLen int
}

// LPosWith returns the indexes of the elements that equal value in the list at key, in the order found.
func (c Commands) LPosWith(key, value string, o LPosOptions) (indexes []int, err error) {
	if o.Count < 0 || o.MaxLen < 0 {
		return nil, errListCount
	}
	from, skip := Left, o.Rank-1
	if o.Rank < 0 {
		from, skip = Right, -(o.Rank + 1)
	}
	err = c.readList(key, func(list *quicklist.List) error {
		list.Search(value, from.side(), cmp.Or(o.MaxLen, list.Len()), func(i int) bool {
			if skip > 0 {
				skip--
				return true
			}
			indexes = append(indexes, i)
			return len(indexes) != o.Count
		})
		return nil
	})
	return indexes, err
}

// LSet overwrites the element at an index of the list at key. It returns [ErrNotFound] if there is none.
func (c Commands) LSet(key string, index int, value string) error {
	return c.write(key, func(e *engine.Edit) error {
		list, err := e.OpenList(key)
		if err != nil || !list.Exists() {
			return cmp.Or(err, ErrNotFound)
		}
		if err := e.Admit(value); err != nil {
			return err
		}
		i, ok := listIndex(index, list.Len())
		if !ok {
			list.Expect(value)
			return errListIndex
		}
		list.Set(i, value)
		list.Notify(event.LSet)
		return nil
	})
}

// LInsert adds value to the Left or Right of the first element that equals pivot in the list at
// key, and returns the new length. That is 0 if key is absent. An absent pivot is [ErrNotFound].
func (c Commands) LInsert(key string, side ListEnd, pivot, value string) (length int, err error) {
	if side > Right {
		return 0, errListEnd
	}
	err = c.write(key, func(e *engine.Edit) error {
		list, err := e.OpenList(key)
		if err != nil || !list.Exists() {
			return err
		}
		if err := e.Admit(value); err != nil {
			return err
		}
		if !list.Insert(pivot, side.side(), value) {
			list.Expect(value)
			return ErrNotFound
		}
		length = list.Len()
		list.Notify(event.LInsert)
		return nil
	})
	return length, err
}

// LRem removes elements that equal value from the list at key, and returns how
// many: the first count of them, the last -count if that is negative, or all if it is 0.
func (c Commands) LRem(key string, count int, value string) (removed int, err error) {
	from := Left
	if count < 0 {
		from, count = Right, -count
	}
	err = c.write(key, func(e *engine.Edit) error {
		list, err := e.OpenList(key)
		if err != nil {
			return err
		}
		if removed = list.Remove(value, from.side(), count); removed > 0 {
			list.Notify(event.LRem)
		}
		return nil
	})
	return removed, err
}

// LTrim keeps only the elements from start to stop, both included, of the list at key.
func (c Commands) LTrim(key string, start, stop int) error {
	return c.write(key, func(e *engine.Edit) error {
		list, err := e.OpenList(key)
		if err != nil || !list.Exists() {
			return err
		}
		first, n := listSpan(start, stop, list.Len())
		list.Drop(quicklist.Front, first)
		list.Drop(quicklist.Back, list.Len()-n)
		list.Notify(event.LTrim)
		return nil
	})
}
