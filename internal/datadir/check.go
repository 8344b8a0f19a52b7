package datadir

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/vfs"
)

// A Summary describes a directory that passed its check.
type Summary struct {
	// Clean says that the store was closed, rather than killed.
	Clean bool
	// Snapshot is the snapshot's name, or empty.
	Snapshot      string
	SnapshotBytes int64
	Logs          []string
	LogBytes      int64
	// Transactions counts those in the logs.
	Transactions uint64
	// Leftovers are the files of an interrupted snapshot, which Open deletes.
	Leftovers []string
}

// Progress is told how many bytes of payload have been applied, and the size of the files. Its calls do not overlap.
type Progress func(done, total int64)

// Check does all that Open does to verify dir and load it into store, and changes nothing.
func Check(fsys vfs.FS, dir string, store Store, progress Progress) (Summary, error) {
	in, err := inspect(fsys, dir, store, progress)
	if err != nil {
		return Summary{}, err
	}
	defer in.lock.Close()
	if unborn, err := in.unborn(in.listing); unborn || err != nil {
		return Summary{}, errors.Join(err, in.absent())
	}
	r, err := in.read(in.listing, fsys.Open, in.store)
	if err != nil {
		return Summary{}, err
	}
	m := r.manifest
	sum := Summary{Clean: m.newest().Sealed == 1, Transactions: r.last - m.base}
	if e := m.snapshot(); e != (entry{}) {
		sum.Snapshot, sum.SnapshotBytes = e.name(), e.Extent.Size
	}
	for i, e := range m.logs() {
		sum.Logs = append(sum.Logs, e.name())
		sum.LogBytes += r.segments[i].Extent.Size
	}
	for _, e := range in.listing.unlisted(m) {
		sum.Leftovers = append(sum.Leftovers, e.name())
	}
	return sum, r.close()
}

// An inspection is a locked directory that is only read.
type inspection struct {
	place
	listing listing
	lock    io.Closer
	store   Store
}

// A metered store reports progress.
type metered struct {
	Store
	progress    Progress
	mu          sync.Mutex
	done, total int64
}

func (m *metered) Apply(payload []byte) error {
	m.mu.Lock()
	m.done += int64(len(payload))
	m.progress(m.done, m.total)
	m.mu.Unlock()
	return m.Store.Apply(payload)
}

func (p place) absent() error {
	return fmt.Errorf("%w: %s holds no Ember store", errs.Invalid, p.dir)
}

func inspect(fsys vfs.FS, dir string, store Store, progress Progress) (*inspection, error) {
	p, err := newPlace(fsys, dir)
	if err != nil {
		return nil, err
	}
	in := &inspection{place: p}
	// Listed once before locking, so that a mistyped directory gets no lock file.
	if in.listing, err = p.list(); err != nil {
		return nil, err
	}
	if in.listing.empty() {
		return nil, p.absent()
	}
	if in.lock, err = fsys.Lock(p.join(lockName)); err != nil {
		return nil, err
	}
	var total int64
	in.listing, err = p.list()
	for _, e := range in.listing.files {
		size, sizeErr := p.size(e)
		total, err = total+size, errors.Join(err, sizeErr)
	}
	if err != nil {
		return nil, errors.Join(err, in.lock.Close())
	}
	in.store = &metered{Store: newTidy(store), progress: progress, total: total}
	return in, nil
}

// Holds reports whether dir has a store in it, or a part of one.
func Holds(fsys vfs.FS, dir string) (bool, error) {
	l, err := place{fsys, dir}.list()
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return !l.empty(), err
}
