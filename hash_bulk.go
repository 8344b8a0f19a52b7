package ember

import (
	"cmp"
	"iter"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/errs"
)

// fieldList gathers views of a hash's fields.
type fieldList []Field

func (l *fieldList) add(name, value string) { *l = append(*l, Field{name, value}) }

// detachedFrom returns the fields, which were read from h, in a form that stays valid for ever.
func (l fieldList) detachedFrom(h engine.HashView) []Field {
	detachUpTo(h.LongestView(), 2*len(l), func(i int) *string {
		if i%2 == 0 {
			return &l[i/2].Name
		}
		return &l[i/2].Value
	})
	return l
}

// HGetAll returns the fields of the hash at key with their values.
func (c Commands) HGetAll(key string) (values map[string]string, err error) {
	err = c.readHash(key, func(h engine.HashView) error {
		live := h.Live()
		values = make(map[string]string, live.Len())
		for name, value := range live.Copies {
			values[name] = value
		}
		return nil
	})
	return values, err
}

// HFields is [Commands.HGetAll] as a slice, which is several times cheaper. Its order is that of
// [Commands.HKeys] and [Commands.HVals]: for a small hash without deadlines, the order of insertion.
func (c Commands) HFields(key string) (fields []Field, err error) {
	err = c.readHash(key, func(h engine.HashView) error {
		live := h.Live()
		fields = make([]Field, 0, live.Len())
		for name, value := range live.Copies {
			fields = append(fields, Field{name, value})
		}
		return nil
	})
	return fields, err
}

// HKeys returns the fields of the hash at key.
func (c Commands) HKeys(key string) (fields []string, err error) {
	err = c.readHash(key, func(h engine.HashView) error {
		fields = h.Live().Fields()
		return nil
	})
	return fields, err
}

// HVals returns the values of the hash at key.
func (c Commands) HVals(key string) (values []string, err error) {
	err = c.readHash(key, func(h engine.HashView) error {
		live := h.Live()
		values = make([]string, 0, live.Len())
		for _, value := range live.Copies {
			values = append(values, value)
		}
		return nil
	})
	return values, err
}

// HScan iterates over the fields of the hash at key whose names match, with the promises of [Commands.Scan].
func (c Commands) HScan(key string, o ScanOptions) iter.Seq2[Field, error] {
	return pages(o, func(cursor uint64, o ScanOptions) ([]Field, uint64, error) { return c.HScanPage(key, cursor, o) })
}

// HScanPage returns one page of [Commands.HScan], as [Commands.ScanPage] does. A small hash is a single page.
func (c Commands) HScanPage(key string, cursor uint64, o ScanOptions) (fields []Field, next uint64, err error) {
	count, err := o.count()
	if err != nil {
		return nil, 0, err
	}
	err = c.readHash(key, func(h engine.HashView) error {
		page := make(fieldList, 0, h.PageSize(count))
		next = h.Scan(cursor, count, func(name, value string) {
			if o.matches(name) {
				page.add(name, value)
			}
		})
		fields = page.detachedFrom(h)
		return nil
	})
	return fields, next, err
}

// HRandField returns a random field of the hash at key, or [ErrNotFound].
func (c Commands) HRandField(key string) (field Field, err error) {
	err = c.read(key, func(v engine.View) error {
		h, err := v.Hash(key)
		live := h.Live()
		if live.Len() == 0 {
			return cmp.Or(err, ErrNotFound)
		}
		name, value := live.Random(v.Rand())
		field = Field{h.Keep(name), h.Keep(value)}
		return nil
	})
	return field, err
}

// The most that HRandFieldN returns with repeats, which the size of the hash does not bound.
const (
	maxDrawn      = 1 << 24
	maxDrawnBytes = 1 << 30
)

var errTooManyDrawn = errs.Case(errs.TooLarge, "too many random fields", "ERR value is out of range")

// HRandFieldN returns count distinct random fields of the hash at key, or all if it
// has no more. A negative count asks for exactly -count fields, which may repeat;
// more than 2^24 of them, or 1 GB, is [ErrTooLarge].
func (c Commands) HRandFieldN(key string, count int) (fields []Field, err error) {
	err = c.read(key, func(v engine.View) error {
		h, err := v.Hash(key)
		live := h.Live()
		if live.Len() == 0 {
			return err
		}
		if count >= 0 {
			sample := make(fieldList, 0, min(count, live.Len()))
			live.Sample(v.Rand(), count, sample.add)
			fields = sample.detachedFrom(h)
			return nil
		}
		if count < -maxDrawn {
			return errTooManyDrawn
		}
		drawn, size := make(fieldList, 0, -count), int64(0)
		live.Draw(v.Rand(), -count, func(name, value string) {
			drawn.add(name, value)
			size += int64(len(name) + len(value))
		})
		if size > maxDrawnBytes {
			return errTooManyDrawn
		}
		fields = drawn.detachedFrom(h)
		return nil
	})
	return fields, err
}
