package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/record"
	"github.com/ember/ember/internal/snapshot"
	"github.com/ember/ember/internal/vfs"
	"github.com/ember/ember/internal/wal"
)

// Salvage applies to store all that is intact in dir, which it does not change,
// and returns what it had to pass over. Unlike Open it goes on past a hole, so
// the result need not be a state that the store was ever in.
func Salvage(fsys vfs.FS, dir string, store Store, progress Progress) ([]*record.Damage, error) {
	in, err := inspect(fsys, dir, store, progress)
	if err != nil {
		return nil, err
	}
	defer in.lock.Close()
	s := &salvage{inspection: in}
	m, err := s.plan()
	if err != nil {
		return nil, err
	}
	for _, e := range m.entries {
		if err := s.file(m, e); err != nil {
			return nil, err
		}
	}
	return s.losses, nil
}

type salvage struct {
	*inspection
	losses []*record.Damage
	last   uint64 // the last transaction accounted for
}

// note records damage and returns nil. Any other error it returns.
func (s *salvage) note(err error) error {
	if d, ok := errors.AsType[*record.Damage](err); ok {
		s.losses = append(s.losses, d)
		return nil
	}
	return err
}

// plan returns the manifest or, if that does not describe the files, one made from their headers.
func (s *salvage) plan() (manifest, error) {
	stored, err := s.readManifest()
	if err := s.note(err); err != nil {
		return manifest{}, err
	}
	ids, err := s.identities()
	if err != nil {
		return manifest{}, err
	}
	if len(stored.entries) > 0 {
		stale := slices.ContainsFunc(ids, func(id record.Identity) bool {
			if id.Store != stored.store || id.Kind != record.Log || id.Number <= stored.newest().Number {
				return false
			}
			size, _ := s.size(entry{Kind: id.Kind, Number: id.Number}) // a file that cannot be read is of no use
			return size > record.HeaderSize
		})
		foreign := len(ids) > 0 && !slices.ContainsFunc(ids, func(id record.Identity) bool { return id.Store == stored.store })
		if !stale && !foreign {
			s.last = stored.base
			return stored, nil
		}
		s.losses = append(s.losses, &record.Damage{Path: s.join(manifestName), Problem: "the manifest does not describe the files beside it"})
	}
	return s.rebuild(ids)
}

// identities reads the header of every file that has a sound one.
func (s *salvage) identities() (ids []record.Identity, err error) {
	for _, e := range s.listing.files {
		f, err := record.Open(s.fs.Open, s.path(e))
		if errors.Is(err, errs.Corrupt) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if f.ID.Kind == e.Kind && f.ID.Number == e.Number {
			ids = append(ids, f.ID)
		}
		if err := f.Close(); err != nil {
			return nil, err
		}
	}
	return ids, nil
}

// rebuild lists the oldest starting point and every log after it. A newer snapshot
// is preferred only if it is complete, as otherwise it was still being written.
func (s *salvage) rebuild(ids []record.Identity) (m manifest, err error) {
	if len(ids) > 0 {
		m.store = ids[len(ids)-1].Store
	}
	for _, e := range s.listing.files {
		i := slices.IndexFunc(ids, func(id record.Identity) bool {
			return id.Store == m.store && id.Kind == e.Kind && id.Number == e.Number
		})
		if i < 0 {
			s.losses = append(s.losses, &record.Damage{Path: s.path(e), Problem: "the file's header is damaged or another store's, so all of it is lost"})
			continue
		}
		e.Nonce = ids[i].Nonce
		if e.Kind == record.Snapshot {
			complete, err := s.complete(m, e)
			if err != nil {
				return m, err
			}
			if !complete && len(m.entries) > 0 {
				continue
			}
			m.entries = nil
		}
		m.entries = append(m.entries, e)
	}
	return m, nil
}

func (s *salvage) complete(m manifest, e entry) (bool, error) {
	f, err := s.open(s.fs.Open, m, e)
	if err != nil {
		return false, err
	}
	defer f.Close()
	index, err := snapshot.Scan(f, func(*record.Damage) error { return nil })
	return err == nil && index.Complete, err
}

// file applies what is intact in one file. The entry gives its identity, so a bad header is only noted.
func (s *salvage) file(m manifest, e entry) error {
	checked, err := s.open(s.fs.Open, m, e)
	if err == nil {
		err = checked.Close()
	}
	if err := s.note(err); err != nil {
		return err
	}
	raw, err := s.fs.Open(s.path(e))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer raw.Close()
	f := record.Assume(raw, s.path(e), m.identity(e))
	if e.Kind == record.Log {
		return s.log(f, e)
	}
	noted := func(d *record.Damage) error { return s.note(d) }
	index, err := snapshot.Scan(f, noted)
	if err != nil {
		return err
	}
	if index.Complete {
		s.last = index.Last
		s.store.Reseed(index.Seed)
	}
	return index.Load(1, s.store.Apply, noted)
}

func (s *salvage) log(f *record.File, e entry) error {
	// skipTo accounts for the transactions up to last, which should have stood before offset.
	skipTo := func(last uint64, offset int64) {
		if last > s.last {
			lost := fmt.Sprintf("transactions %d to %d are", s.last+1, last)
			if last == s.last+1 {
				lost = fmt.Sprintf("transaction %d is", last)
			}
			s.losses = append(s.losses, f.Damage(offset, "%s lost before this point", lost))
			s.last = last
		}
	}
	reached, last, err := wal.Salvage(f, func(offset int64, seq uint64, payload []byte) {
		skipTo(seq-1, offset)
		s.last = seq
		if err := s.store.Apply(payload); err != nil {
			s.losses = append(s.losses, f.Damage(offset, "transaction %d cannot be applied: %v", seq, err))
		}
	})
	skipTo(last, reached)
	if reached < e.Extent.Size {
		s.losses = append(s.losses, f.Damage(reached, "%d bytes of log are lost, with any transactions after %d in them", e.Extent.Size-reached, s.last))
	}
	return err
}
