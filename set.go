package ember

import (
	"cmp"
	"iter"
	"slices"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/set"
)

func (c Commands) readSet(key string, fn func(*set.Set)) error {
	return c.read(key, func(v engine.View) error {
		s, err := v.Set(key)
		if err == nil {
			fn(s)
		}
		return err
	})
}

// SAdd adds members to the set at key, creating it if needed, and returns how many were new.
func (c Commands) SAdd(key string, members ...string) (added int, err error) {
	err = c.write(key, func(e *engine.Edit) error {
		s, err := e.OpenSet(key)
		if err != nil {
			return err
		}
		if err := e.AdmitMembers(members); err != nil {
			return err
		}
		if added = s.Add(members...); added > 0 {
			s.Notify(event.SAdd)
		}
		return nil
	})
	return added, err
}

// SRem removes members from the set at key, and returns how many were there.
// A set that loses its last member is deleted.
func (c Commands) SRem(key string, members ...string) (removed int, err error) {
	err = c.write(key, func(e *engine.Edit) error {
		s, err := e.OpenSet(key)
		if err != nil {
			return err
		}
		if removed = s.Remove(members...); removed > 0 {
			s.Notify(event.SRem)
		}
		return nil
	})
	return removed, err
}

// SMove moves member from the set at source to the one at dest, and reports whether source had it.
func (c Commands) SMove(source, dest, member string) (moved bool, err error) {
	err = c.keys(source, dest).Write(func(e *engine.Edit) error {
		from, err := e.OpenSet(source)
		if err != nil || !from.Exists() {
			return err
		}
		if source == dest {
			moved = from.Has(member)
			return nil
		}
		to, err := e.OpenSet(dest)
		if err = cmp.Or(err, e.AdmitKey(dest)); err != nil {
			return err
		}
		if moved = from.Remove(member) > 0; !moved {
			return nil
		}
		from.Notify(event.SRem)
		if to.Add(member) > 0 {
			to.Notify(event.SAdd)
		}
		return nil
	})
	return moved, err
}

// SCard returns the number of members of the set at key.
func (c Commands) SCard(key string) (n int, err error) {
	err = c.readSet(key, func(s *set.Set) { n = s.Len() })
	return n, err
}

// SIsMember reports whether the set at key has member.
func (c Commands) SIsMember(key, member string) (found bool, err error) {
	err = c.readSet(key, func(s *set.Set) { found = s.Has(member) })
	return found, err
}

// SMIsMember reports for each of members whether the set at key has it.
func (c Commands) SMIsMember(key string, members ...string) (found []bool, err error) {
	err = c.readSet(key, func(s *set.Set) { found = s.HasEach(members) })
	return found, err
}

// SMembers returns the members of the set at key. As in Redis, a small set of
// integers is in ascending order; rely on no order.
func (c Commands) SMembers(key string) (members []string, err error) {
	err = c.readSet(key, func(s *set.Set) { members = s.Members() })
	return members, err
}

// SScan iterates over the members of the set at key that match, with the promises of [Commands.Scan].
func (c Commands) SScan(key string, o ScanOptions) iter.Seq2[string, error] {
	return pages(o, func(cursor uint64, o ScanOptions) ([]string, uint64, error) { return c.SScanPage(key, cursor, o) })
}

// SScanPage returns one page of [Commands.SScan], as [Commands.ScanPage] does. A small set is a single page.
func (c Commands) SScanPage(key string, cursor uint64, o ScanOptions) (members []string, next uint64, err error) {
	count, err := o.count()
	if err != nil {
		return nil, 0, err
	}
	err = c.readSet(key, func(s *set.Set) { members, next = s.Scan(cursor, count) })
	return slices.DeleteFunc(members, func(member string) bool { return !o.matches(member) }), next, err
}

// SPop removes and returns a random member of the set at key, or gives [ErrNotFound].
func (c Commands) SPop(key string) (member string, err error) {
	err = c.write(key, func(e *engine.Edit) error {
		s, err := e.OpenSet(key)
		if err != nil {
			return err
		}
		if !s.Exists() {
			return ErrNotFound
		}
		member = s.PopOne()
		s.Notify(event.SPop)
		return nil
	})
	return member, err
}

var errNegativePop = invalid("the count of members to pop is negative", "ERR value is out of range, must be positive")

// SPopN removes and returns count random members of the set at key, or all if it has no more.
func (c Commands) SPopN(key string, count int) (members []string, err error) {
	if count < 0 {
		return nil, errNegativePop
	}
	err = c.write(key, func(e *engine.Edit) error {
		s, err := e.OpenSet(key)
		if err != nil {
			return err
		}
		if members = s.Pop(count); len(members) > 0 {
			s.Notify(event.SPop)
		}
		return nil
	})
	return members, err
}

// SRandMember returns a random member of the set at key, or [ErrNotFound]. Every member has the same chance.
func (c Commands) SRandMember(key string) (member string, err error) {
	err = c.read(key, func(v engine.View) error {
		s, err := v.Set(key)
		if err != nil {
			return err
		}
		if s == nil {
			return ErrNotFound
		}
		member = s.Random(v.Rand())
		return nil
	})
	return member, err
}

var errTooManyMembers = errs.Case(errs.TooLarge, "too many random members", "ERR value is out of range")

// SRandMemberN returns count distinct random members of the set at key, or all if it
// has no more. A negative count asks for exactly -count members, which may repeat;
// more than 2^24 of them, or 1 GB, is [ErrTooLarge].
func (c Commands) SRandMemberN(key string, count int) (members []string, err error) {
	err = c.read(key, func(v engine.View) error {
		s, err := v.Set(key)
		switch {
		case s == nil:
			return err
		case count >= 0:
			members = s.Sample(v.Rand(), count)
			return nil
		case count < -maxDrawn:
			return errTooManyMembers
		}
		drawn, size := s.Draw(v.Rand(), -count), int64(0)
		for _, member := range drawn {
			size += int64(len(member))
		}
		if size > maxDrawnBytes {
			return errTooManyMembers
		}
		members = drawn
		return nil
	})
	return members, err
}
