package ember

import (
	"cmp"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/keyspace"
)

// A Type is what a key holds, by its name in Redis.
type Type string

// The types. A bitmap and a HyperLogLog are strings, and a geo index is a sorted set.
const (
	TypeString Type = "string"
	TypeList   Type = "list"
	TypeSet    Type = "set"
	TypeZSet   Type = "zset"
	TypeHash   Type = "hash"
	TypeStream Type = "stream"
)

// Del deletes keys, and returns how many existed.
func (c Commands) Del(keys ...string) (deleted int, err error) {
	err = c.scope().WriteKeys(keys, func(e *engine.Edit) error {
		e.Expect(keys)
		for _, key := range keys {
			if e.Delete(key) {
				deleted++
			}
		}
		return nil
	})
	return deleted, err
}

// Unlink is [Commands.Del], which already leaves the freeing of memory to the background.
func (c Commands) Unlink(keys ...string) (int, error) { return c.Del(keys...) }

// Exists returns how many of keys exist. A key counts each time that it is named.
func (c Commands) Exists(keys ...string) (int, error) { return c.countKeys(keys, false) }

// Touch is [Commands.Exists] that counts as a use of the keys, for eviction.
func (c Commands) Touch(keys ...string) (int, error) { return c.countKeys(keys, true) }

func (c Commands) countKeys(keys []string, touch bool) (found int, err error) {
	err = c.scope().ReadKeys(keys, func(v engine.View) error {
		v.Expect(keys)
		v = v.Touching(touch)
		for _, key := range keys {
			if v.Entry(key) != nil {
				found++
			}
		}
		return nil
	})
	return found, err
}

// inspect returns something about the entry at key, or ErrNotFound.
func inspect[T any](c Commands, key string, about func(*keyspace.Entry) T) (result T, err error) {
	err = c.read(key, func(v engine.View) error {
		entry := v.Touching(false).Entry(key)
		if entry == nil {
			return ErrNotFound
		}
		result = about(entry)
		return nil
	})
	return result, err
}

func typeOf(entry *keyspace.Entry) Type { return Type(entry.Kind().String()) }

// Type returns the type of key, or [ErrNotFound].
func (c Commands) Type(key string) (Type, error) { return inspect(c, key, typeOf) }

// ObjectEncoding returns Redis's name for the form that the value of key has, such as "listpack", or [ErrNotFound].
func (c Commands) ObjectEncoding(key string) (string, error) { return inspect(c, key, engine.Encoding) }

// ObjectRefCount returns 1, as Redis does for every key, or [ErrNotFound].
func (c Commands) ObjectRefCount(key string) (int, error) {
	return inspect(c, key, func(*keyspace.Entry) int { return 1 })
}

// MemoryUsage returns the heap bytes that key and its value take, or [ErrNotFound].
func (c Commands) MemoryUsage(key string) (int64, error) {
	return inspect(c, key, (*keyspace.Entry).Size)
}

// Rename gives the value and deadline of key to newKey, whatever that held. If key is absent it gives [ErrNotFound].
func (c Commands) Rename(key, newKey string) error {
	_, err := c.rename(key, newKey, true)
	return err
}

// RenameNX is [Commands.Rename] if newKey is absent, and reports whether it was.
func (c Commands) RenameNX(key, newKey string) (bool, error) { return c.rename(key, newKey, false) }

func (c Commands) rename(key, newKey string, replace bool) (renamed bool, err error) {
	err = c.keys(key, newKey).Write(func(e *engine.Edit) error {
		if e.Quiet().Entry(key) == nil {
			return ErrNotFound
		}
		if err := e.AdmitKey(newKey); err != nil {
			return err
		}
		if renamed = key != newKey && (replace || e.Quiet().Entry(newKey) == nil); renamed {
			e.Transfer(engine.Rename, key, e.DB(), newKey)
		}
		return nil
	})
	return renamed, err
}

var errSameKey = invalid("source and destination are the same", "ERR source and destination objects are the same")

func checkDestination(v engine.View, key string, db int, dest string) error {
	switch {
	case !engine.ValidDB(db):
		return errs.BadDB
	case db == v.DB() && key == dest:
		return errSameKey
	}
	return nil
}

// Copy gives the value and deadline of key to dest in database db as well, if key
// exists and dest is absent or replace is set, and reports whether it did. It
// takes the same time for any size, as the two share their data until one is written.
func (c Commands) Copy(key, dest string, db int, replace bool) (copied bool, err error) {
	err = c.keys(key, dest).Write(func(e *engine.Edit) error {
		if err := checkDestination(e.View, key, db, dest); err != nil {
			return err
		}
		entry := e.Entry(key)
		if entry == nil || !replace && e.Quiet().In(db).Entry(dest) != nil {
			return nil
		}
		if err := e.AdmitBytes(int64(len(dest)) + entry.Size()); err != nil {
			return err
		}
		e.Transfer(engine.Copy, key, db, dest)
		copied = true
		return nil
	})
	return copied, err
}

// Move moves key to database db, if it exists here and not there, and reports whether it did.
func (c Commands) Move(key string, db int) (moved bool, err error) {
	err = c.write(key, func(e *engine.Edit) error {
		if err := checkDestination(e.View, key, db, key); err != nil {
			return err
		}
		if moved = e.Quiet().Entry(key) != nil && e.Quiet().In(db).Entry(key) == nil; moved {
			e.Transfer(engine.Move, key, db, key)
		}
		return nil
	})
	return moved, err
}

// RandomKey returns one of the database's keys, or [ErrNotFound] if it has none.
func (c Commands) RandomKey() (string, error) {
	key, found, err := c.scope().RandomKey()
	if !found {
		return "", cmp.Or(err, ErrNotFound)
	}
	return key, nil
}

// DBSize returns the number of keys in the database. As in Redis, a key that has
// expired counts for the moment until it is deleted.
func (c Commands) DBSize() (int, error) { return c.scope().Len() }

// FlushDB deletes every key of the database.
func (c Commands) FlushDB() error {
	return c.scope().All().Write(func(e *engine.Edit) error {
		e.Flush(e.DB())
		return nil
	})
}

// FlushAll deletes every key of every database.
func (c Commands) FlushAll() error {
	return c.scope().All().Write(func(e *engine.Edit) error {
		for db := range keyspace.Databases {
			e.Flush(db)
		}
		return nil
	})
}

// SwapDB exchanges the contents of two databases.
func (c Commands) SwapDB(a, b int) error {
	if !engine.ValidDB(a) || !engine.ValidDB(b) {
		return errs.BadDB
	}
	return c.scope().All().Write(func(e *engine.Edit) error {
		if a != b {
			e.Swap(a, b)
		}
		return nil
	})
}
