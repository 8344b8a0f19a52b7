package datadir

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/record"
	"github.com/ember/ember/internal/vfs"
)

var errOccupied = errs.Case(errs.Invalid, "the directory already holds a store", "ERR the directory already holds a store")

// Create locks dir, which must hold no store, and saves there the present
// state of one that is in memory. It calls halt once the directory is its own;
// from then on the store must not change until it uses the Log.
func Create(dir string, store Store, opts Options, halt func() error) (*Dir, error) {
	return start(dir, store, opts, func(p place, l listing) (*recovery, error) {
		if err := p.vacant(l); err != nil {
			return nil, err
		}
		if err := halt(); err != nil {
			return nil, err
		}
		return p.save(store, false)
	})
}

// Backup writes the present state of store into dir, which must hold no store, as if it had been closed there.
func Backup(fsys vfs.FS, dir string, store Store) error {
	_, lock, r, err := acquire(fsys, dir, func(p place, l listing) (*recovery, error) {
		if err := p.vacant(l); err != nil {
			return nil, err
		}
		return p.save(store, true)
	})
	if err != nil {
		return err
	}
	return errors.Join(r.close(), lock.Close())
}

func (p place) vacant(l listing) error {
	if !l.empty() {
		return fmt.Errorf("%w: %s", errOccupied, p.dir)
	}
	return nil
}

// save fills a vacant directory with a snapshot and an empty log.
func (p place) save(store Store, sealed bool) (*recovery, error) {
	src, err := store.Capture(func() {})
	if err != nil {
		return nil, err
	}
	m := manifest{store: record.Random(), base: src.Last}
	// Number 1 is kept for a log that starts from nothing.
	e, err := p.createSnapshot(m, 2, src, runtime.GOMAXPROCS(0))
	var r *recovery
	if err == nil {
		r, err = p.begin(manifest{m.store, m.base, []entry{e}}, sealed)
	}
	if err != nil {
		// Leave the directory fit for another try. The error that matters is the first.
		_ = p.fs.Remove(p.join(manifestName))
		_ = p.sweep(m)
	}
	return r, err
}
