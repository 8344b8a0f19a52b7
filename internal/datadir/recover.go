package datadir

import (
	"errors"
	"runtime"

	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/record"
	"github.com/ember/ember/internal/snapshot"
	"github.com/ember/ember/internal/vfs"
	"github.com/ember/ember/internal/wal"
)

// A recovery is a store that has been read and verified, with its logs open.
type recovery struct {
	manifest manifest
	segments []*wal.Segment // one for each of the manifest's logs
	last     uint64
}

func (r *recovery) close() (err error) {
	for _, s := range r.segments {
		err = errors.Join(err, s.File.Close())
	}
	return err
}

func refuse(d *record.Damage) error { return d }

// read verifies the directory and applies all that it holds, writing nothing. It opens the logs with openLog.
func (p place) read(l listing, openLog func(string) (vfs.File, error), store Store) (_ *recovery, err error) {
	m, err := p.readManifest()
	if err != nil {
		return nil, err
	}
	for _, e := range l.unlisted(m) {
		if err := p.checkLeftover(m, e); err != nil {
			return nil, err
		}
	}
	r := &recovery{manifest: m}
	defer func() {
		if err != nil {
			err = errors.Join(err, r.close())
		}
	}()
	for _, e := range m.logs() {
		f, err := p.open(openLog, m, e)
		if err != nil {
			return nil, err
		}
		r.segments = append(r.segments, &wal.Segment{File: f, Extent: e.Extent, Sealed: e.Sealed == 1})
	}
	if m.snapshot() != (entry{}) {
		if err := p.loadSnapshot(m, store); err != nil {
			return nil, err
		}
	}
	if r.last, err = wal.Replay(r.segments, m.base, store.Apply); err != nil {
		return nil, err
	}
	return r, nil
}

func (p place) loadSnapshot(m manifest, store Store) error {
	f, err := p.open(p.fs.Open, m, m.snapshot())
	if err != nil {
		return err
	}
	defer f.Close()
	index, err := snapshot.Scan(f, refuse)
	if err != nil {
		return err
	}
	store.Reseed(index.Seed)
	if err := index.Load(runtime.GOMAXPROCS(0), store.Apply, refuse); err != nil {
		return err
	}
	if index.Extent != m.snapshot().Extent || index.Last != m.base {
		return f.Damage(0, "the snapshot does not add up to what the manifest says")
	}
	return nil
}

// checkLeftover makes sure that a file which m does not list is what an
// interrupted snapshot leaves behind, and so may be deleted.
func (p place) checkLeftover(m manifest, e entry) error {
	if e.Kind == record.Log && e.Number > m.newest().Number {
		if size, err := p.size(e); err != nil {
			return err
		} else if size > record.HeaderSize {
			return &record.Damage{Path: p.path(e), Offset: record.HeaderSize, Problem: "the manifest does not list this log, so one of them is out of place"}
		}
	}
	f, err := record.Open(p.fs.Open, p.path(e))
	if errors.Is(err, errs.Corrupt) {
		return nil // its header had not been synced
	}
	if err != nil {
		return err
	}
	defer f.Close()
	if f.ID.Store != m.store {
		return f.Damage(0, "the file and the manifest belong to different stores")
	}
	return nil
}

// unborn reports whether the directory holds no store: nothing, or the empty first log of one that was being created.
func (p place) unborn(l listing) (bool, error) {
	if l.hasManifest || len(l.files) != 1 || l.files[0] != (entry{Kind: record.Log, Number: 1}) {
		return l.empty(), nil
	}
	size, err := p.size(l.files[0])
	return size <= record.HeaderSize, err
}

// resume repairs the logs of a recovery and records that the newest is open for writing.
func (p place) resume(r *recovery) error {
	for i, s := range r.segments {
		if err := s.Repair(); err != nil {
			return err
		}
		e := &r.manifest.logs()[i]
		e.Extent, e.Sealed, s.Sealed = s.Extent, 1, true
	}
	r.manifest.newest().Sealed, r.segments[len(r.segments)-1].Sealed = 0, false
	if err := p.writeManifest(r.manifest); err != nil {
		return err
	}
	return p.sweep(r.manifest)
}

// begin starts a store's first log, after the snapshot that m may hold, and publishes the manifest.
func (p place) begin(m manifest, sealed bool) (*recovery, error) {
	if err := errors.Join(p.settleName(), p.sweep(m)); err != nil {
		return nil, err
	}
	f, e, err := p.createLog(m, uint64(len(m.entries))+1)
	if err != nil {
		return nil, err
	}
	if sealed {
		e.Sealed = 1
	}
	m.entries = append(m.entries, e)
	if err := p.writeManifest(m); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return &recovery{m, []*wal.Segment{{File: f, Extent: e.Extent}}, m.base}, nil
}
