package ember

import (
	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/set"
)

var (
	errNoSets        = invalid("no set is named", "ERR numkeys should be greater than 0")
	errNegativeLimit = invalid("the limit is negative", "ERR LIMIT can't be negative")
)

// SInter returns the members that all the sets at keys have. Here and in the other
// commands that combine sets, there is at least one key and an absent one is an empty set.
func (c Commands) SInter(keys ...string) (members []string, err error) {
	err = c.readSets(keys, func(sets []*set.Set, cfg set.Config) { members = set.InterMembers(sets, cfg) })
	return members, err
}

// SInterCard returns how many members [Commands.SInter] would. Unless limit is 0, it stops counting there.
func (c Commands) SInterCard(limit int, keys ...string) (n int, err error) {
	if limit < 0 {
		return 0, errNegativeLimit
	}
	err = c.readSets(keys, func(sets []*set.Set, _ set.Config) { n = set.InterLen(sets, limit) })
	return n, err
}

// SUnion returns the members that any of the sets at keys has.
func (c Commands) SUnion(keys ...string) (members []string, err error) {
	err = c.readSets(keys, func(sets []*set.Set, cfg set.Config) { members = set.UnionMembers(sets, cfg) })
	return members, err
}

// SDiff returns the members of the set at the first key that none of the others has.
func (c Commands) SDiff(keys ...string) (members []string, err error) {
	err = c.readSets(keys, func(sets []*set.Set, cfg set.Config) { members = set.Diff(sets, cfg).Views() })
	return members, err
}

// SInterStore replaces dest with the result of [Commands.SInter], and returns its size. An empty one deletes dest.
func (c Commands) SInterStore(dest string, keys ...string) (int, error) {
	return c.storeSet(dest, keys, set.Inter, event.SInterStore)
}

// SUnionStore is [Commands.SInterStore] for [Commands.SUnion].
func (c Commands) SUnionStore(dest string, keys ...string) (int, error) {
	return c.storeSet(dest, keys, set.Union, event.SUnionStore)
}

// SDiffStore is [Commands.SInterStore] for [Commands.SDiff].
func (c Commands) SDiffStore(dest string, keys ...string) (int, error) {
	return c.storeSet(dest, keys, set.Diff, event.SDiffStore)
}

func (c Commands) readSets(keys []string, fn func([]*set.Set, set.Config)) error {
	return c.keys(keys...).Read(func(v engine.View) error {
		sets, err := setsAt(v, keys)
		if err == nil {
			fn(sets, v.SetConfig())
		}
		return err
	})
}

func (c Commands) storeSet(dest string, keys []string, combine func([]*set.Set, set.Config) *set.Set, op event.Op) (n int, err error) {
	err = c.keys(keys...).And(dest).Write(func(e *engine.Edit) error {
		sets, err := setsAt(e.View, keys)
		if err != nil {
			return err
		}
		result := combine(sets, e.SetConfig())
		if err := e.StoreSet(dest, result, op); err != nil {
			return err
		}
		n = result.Len()
		return nil
	})
	return n, err
}

func setsAt(v engine.View, keys []string) (sets []*set.Set, err error) {
	if len(keys) == 0 {
		return nil, errNoSets
	}
	sets = make([]*set.Set, len(keys))
	for i, key := range keys {
		if sets[i], err = v.Set(key); err != nil {
			return nil, err
		}
	}
	return sets, nil
}
