// Package datadir keeps a store in a directory: it recovers it, compacts it, copies it and checks it.
//
// The directory holds a manifest, at most one snapshot, and the logs that
// follow it. The manifest is the only file that is replaced, always by a
// rename, and it alone says which files count. It lists a file only once that
// file is durable, a log takes frames only once it is listed, and a file is
// deleted only once no durable manifest lists it. So a listed file that is
// missing is damage, and an unlisted one is a leftover.
//
// docs/format.md gives the bytes. Payloads are opaque here.
package datadir

import (
	"errors"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ember/ember/internal/record"
	"github.com/ember/ember/internal/snapshot"
	"github.com/ember/ember/internal/vfs"
	"github.com/ember/ember/internal/wal"
)

// A Store is the data in memory that a directory keeps.
type Store interface {
	// Reseed gives a store that is still empty the Seed of the snapshot to come.
	Reseed(seed uint64)
	// Apply replays a payload, and does not keep it. Calls for different streams of a snapshot overlap.
	Apply(payload []byte) error
	// Capture freezes the present state, and calls at while nothing can be appended to the log.
	Capture(at func()) (snapshot.Source, error)
	// Size returns a cheap measure that shrinks with the data.
	Size() int64
}

// Options configure a Dir.
type Options struct {
	FS vfs.FS
	// SyncInterval is the log's Interval.
	SyncInterval time.Duration
	// BusyCalls is the log's too.
	BusyCalls int
	// Slack is how large the log may grow beside an empty snapshot.
	Slack int64
	// Now dates snapshots.
	Now    func() time.Time
	Logger *slog.Logger
}

// A Dir is an open directory. It is safe for concurrent use.
type Dir struct {
	// Log takes the store's transactions.
	Log *wal.Log

	place
	opts  Options
	store Store
	lock  io.Closer

	logBytes atomic.Int64
	review   atomic.Int64          // the logBytes at which compaction is next considered
	pacer    atomic.Pointer[pacer] // nil unless a snapshot is running

	// turn is held to write a snapshot, and guards the fields beside it.
	turn     chan struct{}
	manifest manifest
	segments []*wal.Segment // one for each of the manifest's logs
	number   uint64         // the highest given to a file
	took     time.Duration  // by the last snapshot

	jobs       sync.WaitGroup // snapshots, running or waiting
	mu         sync.Mutex
	draining   bool
	compacting bool
	begun      chan struct{} // if not nil, to be closed when a snapshot begins
	storeSize  int64         // the store's Size when the snapshot was made or loaded
	status     Status
}

// Status describes a Dir at one moment.
type Status struct {
	Dir                     string
	LogBytes, SnapshotBytes int64
	Snapshotting            bool
	// Snapshots counts those finished since the directory was opened, and LastSnapshot dates the latest.
	Snapshots    int64
	LastSnapshot time.Time
	// SnapshotErr is the outcome of the latest attempt.
	SnapshotErr error
	// LogErr is the failure that stopped the log.
	LogErr error
}

// Open locks dir, which it creates if need be, and applies what it holds to an empty store.
func Open(dir string, store Store, opts Options) (*Dir, error) {
	return start(dir, store, opts, func(p place, l listing) (*recovery, error) {
		if unborn, err := p.unborn(l); err != nil {
			return nil, err
		} else if unborn {
			return p.begin(manifest{store: record.Random()}, false)
		}
		r, err := p.read(l, p.fs.Edit, newTidy(store))
		if err != nil {
			return nil, err
		}
		clean := r.manifest.newest().Sealed == 1
		if err := p.resume(r); err != nil {
			return nil, errors.Join(err, r.close())
		}
		opts.Logger.Info("ember: recovered", "dir", p.dir, "clean", clean, "transactions", r.last-r.manifest.base)
		return r, nil
	})
}

// A loader finds or makes the store in a directory that is locked.
type loader func(place, listing) (*recovery, error)

// acquire locks dir and runs load. Unless that fails, the lock is the caller's.
func acquire(fsys vfs.FS, dir string, load loader) (place, io.Closer, *recovery, error) {
	p, err := newPlace(fsys, dir)
	if err != nil {
		return p, nil, nil, err
	}
	lock, err := p.claim()
	if err != nil {
		return p, nil, nil, err
	}
	l, err := p.list()
	var r *recovery
	if err == nil {
		r, err = load(p, l)
	}
	if err != nil {
		return p, nil, nil, errors.Join(err, lock.Close())
	}
	return p, lock, r, nil
}

func start(dir string, store Store, opts Options, load loader) (*Dir, error) {
	p, lock, r, err := acquire(opts.FS, dir, load)
	if err != nil {
		return nil, err
	}
	d := &Dir{
		place: p, opts: opts, store: store, lock: lock, turn: make(chan struct{}, 1),
		manifest: r.manifest, segments: r.segments, number: r.manifest.newest().Number,
		storeSize: store.Size(), status: Status{Dir: p.dir, SnapshotBytes: r.manifest.snapshot().Extent.Size},
	}
	for _, s := range r.segments {
		d.logBytes.Add(s.Extent.Size - record.HeaderSize)
	}
	d.Log = wal.New(r.segments, r.last, wal.Options{
		Interval:  opts.SyncInterval,
		BusyCalls: opts.BusyCalls,
		Grew:      d.grew,
		Failed: func(err error) {
			opts.Logger.Error("ember: the log has failed, and writes are refused", "dir", p.dir, "error", err)
		},
	})
	return d, nil
}

// Status returns the present figures.
func (d *Dir) Status() Status {
	d.mu.Lock()
	defer d.mu.Unlock()
	s := d.status
	s.LogBytes, s.LogErr = d.logBytes.Load(), d.Log.Err()
	return s
}

// Drain refuses further snapshots and waits for those already asked for. Were
// they cancelled, a store that is never open for long would never be compacted.
func (d *Dir) Drain() {
	d.mu.Lock()
	d.draining = true
	d.mu.Unlock()
	d.jobs.Wait()
}

// Close drains d, syncs and seals the log, and unlocks the directory. Call it once.
func (d *Dir) Close() error {
	d.Drain()
	err := d.Log.Close()
	if err == nil {
		for i, s := range d.segments {
			e := &d.manifest.logs()[i]
			e.Extent, e.Sealed = s.Extent, 1
		}
		err = d.writeManifest(d.manifest)
	}
	return errors.Join(err, d.lock.Close())
}
