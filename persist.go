package ember

import (
	"errors"
	"time"

	"github.com/ember/ember/internal/datadir"
	"github.com/ember/ember/internal/engine"
)

// A SyncPolicy says what a write that returned nil survives. Under either one,
// a restart finds whole transactions, in order and with none left out between.
type SyncPolicy uint8

// The policies.
const (
	// SyncAlways survives a kill and a power cut, and is the default. A write waits
	// for the disk, and concurrent writes share the wait. See also [Database.Batch].
	SyncAlways SyncPolicy = iota
	// SyncEverySecond survives a kill. A power cut can lose about the last second.
	SyncEverySecond
)

var syncPolicies = naming[SyncPolicy]{"sync policy", []string{"always", "everysec"}}

// String returns "always" or "everysec", as Redis's appendfsync has them.
func (p SyncPolicy) String() string { return syncPolicies.text(p) }

// MarshalText returns what [SyncPolicy.String] does.
func (p SyncPolicy) MarshalText() ([]byte, error) { return syncPolicies.marshal(p) }

// UnmarshalText reads what [SyncPolicy.String] returns, in any case.
func (p *SyncPolicy) UnmarshalText(text []byte) error { return syncPolicies.unmarshal(p, text) }

// WithSync sets when the log is synced. It has no effect on a store in memory.
func WithSync(p SyncPolicy) Option {
	return func(o *options) error {
		if o.disk.SyncInterval = 0; p == SyncEverySecond {
			o.disk.SyncInterval = time.Second
		}
		return syncPolicies.check(p)
	}
}

func (o options) diskOptions() datadir.Options {
	o.disk.Now, o.disk.Logger = o.clock.Now, o.logger
	return o.disk
}

// Open returns the durable store in dir, which it creates if need be. All the
// data is in memory; the directory has a snapshot and a log of later writes,
// and compacts itself as the log grows.
//
// Open drops a write that a crash left unfinished. Any other damage is
// [ErrCorrupt], with the directory left as it was for the command "ember check".
// A directory that is open gives [ErrLocked], and one that a later version wrote [ErrNewerFormat].
func Open(dir string, opts ...Option) (*Store, error) {
	o, err := defaultOptions().with(opts)
	if err != nil {
		return nil, err
	}
	g := engine.New(o.engineConfig())
	d, err := datadir.Open(dir, g, o.diskOptions())
	if err != nil {
		return nil, err
	}
	return leadDurably(g, d, o)
}

// leadDurably makes a store of a following engine, whose contents are those of d.
func leadDurably(g *engine.Engine, d *datadir.Dir, o options) (*Store, error) {
	s := newStore(g, o)
	if err := g.Lead(d.Log, d.Log.Last()); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	s.dir = d
	// What expired while the store was closed is now gone for good, even if the clock is set back.
	if d.Log.Sync() != nil {
		return nil, s.Close()
	}
	return s, nil
}

// PromoteTo is [Replica.Promote] for a store that is durable in dir, which must not hold one already.
// It keeps the replica's clock and seed, whatever opts say.
//
// After an error the replica can be read, promoted or closed. It has stopped
// following only if the error came from writing its contents.
func (r *Replica) PromoteTo(dir string, opts ...Option) (*Store, error) {
	o, err := r.options.with(opts)
	if err != nil {
		return nil, err
	}
	detached := false
	d, err := datadir.Create(dir, r.session.Engine, o.diskOptions(), func() error {
		err := r.detach()
		detached = err == nil
		return err
	})
	if err != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.ended = r.ended && !detached
		return nil, err
	}
	if err := r.takeLimit(o); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return leadDurably(r.session.Engine, d, o)
}

// Sync returns once every write that could be seen before the call would survive
// a power cut. On a store in memory there is nothing to wait for.
func (s *Store) Sync() error {
	if err := s.alive(); err != nil || s.dir == nil {
		return err
	}
	return s.dir.Log.Sync()
}

var errNoDirectory = invalid("the store is in memory only; use Backup", "ERR the store has no directory to save to")

// Snapshot writes the store's contents to its directory and drops the log that
// they cover, which makes the next Open as quick as it can be. Writes go on
// meanwhile. It is never required. A store in memory gives [ErrInvalid].
func (s *Store) Snapshot() error {
	if err := s.alive(); err != nil {
		return err
	}
	if s.dir == nil {
		return errNoDirectory
	}
	return s.dir.Snapshot()
}

// Backup writes the contents that the store has now to dir, which it creates if
// need be, for [Open] to open. Writes go on meanwhile. It works for a store in
// memory, and after [ErrLogFailed]. If dir holds a store, it gives [ErrInvalid].
func (s *Store) Backup(dir string) error {
	if err := s.alive(); err != nil {
		return err
	}
	return datadir.Backup(s.options.disk.FS, dir, s.session.Engine)
}

// DiskStats describes a store's directory.
type DiskStats struct {
	// Durable is false for a store in memory, and the other fields are then zero.
	Durable bool
	// Dir is the directory's absolute path.
	Dir  string
	Sync SyncPolicy
	// LogBytes and SnapshotBytes are what an Open would have to read.
	LogBytes, SnapshotBytes int64
	// Snapshotting says that a snapshot is being written.
	Snapshotting bool
	// Snapshots counts those finished since Open, and LastSnapshot dates the latest of them.
	Snapshots    int64
	LastSnapshot time.Time
	// SnapshotErr is the outcome of the latest snapshot, whether asked for or automatic.
	SnapshotErr error
	// LogErr is the case of [ErrLogFailed] that writes get, or nil.
	LogErr error
}

// DiskStats returns the present figures of the store's directory.
func (s *Store) DiskStats() DiskStats {
	if s.dir == nil {
		return DiskStats{}
	}
	st, policy := s.dir.Status(), SyncAlways
	if s.options.disk.SyncInterval > 0 {
		policy = SyncEverySecond
	}
	return DiskStats{
		Durable: true, Dir: st.Dir, Sync: policy, LogBytes: st.LogBytes, SnapshotBytes: st.SnapshotBytes,
		Snapshotting: st.Snapshotting, Snapshots: st.Snapshots, LastSnapshot: st.LastSnapshot,
		SnapshotErr: st.SnapshotErr, LogErr: st.LogErr,
	}
}

// shutDown closes the engine between the last snapshot, which needs it, and the log, which it needs.
func (s *Store) shutDown() error {
	if s.dir == nil {
		return s.session.Engine.Close()
	}
	s.session.Engine.WillClose()
	s.dir.Drain()
	return errors.Join(s.session.Engine.Close(), s.dir.Close())
}
