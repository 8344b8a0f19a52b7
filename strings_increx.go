package ember

import (
	"math"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/number"
	"github.com/ember/ember/internal/seam"
)

// IncrOptions are the options of INCREX.
type IncrOptions[N int64 | float64] struct {
	// Min and Max, if not nil, bound the sum. One outside them, or outside its type, changes nothing.
	Min, Max *N
	// Saturate stores the bound that the sum has passed instead.
	Saturate bool
	// Expiry is the new deadline. The zero value keeps the old one.
	Expiry Expiry
	// OnlyFirstExpiry leaves a deadline that the key already has. It is Redis's ENX.
	OnlyFirstExpiry bool
}

// IncrEx is [Commands.IncrBy] with bounds and a deadline, which together make a
// rate limiter. It returns the key's value afterwards, and how much was added to it.
func (c Commands) IncrEx(key string, delta int64, o IncrOptions[int64]) (value, added int64, err error) {
	least, most := int64(math.MinInt64), int64(math.MaxInt64)
	if o.Min != nil {
		least = *o.Min
	}
	if o.Max != nil {
		most = *o.Max
	}
	v, a, err := c.incrEx(key, integers{}, seam.Increment{
		Delta: number.LongOfInt(delta), Min: number.LongOfInt(least), Max: number.LongOfInt(most),
		Saturate: o.Saturate, OnlyFirstExpiry: o.OnlyFirstExpiry,
	}, o.Expiry)
	value, _ = v.Int64()
	added, _ = a.Int64()
	return value, added, err
}

// IncrExFloat is [Commands.IncrEx] for a number that is added to as by [Commands.IncrByFloat].
func (c Commands) IncrExFloat(key string, delta float64, o IncrOptions[float64]) (value, added float64, err error) {
	in := seam.Increment{Min: number.MaxLong().Neg(), Max: number.MaxLong(), Saturate: o.Saturate, OnlyFirstExpiry: o.OnlyFirstExpiry}
	if math.IsNaN(delta) || o.Min != nil && math.IsNaN(*o.Min) || o.Max != nil && math.IsNaN(*o.Max) {
		return 0, 0, errNaN
	}
	if in.Delta, _ = number.LongOf(delta); in.Delta.IsInf() {
		return 0, 0, errs.InfiniteIncrement
	}
	if o.Min != nil {
		in.Min, _ = number.LongOf(*o.Min)
	}
	if o.Max != nil {
		in.Max, _ = number.LongOf(*o.Max)
	}
	v, a, err := c.incrEx(key, floats{}, in, o.Expiry)
	value, _ = floatOf(v.String(), nil)
	added, _ = floatOf(a.String(), nil)
	return value, added, err
}

func (wire) IncrExFloat(scope engine.Scope, key string, in seam.Increment, x seam.Expiry) (value, added number.Long, err error) {
	var expiry Expiry
	switch {
	case x.Persist:
		expiry = Persist()
	case x.Relative:
		expiry = Expiry{expiryIn, x.Millis}
	case x.Millis != 0:
		expiry = Expiry{expiryAt, x.Millis}
	}
	return commandsIn(scope).incrEx(key, floats{}, in, expiry)
}

// A numeric is a kind of number that INCREX works on. Both kinds are added in 80
// bits, which hold the sum or difference of any two int64 exactly.
type numeric interface {
	read(v engine.View, key string) (number.Long, error)
	// checkAdded refuses a saturated sum that is too far from the old value to report.
	checkAdded(added number.Long) error
	stored() (engine.Form, event.Op)
}

type (
	integers struct{}
	floats   struct{}
)

var (
	errAddedOverflow = errs.Case(errs.Overflow, "the bound is too far from the value", "ERR applied increment would overflow")
	errAddedInfinite = errs.Case(errs.Overflow, "the bound is infinitely far from the value", "ERR applied increment would be Infinity")
	errValueInfinite = errs.Case(errs.Overflow, "the value is infinite", "ERR value cannot be Infinity")
)

func (integers) read(v engine.View, key string) (number.Long, error) {
	n, err := numberAt(v, key, number.ParseInt, ErrNotInteger)
	return number.LongOfInt(n), err
}

func (floats) read(v engine.View, key string) (number.Long, error) {
	n, err := numberAt(v, key, number.ParseLong, ErrNotFloat)
	if n.IsInf() {
		return n, errValueInfinite
	}
	return n, err
}

func (integers) checkAdded(added number.Long) error {
	if _, ok := added.Int64(); !ok {
		return errAddedOverflow
	}
	return nil
}

func (floats) checkAdded(added number.Long) error {
	if added.IsInf() {
		return errAddedInfinite
	}
	return nil
}

func (integers) stored() (engine.Form, event.Op) { return engine.Plain, event.IncrBy }
func (floats) stored() (engine.Form, event.Op)   { return engine.Textual, event.IncrByFloat }

func (c Commands) incrEx(key string, kind numeric, in seam.Increment, x Expiry) (value, added number.Long, err error) {
	if err := in.Check(x.timed()); err != nil {
		return value, added, err
	}
	if err := x.check(); err != nil {
		return value, added, err
	}
	err = c.write(key, func(e *engine.Edit) error {
		old, err := kind.read(e.Quiet(), key)
		if err != nil {
			return err
		}
		sum := old.Add(in.Delta)
		if low := sum.Cmp(in.Min) < 0; low || sum.Cmp(in.Max) > 0 || sum.IsInf() {
			if !in.Saturate {
				value = old
				return nil
			}
			if sum = in.Max; low {
				sum = in.Min
			}
		}
		step := sum.Add(old.Neg())
		if err := kind.checkAdded(step); err != nil {
			return err
		}
		if entry := e.Quiet().Entry(key); in.OnlyFirstExpiry && entry != nil && entry.Deadline() != 0 {
			x = KeepTTL()
		}
		if e.Passed(x.deadline(e.View)) {
			e.Delete(key)
		} else {
			form, op := kind.stored()
			if err := putNumber(e, key, sum.String(), form, op); err != nil {
				return err
			}
			x.apply(e, key)
		}
		value, added = sum, step
		return nil
	})
	return value, added, err
}
