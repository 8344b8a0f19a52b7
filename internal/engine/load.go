package engine

import (
	"cmp"
	"fmt"
	"iter"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ember/ember/internal/effect"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/evict"
	"github.com/ember/ember/internal/keyspace"
)

// Len returns the number of keys in a database of the image, and how many of them have a deadline.
func (im *Image) Len(db int) (keys, timed int) {
	for i := range im.shards {
		k, t := im.shards[i].Len(db)
		keys, timed = keys+k, timed+t
	}
	return keys, timed
}

// Entries yields those of a database, expired or not.
func (im *Image) Entries(db int) iter.Seq[*keyspace.Entry] {
	return func(yield func(*keyspace.Entry) bool) {
		for i := range im.shards {
			for entry := range im.shards[i].All(db) {
				if !yield(entry) {
					return
				}
			}
		}
	}
}

// Libraries returns the image's libraries.
func (im *Image) Libraries() Libraries { return im.libraries }

// A Builder makes an image out of keys that come in any order, away from every lock.
//
// It only sorts them by table at first. Each table is then made at its true size, and filled while it is in the cache.
type Builder struct {
	im      *Image
	pending [keyspace.Shards][keyspace.Databases][]placed
	bytes   int64
}

type placed struct {
	hash  uint64
	entry *keyspace.Entry
}

// NewBuilder returns a builder of an image that g can load.
func (g *Engine) NewBuilder() *Builder {
	b := &Builder{im: &Image{seed: g.seed, packing: g.Packing()}}
	for i := range b.im.shards {
		b.im.shards[i].Init(g.seed)
	}
	return b
}

// Add gives a key content that is not vacant and that nothing else holds.
func (b *Builder) Add(db int, key string, c *Content, deadline int64) {
	hash := b.im.seed.Hash(key)
	i := keyspace.ShardOf(hash)
	entry, list := c.entry(&b.im.shards[i], key, deadline), &b.pending[i][db]
	if len(*list) == cap(*list) {
		*list = slices.Grow(*list, len(*list)) // append grows a long slice by only a quarter
	}
	*list, b.bytes = append(*list, placed{hash, entry}), b.bytes+entry.Size()
}

// AddLibrary adds a library of functions.
func (b *Builder) AddLibrary(name, source string) {
	b.im.libraries = append(b.im.libraries, Library{strings.Clone(name), strings.Clone(source)})
}

// Bytes returns the heap that the keys and values so far take.
func (b *Builder) Bytes() int64 { return b.bytes }

// Image ends the building. A key or a library that came twice gives errs.Corrupt.
func (b *Builder) Image() (*Image, error) {
	all := b.im.libraries
	slices.SortFunc(all, func(a, b Library) int { return cmp.Compare(a.Name, b.Name) })
	for i := 1; i < len(all); i++ {
		if all[i].Name == all[i-1].Name {
			return nil, fmt.Errorf("%w: library %.200q comes twice", errs.Corrupt, all[i].Name)
		}
	}
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i := range b.pending {
		workers.Go(func() error { return b.fill(i) })
	}
	return b.im, workers.Wait()
}

func (b *Builder) fill(shard int) error {
	data := &b.im.shards[shard]
	for db, list := range b.pending[shard] {
		if len(list) > 0 {
			data.Reserve(db, len(list))
		}
		for batch := range slices.Chunk(list, PrefetchSize) {
			// The entries lie all over the heap. Touched in one loop, their cache misses overlap.
			touched := 0
			for _, p := range batch {
				touched += len(p.entry.Key())
			}
			runtime.KeepAlive(touched)
			for _, p := range batch {
				if old := data.Store(db, p.hash, p.entry); old != nil {
					return fmt.Errorf("%w: key %.200q comes twice in database %d", errs.Corrupt, old.Key(), db)
				}
			}
		}
		b.pending[shard][db] = nil
	}
	return nil
}

// A LoadMode says what a load does to what the engine has.
type LoadMode uint8

// The modes.
const (
	// Add fails with errs.KeyExists if a key is there, or another library of the same name.
	Add LoadMode = iota
	// Overwrite replaces such keys and libraries.
	Overwrite
	// ReplaceAll deletes everything first.
	ReplaceAll
)

// A load is an image on its way into an engine, as one commit.
type load struct {
	*Image
	mode    LoadMode
	effects *effect.Writer
}

// prepare writes the effects before any lock is taken, if it looks as if they will be wanted.
func (g *Engine) prepare(im *Image, mode LoadMode) *load {
	l := &load{Image: im, mode: mode}
	if g.journal.recording.Load() {
		l.record()
	}
	return l
}

// Load adds the contents of a Builder's image, which it uses up, as one commit. Unless they fit under
// the memory limit, and the mode allows them, it changes nothing. The scope is not a transaction's.
func (sc Scope) Load(im *Image, mode LoadMode) error {
	l := sc.session.Engine.prepare(im, mode)
	return sc.All().Write(func(e *Edit) error {
		err := cmp.Or(l.admit(e), l.conflict(e))
		if err == nil {
			l.apply(e)
		}
		return err
	})
}

// Replace is a Load with ReplaceAll that a follower takes too, whatever its memory limit.
func (g *Engine) Replace(im *Image) error {
	l, session := g.prepare(im, ReplaceAll), Session{Engine: g}
	return session.In(0).exclusively(func(e *Edit) error {
		l.apply(e)
		return nil
	})
}

func (l *load) record() {
	w := new(effect.Writer)
	l.effects = w
	if l.mode == ReplaceAll {
		for db := range keyspace.Databases {
			w.At(db, "").Add(effect.Flush).Add(effect.Event).Int(int64(event.FlushDB))
		}
		w.Add(effect.LibraryFlush)
	}
	for _, library := range l.libraries {
		w.Add(effect.LibrarySet).Str(library.Name).Str(library.Source)
	}
	for db := range keyspace.Databases {
		for entry := range l.Entries(db) {
			dumpOver(w.At(db, entry.Key()), entry)
			w.Add(effect.Event).Int(int64(event.Restore))
		}
	}
}

// dumpOver writes the effects that put entry in the place of whatever is at its key.
func dumpOver(w *effect.Writer, entry *keyspace.Entry) {
	if !entry.IsInline() {
		w.Add(effect.Delete)
	}
	dumpEntry(w, entry)
}

func (l *load) admit(e *Edit) error {
	var bytes int64
	for i := range l.shards {
		bytes += l.shards[i].Bytes()
	}
	if m := &e.g.memory; l.mode == ReplaceAll && bytes <= m.Bytes {
		return nil
	}
	return e.AdmitBytes(bytes)
}

func (l *load) conflict(e *Edit) error {
	if l.mode != Add {
		return nil
	}
	for _, library := range l.libraries {
		if i, found := e.g.libraries.Find(library.Name); found && e.g.libraries[i] != library {
			return fmt.Errorf("%w: the store has another library named %.200q", errs.KeyExists, library.Name)
		}
	}
	for db := range keyspace.Databases {
		v := e.In(db).Quiet()
		if keys, _ := v.Len(); keys == 0 {
			continue
		}
		for entry := range l.Entries(db) {
			if v.Entry(entry.Key()) != nil {
				return fmt.Errorf("%w: the store has %.200q in database %d", errs.KeyExists, entry.Key(), db)
			}
		}
	}
	return nil
}

func (l *load) apply(e *Edit) {
	g, out := e.g, e.out
	if e.out = nil; l.mode == ReplaceAll {
		g.libraries = nil
	}
	for _, library := range l.libraries {
		e.SetLibrary(library.Name, library.Source)
	}
	if e.out = out; out != nil {
		if l.effects == nil {
			l.record()
		}
		*out = *l.effects
	}
	l.announce(e)
	for i := range l.shards {
		from, s := &l.shards[i], &g.shards[i]
		if l.mode == ReplaceAll || s.data.Keys() == 0 {
			for db := range keyspace.Databases {
				s.data.Exchange(db, from.Exchange(db, nil))
			}
			if era := g.usage.Load().era; era != 0 {
				s.data.SetEra(era, true)
			}
			due, _ := s.data.NextDue()
			e.due, s.lfu = min(e.due, due), evict.Shard{}
			continue
		}
		for db := range keyspace.Databases {
			for entry := range from.All(db) {
				e.seek(db, entry.Key())
				e.put(entry)
			}
		}
	}
}

func (l *load) announce(e *Edit) {
	for db := range keyspace.Databases {
		if l.mode == ReplaceAll {
			e.announce(db, event.FlushDB, "")
		} else if e.heard {
			for entry := range l.Entries(db) {
				e.announce(db, event.Restore, entry.Key())
			}
		}
	}
}
