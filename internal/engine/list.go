package engine

import (
	"slices"

	"github.com/ember/ember/internal/effect"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/keyspace"
	"github.com/ember/ember/internal/quicklist"
)

type listValue struct{ *quicklist.List }

func (listValue) Kind() keyspace.Kind { return keyspace.List }
func (l listValue) clone() Value      { return listValue{l.Clone()} }
func (listValue) undoByCopy() bool    { return false }
func (l listValue) vacant() bool      { return l.Len() == 0 }

func (l listValue) Encoding() string {
	if l.Packed() {
		return "listpack"
	}
	return "quicklist"
}

func (l listValue) dump(w *effect.Writer) {
	for s := range l.All {
		w.Add(effect.ListPushBack).Str(s).Break()
	}
}

// List returns the list at key, for reading. It is nil, and reads as empty, if key is absent.
func (v View) List(key string) (*quicklist.List, error) {
	l, err := lookup[listValue](v, key)
	return l.List, err
}

// StoreList replaces key with a list of values and names it with op. With no values it deletes the key.
func (e *Edit) StoreList(key string, values []string, op event.Op) error {
	return e.store(key, listValue{quicklist.Of(values, e.listLimit())}, op)
}

func (v View) listLimit() quicklist.Limit { return quicklist.Limit(v.Packing().ListSize) }

// A ListHandle is a list that is open for editing.
type ListHandle struct {
	handle
	list      *quicklist.List
	limit     quicklist.Limit
	undoLimit quicklist.Limit // for inverses, which must not unpack a list that was packed
}

// OpenList opens the list at key. An absent one is created by its first push.
func (e *Edit) OpenList(key string) (*ListHandle, error) {
	l := new(ListHandle)
	return l, l.open(e, key)
}

func (l *ListHandle) open(e *Edit, key string) error {
	value, err := open(&l.handle, e, key, func() listValue { return listValue{new(quicklist.List)} })
	l.list, l.limit = value.List, e.listLimit()
	if l.undoLimit = l.limit; l.list.Packed() {
		l.undoLimit = quicklist.StayPacked
	} else if l.undoing() && l.list.Short(l.limit) {
		// An inverse restores the elements but not the cuts between nodes, on which the encoding of a short list depends.
		l.moveToClone()
	}
	return err
}

// Len returns the number of elements.
func (l *ListHandle) Len() int { return l.list.Len() }

// Range returns count elements from start on.
func (l *ListHandle) Range(start, count int) []string {
	return l.list.AppendRange(make([]string, 0, count), start, count)
}

// maxInverse is the most removed elements that are put back one by one on undo.
const maxInverse = 64

// removing is called before n elements are removed. If they are many, it
// moves on to a clone, which costs a few nodes however many go.
func (l *ListHandle) removing(n int) {
	if n > maxInverse && l.undoing() {
		l.moveToClone()
	}
}

// adding is called before values are added. No inverse would pack the list again, so it is a clone that they unpack.
func (l *ListHandle) adding(values ...string) {
	if l.undoing() && l.list.Outgrows(values, l.limit) {
		l.moveToClone()
	}
}

// moving is adding for the element at an end of source.
func (l *ListHandle) moving(source *ListHandle, from quicklist.End) {
	if l.undoing() && l.list.Packed() {
		l.adding(source.list.At(int(from) * (source.Len() - 1)))
	}
}

func (l *ListHandle) moveToClone() {
	l.list = l.list.Clone()
	l.become(listValue{l.list})
}

// Push adds values, of which there must be some, at an end.
func (l *ListHandle) Push(end quicklist.End, values []string) {
	l.adding(values...)
	l.list.Push(end, values, l.limit)
	l.pushed(end, values)
}

func (l *ListHandle) pushed(end quicklist.End, values []string) {
	if w := l.changed(); w != nil {
		for _, s := range values {
			w.Add(effect.ListPushFront + effect.Code(end)).Str(s)
		}
	}
	if l.undoing() {
		list, n, limit := l.list, len(values), l.undoLimit
		l.onUndo(func() { list.Drop(end, n, limit) })
	}
}

// Pop removes the element at an end, and returns it.
func (l *ListHandle) Pop(end quicklist.End) string {
	s := l.list.Pop(end, l.limit)
	l.popped(end, s)
	return s
}

func (l *ListHandle) popped(end quicklist.End, s string) {
	l.changed().Add(effect.ListDrop).Int(int64(end)).Int(1)
	if l.undoing() {
		list, limit := l.list, l.undoLimit
		l.onUndo(func() { list.Push(end, []string{s}, limit) })
	}
}

// Move pops at one end, pushes the element at an end of another list, and returns it.
func (l *ListHandle) Move(from quicklist.End, dest *ListHandle, to quicklist.End) string {
	dest.moving(l, from)
	s := l.list.Move(from, dest.list, to, l.limit)
	l.popped(from, s)
	dest.pushed(to, []string{s})
	return s
}

// Drop removes n elements at an end.
func (l *ListHandle) Drop(end quicklist.End, n int) {
	if l.removing(n); n > 0 && l.undoing() {
		list, limit, dropped := l.list, l.undoLimit, l.Range(int(end)*(l.Len()-n), n)
		if end == quicklist.Front {
			slices.Reverse(dropped)
		}
		l.onUndo(func() { list.Push(end, dropped, limit) })
	}
	l.list.Drop(end, n, l.limit)
	if w := l.changed(); n > 0 {
		w.Add(effect.ListDrop).Int(int64(end)).Int(int64(n))
	}
}

// Rotate moves the element at one end to another, and returns it.
func (l *ListHandle) Rotate(from, to quicklist.End) string {
	l.moving(l, from)
	s := l.list.Move(from, l.list, to, l.limit)
	l.changed().Add(effect.ListRotate).Int(int64(from)).Int(int64(to))
	if l.undoing() {
		list, limit := l.list, l.undoLimit
		l.onUndo(func() { list.Move(to, list, from, limit) })
	}
	return s
}

// Set overwrites element i.
func (l *ListHandle) Set(i int, s string) {
	if l.adding(s); l.undoing() {
		list, limit, old := l.list, l.undoLimit, l.list.At(i)
		l.onUndo(func() { list.Set(i, old, limit) })
	}
	l.list.Set(i, s, l.limit)
	l.changed().Add(effect.ListSet).Int(int64(i)).Str(s)
}

// Expect gives the list the encoding that adding s would. It is for a command
// that turns out to have no place for s, as Redis converts before it looks.
func (l *ListHandle) Expect(s string) {
	l.adding(s)
	l.list.Expect([]string{s}, l.limit)
	l.changed()
}

// Insert adds s on one side of the first element that equals pivot, and reports whether there is one.
func (l *ListHandle) Insert(pivot string, side quicklist.End, s string) bool {
	at, found := l.list.Index(pivot)
	if !found {
		return false
	}
	l.adding(s)
	l.list.Insert(at, side, s, l.limit)
	l.changed().Add(effect.ListInsert).Str(pivot).Int(int64(side)).Str(s)
	if l.undoing() {
		list, limit, added := l.list, l.undoLimit, []int{at + int(side)}
		l.onUndo(func() { list.Delete(added, limit) })
	}
	return true
}

// Remove removes up to most elements that equal s, starting at an end, and returns how many. A most of 0 is all.
func (l *ListHandle) Remove(s string, from quicklist.End, most int) int {
	found := make([]int, 0, 8)
	l.list.Search(s, from, l.Len(), func(i int) bool {
		found = append(found, i)
		return len(found) != most
	})
	if len(found) == 0 {
		return 0
	}
	if from == quicklist.Back {
		slices.Reverse(found)
	}
	if l.removing(len(found)); l.undoing() {
		l.onUndo(reinsert(l.list, slices.Clone(found), l.list.At(found[0]), l.undoLimit))
	}
	l.list.Delete(found, l.limit)
	l.changed().Add(effect.ListRemove).Str(s).Int(int64(from)).Int(int64(len(found)))
	return len(found)
}

func reinsert(list *quicklist.List, indexes []int, s string, limit quicklist.Limit) func() {
	return func() {
		for _, i := range indexes {
			if i == 0 {
				list.Push(quicklist.Front, []string{s}, limit)
			} else {
				list.Insert(i-1, quicklist.Back, s, limit)
			}
		}
	}
}

func (e *Edit) replayList(r *effect.Reader) error {
	l, err := e.OpenList(r.Key)
	if err != nil {
		return err
	}
	// Pushes are applied together, as their command applied them: Redis weighs them so.
	var end quicklist.End
	pushed := make([]string, 0, 256)
	flush := func() {
		if len(pushed) > 0 {
			l.Push(end, pushed)
			pushed = pushed[:0]
		}
	}
	for more := true; more; more = r.NextInRun() {
		if len(r.Str[0]) > MaxString || len(r.Str[1]) > MaxString {
			return errs.TooLarge
		}
		if r.Code == effect.ListPushFront || r.Code == effect.ListPushBack {
			if at := quicklist.End(r.Code - effect.ListPushFront); at != end || len(pushed) == cap(pushed) {
				flush()
				end = at
			}
			pushed = append(pushed, r.Str[0])
		} else if flush(); !l.replay(r) {
			return errs.Invalid
		}
	}
	flush()
	l.dropIfVacant()
	return nil
}

// replay applies an effect other than a push, and reports whether it made sense.
func (l *ListHandle) replay(r *effect.Reader) bool {
	a, b, length := r.Int[0], r.Int[1], int64(l.Len())
	end, isEnd := quicklist.End(a), a == 0 || a == 1
	switch {
	case length == 0:
		return false
	case r.Code == effect.ListDrop && isEnd && 0 < b && b <= length:
		l.Drop(end, int(b))
	case r.Code == effect.ListRotate && isEnd && (b == 0 || b == 1):
		l.Rotate(end, quicklist.End(b))
	case r.Code == effect.ListSet && 0 <= a && a < length:
		l.Set(int(a), r.Str[0])
	case r.Code == effect.ListInsert && isEnd:
		return l.Insert(r.Str[0], end, r.Str[1])
	case r.Code == effect.ListRemove && isEnd && 0 < b && b <= length:
		return l.Remove(r.Str[0], end, int(b)) == int(b)
	default:
		return false
	}
	return true
}

func (s *speller) spellList() {
	pick := func(end int64, front, back string) string {
		if end == int64(quicklist.Front) {
			return front
		}
		return back
	}
	switch a, b := s.Int[0], s.Int[1]; s.Code {
	case effect.ListPushFront:
		s.join("LPUSH", s.Str[0])
	case effect.ListPushBack:
		s.join("RPUSH", s.Str[0])
	case effect.ListDrop:
		if b == 1 {
			s.add(pick(a, "LPOP", "RPOP"), s.Key)
		} else {
			s.add("LTRIM", s.Key, pick(a, itoa(b), "0"), pick(a, "-1", itoa(-1-b)))
		}
	case effect.ListRotate:
		s.add("LMOVE", s.Key, s.Key, pick(a, "LEFT", "RIGHT"), pick(b, "LEFT", "RIGHT"))
	case effect.ListSet:
		s.add("LSET", s.Key, itoa(a), s.Str[0])
	case effect.ListInsert:
		s.add("LINSERT", s.Key, pick(a, "BEFORE", "AFTER"), s.Str[0], s.Str[1])
	case effect.ListRemove:
		s.add("LREM", s.Key, pick(a, itoa(b), itoa(-b)), s.Str[0])
	}
}
