package engine

import (
	"strings"

	"github.com/ember/ember/internal/effect"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/keyspace"
	"github.com/ember/ember/internal/set"
)

type setValue struct{ *set.Set }

func (setValue) Kind() keyspace.Kind { return keyspace.Set }
func (s setValue) Encoding() string  { return s.Set.Encoding().String() }
func (s setValue) clone() Value      { return setValue{s.Clone()} }
func (s setValue) undoByCopy() bool  { return s.Set.Encoding() != set.Hashtable }
func (s setValue) vacant() bool      { return s.Len() == 0 }

func (s setValue) dump(w *effect.Writer) {
	w.Add(effect.SetReserve).Int(int64(s.Set.Encoding())).Int(int64(s.Len())).Int(int64(s.MemberBytes()))
	for member := range s.All() {
		w.Add(effect.SetAdd).Str(member).Break()
	}
}

// Set returns the set at key, to read only. It is nil, which reads as empty, if there is none.
func (v View) Set(key string) (*set.Set, error) {
	s, err := lookup[setValue](v, key)
	return s.Set, err
}

// SetConfig returns what it takes to make a new set out of others.
func (v View) SetConfig() set.Config { return v.Packing().forSet(v.Rand().Uint64()) }

func (p *Packing) forSet(salt uint64) set.Config {
	return set.Config{MaxInts: p.IntsetEntries, MaxEntries: p.SetEntries, MaxValue: p.SetValue, Salt: salt}
}

// StoreSet replaces key with a set that nothing else holds, or deletes it if that is empty.
func (e *Edit) StoreSet(key string, members *set.Set, op event.Op) error {
	return e.store(key, setValue{members}, op)
}

// A SetHandle is a set that is open for editing.
type SetHandle struct {
	handle
	members *set.Set
}

// OpenSet opens the set at key, or an empty one.
func (e *Edit) OpenSet(key string) (*SetHandle, error) {
	h := new(SetHandle)
	return h, h.open(e, key)
}

func (h *SetHandle) open(e *Edit, key string) error {
	value, err := open(&h.handle, e, key, func() setValue { return setValue{new(set.Set)} })
	h.members = value.Set
	return err
}

// Has reports whether member is in the set.
func (h *SetHandle) Has(member string) bool { return h.members.Has(member) }

func (h *SetHandle) config() set.Config { return h.e.Packing().forSet(h.salt()) }

// Add adds members, and returns how many were new.
func (h *SetHandle) Add(members ...string) (added int) {
	c, form := h.config(), h.members.Encoding()
	h.members.Expect(members, c)
	for _, member := range members {
		if h.add(member, c) {
			added++
		}
	}
	if added > 0 || h.members.Encoding() != form {
		h.changed()
	}
	return added
}

// add leaves it to its caller to call changed.
func (h *SetHandle) add(member string, c set.Config) bool {
	if !h.members.Add(member, c) {
		return false
	}
	h.record().Add(effect.SetAdd).Str(member)
	if h.undoing() {
		members, member := h.members, strings.Clone(member)
		h.onUndo(func() { members.Remove(member) })
	}
	return true
}

// Remove removes members, and returns how many were there.
func (h *SetHandle) Remove(members ...string) (removed int) {
	for _, member := range members {
		if !h.members.Remove(member) {
			continue
		}
		removed++
		h.record().Add(effect.SetRemove).Str(member)
		if h.undoing() {
			// Only a table is undone this way, so packing does not come into it.
			members, member := h.members, strings.Clone(member)
			h.onUndo(func() { members.Add(member, set.Config{}) })
		}
	}
	if removed > 0 {
		h.changed()
	}
	return removed
}

// PopOne removes and returns a random member of a set that exists.
func (h *SetHandle) PopOne() string {
	member := h.members.Random(h.e.Rand())
	h.Remove(member)
	return member
}

// Pop removes and returns n random members, or all if there are no more.
func (h *SetHandle) Pop(n int) []string {
	popped := h.members.Sample(h.e.Rand(), n)
	switch left := h.members.Len() - len(popped); {
	case len(popped) == 0:
	case left == 0:
		h.replace(new(set.Set))
		h.record().Add(effect.Delete)
	default:
		h.Remove(popped...)
		// Redis builds a new set when it pops this much, and so may pack it again.
		if left <= n/5 {
			if small := h.members.Repacked(h.config()); small != nil {
				h.replace(small)
			}
		}
	}
	return popped
}

func (h *SetHandle) replace(members *set.Set) {
	h.members = members
	h.become(setValue{members})
}

// These bound what a SetReserve effect can allocate, to some 20 MB. A table sets aside little before it fills.
const (
	maxReservedEntries = 1 << 24
	maxReservedMember  = 128
)

func (e *Edit) replaySet(r *effect.Reader) error {
	h, err := e.OpenSet(r.Key)
	if err != nil {
		return err
	}
	c, formed := h.config(), h.Exists()
	for more := true; more && err == nil; more = r.NextInRun() {
		switch r.Code {
		case effect.SetAdd:
			if !formed {
				h.members.Expect(r.Str[:1], c)
			}
			h.add(r.Str[0], c)
		case effect.SetRemove:
			h.Remove(r.Str[0])
		case effect.SetReserve:
			if formed || uint64(r.Int[0]) > uint64(set.Hashtable) {
				err = errs.Invalid
				break
			}
			n, length := min(max(r.Int[1], 0), maxReservedEntries), min(max(r.Int[2], 0), maxReservedMember)
			h.members.Reset(set.Encoding(r.Int[0]), int(n), int(length), e.Rand().Uint64())
		}
		formed = true
	}
	h.changed()
	h.dropIfVacant()
	return err
}

func (s *speller) spellSet() {
	switch s.Code {
	case effect.SetAdd:
		s.join("SADD", s.Str[0])
	case effect.SetRemove:
		s.join("SREM", s.Str[0])
	}
}
