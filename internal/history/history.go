// Package history makes seeded random writes of every type, and describes a
// store's contents, so that tests can compare stores that should be the same.
package history

import (
	"errors"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/ember/ember"
)

// A History is a source of writes. Given the same contents, the same seed makes the same writes.
type History struct {
	rng *rand.Rand
	// Bulk is the most elements that one write adds. Above 512 they outgrow every packed form.
	Bulk int
}

// New returns the history of a seed.
func New(seed uint64) *History { return &History{rng: rand.New(rand.NewPCG(seed, 0)), Bulk: 600} }

// Step does one thing to s that makes at most one commit: a command, or a
// transaction that commits or is undone. If clock is not nil, it may advance that instead.
// It returns only an error that is the store's fault, such as [ember.ErrLogFailed].
func (h *History) Step(s *ember.Store, clock *ember.ManualClock) error {
	db := s.DB(h.db())
	switch n := h.rng.IntN(20); {
	case n == 0 && clock != nil:
		clock.Advance(time.Duration(h.rng.IntN(3000)) * time.Millisecond)
		return nil
	case n > 3:
		return h.Command(db.Commands)
	}
	undo := errors.New("undo")
	err := db.Update(func(tx *ember.Tx) error {
		for range 1 + h.rng.IntN(6) {
			if err := h.Command(tx.DB(h.db()).Commands); err != nil {
				return err
			}
		}
		if h.rng.IntN(3) == 0 {
			return undo
		}
		return nil
	})
	if errors.Is(err, undo) {
		return nil
	}
	return err
}

// Command runs one write. It returns only an error that is the store's fault.
func (h *History) Command(c ember.Commands) error {
	err := []func(ember.Commands) error{h.key, h.string, h.bits, h.list, h.set, h.hash, h.zset, h.stream}[h.rng.IntN(8)](c)
	for _, refusal := range []error{
		ember.ErrNotFound, ember.ErrWrongType, ember.ErrInvalid, ember.ErrNotInteger, ember.ErrNotFloat, ember.ErrOverflow,
		ember.ErrNoGroup, ember.ErrGroupExists,
	} {
		if errors.Is(err, refusal) {
			return nil
		}
	}
	return err
}

const prefixes = "sbplthzx"

func (h *History) db() int { return h.rng.IntN(8) / 7 }

// name returns one of a type's few keys, or now and then one of another type's.
func (h *History) name(prefix string) string {
	if h.rng.IntN(30) == 0 {
		prefix = h.prefix()
	}
	return prefix + strconv.Itoa(h.rng.IntN(3))
}

func (h *History) prefix() string { return string(prefixes[h.rng.IntN(len(prefixes))]) }

func (h *History) text() string {
	switch n := h.rng.IntN(1 << h.rng.IntN(12)); h.rng.IntN(40) {
	case 0:
		return strings.Repeat("long", n%h.Bulk)
	case 1, 2, 3, 4, 5, 6, 7, 8, 9:
		return "m" + strconv.Itoa(n)
	default:
		return strconv.Itoa(n)
	}
}

func (h *History) texts() []string {
	texts := make([]string, 1+h.rng.IntN(3))
	if h.rng.IntN(12) == 0 {
		texts = make([]string, 1+h.rng.IntN(h.Bulk))
	}
	for i := range texts {
		texts[i] = h.text()
	}
	return texts
}

func (h *History) ttl() time.Duration { return time.Duration(1+h.rng.IntN(20_000)) * time.Millisecond }

func (h *History) index() int { return h.rng.IntN(40) - 20 }

func errOf[T any](_ T, err error) error { return err }

func (h *History) key(c ember.Commands) error {
	prefix := h.prefix()
	key, other := h.name(prefix), h.name(prefix)
	switch n := h.rng.IntN(100); {
	case n == 0:
		return c.FlushDB()
	case n < 4:
		return c.SwapDB(0, 1)
	case n < 20:
		return errOf(c.Del(key, other))
	case n < 35:
		return c.Rename(key, other)
	case n < 55:
		return errOf(c.Copy(key, other, h.db(), true))
	case n < 65:
		return errOf(c.Move(key, h.rng.IntN(2)))
	case n < 80:
		return errOf(c.Persist(key))
	}
	return errOf(c.Expire(key, h.ttl()))
}

func (h *History) string(c ember.Commands) error {
	switch key := h.name("s"); h.rng.IntN(8) {
	case 0:
		return c.SetEx(key, h.text(), h.ttl())
	case 1:
		return errOf(c.IncrBy(key, int64(h.index())))
	case 2:
		return errOf(c.IncrByFloat(key, 0.25))
	case 3:
		return errOf(c.Append(key, h.text()))
	case 4:
		return errOf(c.SetRange(key, int64(h.rng.IntN(1+h.Bulk)), h.text()))
	case 5:
		return c.MSet(map[string]string{key: h.text(), h.name("s"): h.text()})
	case 6:
		return errOf(c.GetEx(key, ember.In(h.ttl())))
	default:
		return c.Set(key, h.text())
	}
}

func (h *History) bits(c ember.Commands) error {
	offset := int64(h.rng.IntN(h.Bulk << h.rng.IntN(9)))
	switch key := h.name("b"); h.rng.IntN(7) {
	case 0:
		return errOf(c.BitOp(ember.BitXor, key, h.name("b"), h.name("b")))
	case 1:
		return errOf(c.BitField(key, ember.BitField{Width: 13, Offset: offset}.IncrBy(77)))
	case 2, 3:
		return errOf(c.PFAdd(h.name("p"), h.texts()...))
	case 4:
		return c.PFMerge(h.name("p"), h.name("p"))
	default:
		return errOf(c.SetBit(key, offset, h.rng.IntN(4) > 0))
	}
}

func (h *History) list(c ember.Commands) error {
	switch key := h.name("l"); h.rng.IntN(10) {
	case 0:
		return errOf(c.LPopCount(key, h.rng.IntN(5)))
	case 1:
		return errOf(c.LMove(key, h.name("l"), ember.Right, ember.Left))
	case 2:
		return c.LSet(key, h.index(), h.text())
	case 3:
		return errOf(c.LRem(key, h.index(), h.text()))
	case 4:
		return c.LTrim(key, h.rng.IntN(3), -1-h.rng.IntN(3))
	case 5:
		return errOf(c.LInsert(key, ember.Left, h.text(), h.text()))
	case 6:
		return errOf(c.LPush(key, h.texts()...))
	default:
		return errOf(c.RPush(key, h.texts()...))
	}
}

func (h *History) set(c ember.Commands) error {
	switch key := h.name("t"); h.rng.IntN(10) {
	case 0:
		return errOf(c.SRem(key, h.texts()...))
	case 1:
		return errOf(c.SPopN(key, h.rng.IntN(8)))
	case 2:
		return errOf(c.SMove(key, h.name("t"), h.text()))
	case 3:
		return errOf(c.SUnionStore(key, h.name("t"), h.name("t")))
	case 4:
		return errOf(c.SDiffStore(key, h.name("t"), h.name("t")))
	default:
		return errOf(c.SAdd(key, h.texts()...))
	}
}

func (h *History) hash(c ember.Commands) error {
	key := h.name("h")
	switch h.rng.IntN(8) {
	case 0:
		return errOf(c.HDel(key, h.texts()...))
	case 1:
		return errOf(c.HIncrBy(key, h.text(), 3))
	case 2:
		return errOf(c.HExpire(key, h.ttl(), h.texts()...))
	case 3:
		return errOf(c.HPersist(key, h.texts()...))
	case 4:
		return errOf(c.HSetEx(key, []ember.Field{{Name: h.text(), Value: h.text()}}, ember.In(h.ttl()), ember.Condition{}))
	}
	var fields []ember.Field
	for _, name := range h.texts() {
		fields = append(fields, ember.Field{Name: name, Value: h.text()})
	}
	return errOf(c.HSetFields(key, fields...))
}

func (h *History) zset(c ember.Commands) error {
	key := h.name("z")
	switch h.rng.IntN(10) {
	case 0:
		return errOf(c.ZRem(key, h.texts()...))
	case 1:
		return errOf(c.ZIncrBy(key, 0.5, h.text()))
	case 2:
		return errOf(c.ZPopMaxN(key, h.rng.IntN(4)))
	case 3:
		return errOf(c.ZRemRange(key, ember.ByScore(float64(h.index()), float64(h.index()))))
	case 4:
		return errOf(c.ZUnionStore(key, h.name("z"), h.name("t")))
	}
	var members []ember.Z
	for _, member := range h.texts() {
		members = append(members, ember.Z{Member: member, Score: float64(h.rng.IntN(200)-100) / 2})
	}
	return errOf(c.ZAdd(key, members...))
}
