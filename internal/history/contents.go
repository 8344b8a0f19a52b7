package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ember/ember"
	"github.com/zeebo/xxh3"
)

// A Viewer is a store or a replica.
type Viewer interface {
	View(fn func(*ember.Tx) error) error
}

// Contents describes all that a reader can see, a line for each key, in an order
// that depends on nothing else. A long value is given by its hash.
func Contents(v Viewer) (contents string, err error) {
	err = v.View(func(tx *ember.Tx) (err error) {
		contents, err = ContentsOf(tx)
		return err
	})
	return contents, err
}

// ContentsOf is Contents inside a transaction.
func ContentsOf(tx *ember.Tx) (string, error) {
	var lines strings.Builder
	for db := range 16 {
		c := tx.DB(db).Commands
		keys, err := c.Keys("*")
		if err != nil {
			return "", err
		}
		slices.Sort(keys)
		for _, key := range keys {
			kind, kindErr := c.Type(key)
			deadline, deadlineErr := c.ExpireTime(key)
			value, err := valueOf(c, key, kind)
			if err := cmp.Or(kindErr, deadlineErr, err); err != nil {
				return "", fmt.Errorf("reading %q: %w", key, err)
			}
			if len(value) > 100 {
				value = fmt.Sprintf("%d bytes, hash %x", len(value), xxh3.HashString(value))
			}
			fmt.Fprintf(&lines, "%d %q %s %d %q\n", db, key, kind, max(deadline.UnixMilli(), 0), value)
		}
	}
	return lines.String(), nil
}

func valueOf(c ember.Commands, key string, kind ember.Type) (string, error) {
	switch kind {
	case ember.TypeString:
		return c.Get(key)
	case ember.TypeList:
		values, err := c.LRange(key, 0, -1)
		return strings.Join(values, "|"), err
	case ember.TypeSet:
		members, err := c.SMembers(key)
		slices.Sort(members)
		return strings.Join(members, "|"), err
	case ember.TypeZSet:
		members, err := c.ZRange(key, ember.ByRank(0, -1))
		return fmt.Sprint(members), err
	case ember.TypeHash:
		return hashOf(c, key)
	case ember.TypeStream:
		return streamOf(c, key)
	}
	return "", fmt.Errorf("no description of a %s", kind)
}

func hashOf(c ember.Commands, key string) (string, error) {
	names, namesErr := c.HKeys(key)
	slices.Sort(names)
	values, valuesErr := c.HMGet(key, names...)
	deadlines, err := c.HExpireTime(key, names...)
	if err := cmp.Or(namesErr, valuesErr, err); err != nil {
		return "", err
	}
	var text []byte
	for i, name := range names {
		text = fmt.Appendf(text, "%s=%s@%d|", name, values[i].Value, max(deadlines[i].Value.UnixMilli(), 0))
	}
	return string(text), nil
}
