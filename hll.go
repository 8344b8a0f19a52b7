package ember

import (
	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/hll"
)

// PFAdd takes elements into the HyperLogLog at key, creating it if needed, and
// reports whether that changed it. A HyperLogLog is a string of at most 12 KB,
// with the same bytes as in Redis. Any other string, or a damaged one, is [ErrWrongType].
func (c Commands) PFAdd(key string, elements ...string) (changed bool, err error) {
	for _, element := range elements {
		if len(element) > engine.MaxString {
			return false, ErrTooLarge
		}
	}
	err = c.write(key, func(e *engine.Edit) error {
		s, err := e.OpenStringToAdd(key, hll.HeaderLen)
		if err != nil {
			return err
		}
		if changed, err = s.AddToSketch(elements...); changed {
			s.Notify(event.PFAdd)
		}
		return err
	})
	return changed, err
}

// PFCount estimates how many distinct elements the HyperLogLogs at keys have
// taken in together, with a standard error of 0.81%.
//
// As in Redis, the count of a single key is cached in its string, so the first
// PFCount after a change is a write. Where nothing may be written it only counts.
func (c Commands) PFCount(keys ...string) (n int64, err error) {
	if len(keys) == 1 {
		return c.pfCountOne(keys[0])
	}
	err = c.keys(keys...).Read(func(v engine.View) error {
		var u hll.Union
		if err := uniteSketches(&u, v, keys...); err != nil {
			return err
		}
		n = u.Count()
		return nil
	})
	return n, err
}

func (c Commands) pfCountOne(key string) (n int64, err error) {
	// count leaves a stale count for later, unless it is to refresh it.
	var stale bool
	count := func(v engine.View, refresh bool) error {
		sketch, err := v.Sketch(key)
		if err != nil || sketch == "" {
			n, stale = 0, false
			return err
		}
		if stale = hll.Stale(sketch); refresh || !stale {
			n, err = hll.Count(sketch)
		}
		return err
	}
	if err := c.read(key, func(v engine.View) error { return count(v, false) }); err != nil || !stale {
		return n, err
	}
	err = c.write(key, func(e *engine.Edit) error {
		if err := count(e.Quiet(), true); err != nil || !stale {
			return err
		}
		s, err := e.OpenString(key)
		if err == nil {
			err = s.CacheCount(n)
			s.Notify(event.Touched)
		}
		return err
	})
	if err != nil { // a read goes on where a write cannot, and finds any fault of the key again
		err = c.read(key, func(v engine.View) error { return count(v.Quiet(), true) })
	}
	return n, err
}

// PFMerge makes the HyperLogLog at dest, which it creates if needed, take in all that those at keys have.
func (c Commands) PFMerge(dest string, keys ...string) error {
	return c.keys(keys...).And(dest).Write(func(e *engine.Edit) error {
		var u hll.Union
		old, err := e.Sketch(dest)
		if err == nil && old != "" {
			err = u.Add(old)
		}
		if err != nil {
			return err
		}
		if err := uniteSketches(&u, e.View, keys...); err != nil {
			return err
		}
		merged, err := u.Onto(old, e.Packing().HLLSparseBytes)
		if err != nil {
			return err
		}
		s, err := e.OpenStringToAdd(dest, max(merged.Len()-len(old), 0))
		if err != nil {
			return err
		}
		s.SetSketch(merged)
		s.Notify(event.PFAdd)
		return nil
	})
}

func uniteSketches(u *hll.Union, v engine.View, keys ...string) error {
	for _, key := range keys {
		sketch, err := v.Sketch(key)
		if err == nil && sketch != "" {
			err = u.Add(sketch)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
